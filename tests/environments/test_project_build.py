"""A project's own build, with a stand-in backend that generates C from `.pyx` and compiles it."""

import json
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from envpin.lockfile import store
from tests.environments.stack import PYTHON, committed, held, output_of
from tests.sources.sources import write
from tests.support.programs import needs

BACKEND = r"""
import glob, os, subprocess, sysconfig, zipfile

C = '''#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_fast", NULL, -1, NULL};
int answer(void) { return %s; }
PyMODINIT_FUNC PyInit__fast(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "answer", answer());
    return made;
}'''

def build_wheel(output, config_settings=None, metadata_directory=None):
    with open(os.environ["BUILDS"], "a") as log:
        log.write("built\n")
    import sys; sys.path.insert(0, "."); import helper
    with open("kit/_fast.c", "w") as c:
        c.write(C % (open("kit/_fast.pyx").read() + " + %d" % (BONUS + helper.BONUS)))
    for name in ("_fast" + sysconfig.get_config_var("EXT_SUFFIX"), "libkit.so"):
        include = "-I" + sysconfig.get_paths()["include"]
        subprocess.check_call(["cc", "-shared", "-fPIC", include, "kit/_fast.c", "-okit/" + name])
    version = subprocess.getoutput("git describe --tags --abbrev=0 2>/dev/null") or "0.1"
    files = {path: open(path, "rb").read() for path in glob.glob("kit/*.[ps][yo]")}
    files["kit/_version.py"] = "version = %r" % version
    info = "kit-%s.dist-info/" % version
    files[info + "METADATA"] = "Metadata-Version: 2.1\nName: kit\nVersion: %s\n" % version
    files[info + "entry_points.txt"] = "[pytest11]\nkit = kit\n"
    with zipfile.ZipFile(os.path.join(output, "kit-%s-py3-none-any.whl" % version), "w") as wheel:
        for path, data in files.items():
            wheel.writestr(path, data)
"""
FILES = {
    "pyproject.toml": '[build-system]\nrequires = ["maker"]\nbuild-backend = "maker"\n',
    "setup.py": "from setuptools import Extension, setup\n"
    'setup(name="kit", packages=["kit"], ext_modules=[Extension("kit._fast", ["kit/_fast.pyx"])])',
    "helper.py": "BONUS = 0",
    "kit/__init__.py": "from ._fast import answer\n",
    "kit/_fast.pyx": "42",
}
ANSWER = "import kit; print(kit.answer)"
BY_PATH = "import ctypes, kit; print(ctypes.CDLL(kit.__path__[0] + '/libkit.so').answer())"


def git(*words, folder="project"):
    command = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@t.test", *words]
    return subprocess.check_output(command, text=True)


def builds():
    return len(Path("builds").read_text().split())


@pytest.fixture
def lock(index, envpin, monkeypatch):
    needs("cc")
    if not Path(sysconfig.get_paths()["include"], "Python.h").exists():
        pytest.skip("this Python has no headers")
    index.wheel("maker", "1", files={"maker.py": f"BONUS = 0\n{BACKEND}"})
    Path("builds").touch()
    monkeypatch.setenv("BUILDS", str(Path("builds").absolute()))

    def make(files=(), out="project/lock", *flags):
        write({**FILES, **dict(files)}, "project")
        envpin("lock", "./project", "--python", PYTHON, "--native", "never", "--out", out, *flags)

    return make


def test_edit_test_commit_clone_and_test_again_with_one_lock(lock, envpin):
    lock()
    assert builds() == 0
    committed(Path("project"))
    git("tag", "2.5")
    envpin("sync", "project/lock", "--venv", "env")
    assert output_of(ANSWER) == output_of(BY_PATH) == "42"
    versions = (
        "import importlib.metadata as m, kit._version as v; print(m.version('kit'), v.version)"
    )
    assert output_of(versions) == "2.5 2.5"
    assert Path("project/kit/libkit.so").is_file()
    assert git("status", "--porcelain", "--", ":!*.pyc") == ""

    Path("project/kit/__init__.py").write_text("from ._fast import answer\nanswer += 1\n")
    assert "(0 installed" in envpin("sync", "project/lock", "--venv", "env").stderr
    assert (output_of(ANSWER), builds()) == ("43", 1)
    Path("project/kit/_fast.pyx").write_text("50")
    envpin("sync", "project/lock", "--venv", "env")
    assert (output_of(ANSWER), builds()) == ("51", 2)
    git("commit", "-qam", "more")
    envpin("check", "project/lock", "--offline")

    git("clone", "-q", "project", "clone", folder=".")
    envpin("sync", "clone/lock", "--venv", "other")
    assert output_of("import kit; print(kit._fast.__file__)", "other").startswith(
        str(Path("clone").absolute())
    )
    assert (output_of(ANSWER, "other"), builds()) == ("51", 2)


