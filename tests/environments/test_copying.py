import os
from pathlib import Path

import pytest

from envpin.base.copying import copy_file, copy_folder


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_a_copy_is_separate_and_keeps_links_modes_and_dates():
    Path("tree/left-out").mkdir(parents=True)
    Path("tree/run").write_text("old")
    Path("tree/run").chmod(0o755)
    os.utime("tree/run", (1, 1))
    Path("tree/link").symlink_to("nowhere")
    os.mkfifo("tree/pipe")
    copy = copy_folder(Path("tree"), Path("copy"), lambda path: path.name == "left-out")
    assert sorted(os.listdir(copy)) == ["link", "run"]
    status = (copy / "run").stat()
    assert (status.st_mode & 0o777, status.st_mtime) == (0o755, 1)
    (copy / "run").write_text("new")
    assert Path("tree/run").read_text() == "old"
    with pytest.raises(FileExistsError):
        copy_file("tree/run", copy / "link")
