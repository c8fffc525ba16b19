import hashlib
from base64 import urlsafe_b64encode
from pathlib import PurePosixPath
from zipfile import ZipFile

from envpin.environments.relocation import relocate

PREFIX = PurePosixPath("/cache/of/envpin/envs/scratch-build")
MODULE = b"\x7fELF\0%s/lib:/opt/lib\0%s/lib/plugins\0" % (bytes(PREFIX), bytes(PREFIX))


def test_a_built_module_looks_for_libraries_beside_itself(tmp_path):
    wheel = tmp_path / "mpi-1-cp37-none-any.whl"
    with ZipFile(wheel, "w") as archive:
        archive.writestr("mpi/core.so", MODULE)
        archive.writestr("mpi/notes.txt", MODULE[4:])
        archive.writestr("mpi-1.dist-info/RECORD", "mpi/core.so,sha256=old,9\nmpi/notes.txt,,\n")
    relocate(wheel, PREFIX)
    with ZipFile(wheel) as archive:
        module, notes, record = map(archive.read, archive.namelist())
    _, search_path, other, _ = module.split(b"\0")
    first, second = search_path.split(b":")
    assert (first.rstrip(b"/"), second) == (b"$ORIGIN/../../..", b"/opt/lib")
    assert (len(module), other, notes) == (len(MODULE), bytes(PREFIX / "lib/plugins"), MODULE[4:])
    assert urlsafe_b64encode(hashlib.sha256(module).digest()).rstrip(b"=") in record


def test_a_folder_below_lib_is_moved_where_it_is_one_of_several(tmp_path):
    wheel, below = tmp_path / "r-1-cp37-none-any.whl", bytes(PREFIX / "lib/R/lib")
    with ZipFile(wheel, "w") as archive:
        archive.writestr("r.so", b"\x7fELF\0%s:%s\0" % (below, below))
    relocate(wheel, PREFIX)
    with ZipFile(wheel) as archive:
        folders = archive.read("r.so").split(b"\0")[1].decode().split(":")
    assert [str(PurePosixPath(each)) for each in folders] == ["$ORIGIN/../../R/lib"] * 2
