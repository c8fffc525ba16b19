import os
from pathlib import Path

import pytest

from envpin.base.copying import copy_file
from tests.support.programs import needs_links


@needs_links
def test_a_copy_is_separate_and_keeps_links_modes_and_dates():
    Path("run").write_text("old")
    Path("run").chmod(0o755)
    os.utime("run", (1, 1))
    Path("link").symlink_to("nowhere")
    (copy := Path("copy")).mkdir()
    for name in ("run", "link"):
        copy_file(name, copy / name)
    assert os.readlink(copy / "link") == "nowhere"
    status = (copy / "run").stat()
    assert (status.st_mode & 0o777, status.st_mtime) == (0o755, 1)
    (copy / "run").write_text("new")
    assert Path("run").read_text() == "old"
    with pytest.raises(FileExistsError):
        copy_file("run", copy / "link")
