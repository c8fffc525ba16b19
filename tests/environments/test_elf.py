"""Libraries that the loader would refuse, or that would not find CUDA."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from envpin.environments import elf
from tests.environments.stack import output_of

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not (shutil.which("cc") and shutil.which("readelf")),
    reason="builds an ELF file",
)


def compiled(name, source, *flags):
    Path("source.c").write_text(source)
    subprocess.check_call(["cc", "-fPIC", "source.c", "-o", name, *flags])
    return Path(name).read_bytes()


def stack_flags(path):
    return re.search(r"GNU_STACK.* (RWE?) ", subprocess.getoutput(f"readelf -lW {path}"))[1]


@pytest.fixture
def old_wheel(stack):
    library = compiled("old.so", "int answer(void) { return 42; }", "-shared", "-zexecstack")
    others = {"a/cut.so": library[:70], "a/empty.so": b"", "a/script.so": b"INPUT(libold.so.1)"}
    stack.lock(stack.wheel("a", files={"a/__init__.py": "", "a/libold.so.1": library, **others}))
    return f"env/lib/python3.{sys.version_info.minor}/site-packages/a/libold.so.1"


def test_a_new_glibc_gets_libraries_that_ask_for_no_executable_stack(
    old_wheel, envpin, monkeypatch
):
    monkeypatch.setattr(elf, "refuses_executable_stacks", lambda: False)
    envpin("sync", "lock", "--venv", "env")
    assert stack_flags(old_wheel) == "RWE"
    envpin("doctor", "env")

    monkeypatch.setattr(elf, "refuses_executable_stacks", lambda: True)
    (finding,) = json.loads(envpin("doctor", "env", "--json", status=1).stdout)["findings"]
    assert finding["code"] == "executable-stack" and "a/libold.so.1" in finding["message"]
    envpin("sync", "lock", "--venv", "env")
    assert stack_flags(old_wheel) == "RW"
    assert output_of(f"import ctypes; print(ctypes.CDLL('{old_wheel}').answer())") == "42"
    assert json.loads(envpin("doctor", "env", "--json").stdout)["findings"] == []
    assert json.loads(envpin("sync", "lock", "--venv", "env", "--json").stdout)["installed"] == []

    monkeypatch.setattr(elf, "refuses_executable_stacks", lambda: False)
    envpin("sync", "lock", "--venv", "second")
    assert stack_flags(old_wheel.replace("env", "second", 1)) == "RWE"  # the cache is as it was


def test_a_framework_opens_a_library_beside_its_python():
    for folder in ("bin", "lib"):
        Path(folder).mkdir()
    compiled("lib/libcudart.so.0", "", "-shared")
    opens = '#include <dlfcn.h>\nint fails(void) { return !dlopen("libcudart.so.0", RTLD_NOW); }'
    compiled("framework.so", opens, "-shared", "-Wl,--enable-new-dtags,-rpath,$ORIGIN", "-ldl")
    main = "int fails(void); int main(void) { return fails(); }"
    compiled("bin/python", main, "./framework.so", "-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib")
    assert subprocess.call("bin/python") == 1
    assert elf.edit_library(Path("framework.so"), [elf.with_inherited_search_path])
    assert subprocess.call("bin/python") == 0