def test_run_builds_again_when_a_source_or_a_helper_of_the_build_changes(lock):
    lock()

    def answer():
        command = ["envpin", "run", "project/lock", "--", "python", "-c", ANSWER]
        command[0] = shutil.which("envpin", path=sysconfig.get_path("scripts"))
        return subprocess.check_output(command, text=True).strip()

    assert (answer(), answer(), builds()) == ("42", "42", 1)
    Path("project/helper.py").write_text("BONUS = 100")
    assert (answer(), builds()) == ("142", 2)
    Path("project/kit/libkit.so").unlink()
    assert (answer(), builds()) == ("142", 2)
    assert Path("project/kit/libkit.so").exists()


def test_two_environments_of_one_checkout_each_run_their_own_files(index, lock, envpin):
    lock((), "first")
    index.wheel("maker", "2", files={"maker.py": f"BONUS = 1000\n{BACKEND}"})
    lock((), "second", "--refresh")
    envpin("sync", "first", "--venv", "env")
    envpin("sync", "second", "--venv", "other")
    assert [output_of(code) for code in (ANSWER, BY_PATH)] == ["42", "42"]
    assert [output_of(code, "other") for code in (ANSWER, BY_PATH)] == ["1042", "1042"]


def test_a_file_that_is_not_envpins_is_never_replaced(lock, envpin):
    lock({".gitignore": "_version.py", "kit/_version.py": "version = 'mine'"})
    committed(Path("project"))
    assert "kit/_version.py" in envpin("sync", "project/lock", "--venv", "env").stderr
    Path("project/kit/libkit.so").write_text("patched")
    Path("project/kit/_fast.pyx").write_text("7")
    envpin("sync", "project/lock", "--venv", "env")
    assert Path("project/kit/libkit.so").read_text() == "patched"
    assert output_of("import kit._version as v, kit; print(v.version, kit.answer)") == "mine 7"


def test_the_record_of_a_project_cannot_delete_what_lies_outside_it(lock, envpin):
    from envpin.base.digests import file_digest

    write({"precious": "x"}, "outside")
    digests = [file_digest(Path("outside/precious"))]
    record = {"../outside/precious": digests, "link/precious": digests}
    lock({".envpin-built.json": json.dumps(record)})
    Path("project/link").symlink_to("../outside")
    envpin("sync", "project/lock", "--venv", "env")
    assert Path("outside/precious").exists()


def test_built_files_do_not_change_the_pin_of_a_local_package(lock, envpin):
    from envpin.distributions.shipped import folder_digest

    lock((), "lock")
    before = folder_digest(Path("project"))
    envpin("sync", "lock", "--venv", "env")
    assert Path("project/kit/_version.py").exists()
    assert folder_digest(Path("project")) == before


def test_a_failed_build_says_so_and_the_project_can_be_linked_unbuilt(lock, envpin):
    lock({"kit/_fast.pyx": "nonsense"})
    said = envpin("sync", "project/lock", "--venv", "env", status=1).stderr
    assert "kit did not build" in said
    assert "nonsense" in said
    assert "--without kit" in said
    lock({"kit/_fast.pyx": "nonsense"}, "project/lock", "--without", "kit")
    envpin("sync", "project/lock", "--venv", "env")


