from dataclasses import replace

from envpin.model.lock import File
from envpin.model.spec import Origin


def test_values_compare_hash_and_print_by_their_fields():
    file = File("a.whl", "00")
    assert len({file, File("a.whl", "00"), replace(file, size=1)}) == 2
    assert file != ("a.whl", "00", 0) and file != Origin("a.whl", "00")
    assert repr(file) == "File(name='a.whl', sha256='00', size=0)"