def test_an_extension_that_the_code_can_do_without_blocks_nothing(lock, envpin):
    guarded = "try:\n    from ._fast import answer\nexcept ImportError:\n    answer = 'slow'\n"
    lock({"kit/_fast.pyx": "nonsense", "kit/__init__.py": guarded})
    assert "kit did not build" in envpin("sync", "project/lock", "--venv", "env").stderr
    assert output_of(ANSWER) == "slow"
    Path("project/kit/_fast.pyx").write_text("42")
    envpin("sync", "project/lock", "--venv", "env")
    assert output_of(ANSWER) == "42"


def test_a_project_is_built_against_the_locked_numpy_and_with_its_compilers(index, lock):
    for version in ("1.19", "1.21", "2.0"):
        index.wheel("numpy", version)
    pyproject = FILES["pyproject.toml"].replace('["maker"]', '["maker", "oldest-supported-numpy"]')
    lock({"pyproject.toml": pyproject, "requirements.txt": "numpy<2", "kit/sum.f90": ""})
    resolution = store.read(Path("project/lock")).lock.resolution()
    assert [tool.pin for tool in resolution.project_build] == ["maker==1", "numpy==1.21"]
    assert [(n.spec, n.kind) for n in resolution.native.needs] == [("fortran-compiler", "build")]


def test_the_environment_has_the_tools_where_the_readme_runs_setup_py(lock):
    lock({"README.md": "```\npython setup.py build_ext --inplace\n```\n"})
    resolution = store.read(Path("project/lock")).lock.resolution()
    assert "maker" in resolution.versions
    assert ("cxx-compiler", "run") in [(n.spec, n.kind) for n in resolution.native.needs]


def test_a_script_that_imports_cython_first_gets_a_setuptools_that_bears_it(index, lock):
    index.wheel("setuptools", "49", date="2020-07-01")
    index.wheel("setuptools", "60", date="2021-12-20")
    script = "from Cython.Build import cythonize\nimport setuptools\ncythonize('kit/_fast.pyx')"
    files = {"setup.py": script, "README.md": "Run `python setup.py build_ext -i`"}
    lock(files, "project/lock", "--as-of", "2020-08-01")
    assert store.read(Path("project/lock")).lock.resolution().versions["setuptools"] == "60"


def test_a_name_that_only_the_build_knows_is_installed_once(lock, envpin):
    lock({"setup.py": FILES["setup.py"].replace('name="kit"', "name=computed()")})
    assert "(1 installed" in envpin("sync", "project/lock", "--venv", "env").stderr
    assert "(0 installed" in envpin("sync", "project/lock", "--venv", "env").stderr
    Path("project/kit/_fast.pyx").write_text("7")
    envpin("sync", "project/lock", "--venv", "env")
    assert (output_of(ANSWER), held()) == ("7", ["kit-0.1"])


def test_a_lock_is_stale_once_the_project_needs_another_build(lock, envpin):
    lock({"setup.py": 'import setuptools\nsetuptools.setup(name="kit", version="1")'})
    envpin("check", "project/lock", "--offline")
    Path("project/setup.py").write_text(FILES["setup.py"])
    assert "kit" in envpin("check", "project/lock", "--offline", status=1).stderr
    lock()
    envpin("check", "project/lock", "--offline")
    write({"pyproject.toml": FILES["pyproject.toml"].replace('r"]', 'r>=1"]')}, "project")
    envpin("check", "project/lock", "--offline", status=1)


def test_a_c_file_that_the_packaging_only_names_is_made_by_cython_first(index, lock, envpin):
    translate = "import sys; open(sys.argv[-1], 'w').write(open(sys.argv[1]).read() + '0')"
    index.wheel("cython", "1", files={"cython.py": translate})
    backend = BACKEND.replace('open("kit/_fast.pyx")', "made").replace(
        "    import sys;",
        "    import io; made = io.StringIO(open('kit/_fast.c').read())\n    import sys;",
    )
    index.wheel("setuptools", "70", files={"setuptools/__init__.py": ""})
    index.wheel("maker", "2", ["cython"], files={"maker.py": f"BONUS = 0\n{backend}"})
    config = "[extension=kit._fast]\nsources = kit/_fast.c"
    lock({"setup.py": "import setuptools\nsetuptools.setup(name='kit')", "setup.cfg": config})
    envpin("sync", "project/lock", "--venv", "env")
    assert output_of(ANSWER) == "420"
