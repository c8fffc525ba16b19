import base64
import hashlib
import json
import os
import shlex
import subprocess
import sys
import venv

import pytest

from tests.support.index import core_metadata


class Site:
    """An environment that is only files, installed into as pip would."""

    def __init__(self, root, site="lib/python3.7/site-packages"):
        self.root, self.path = root, root / site
        self.path.mkdir(parents=True)
        (root / "pyvenv.cfg").write_text("version = 3.7.16\n")
        self.install("pip", "24.0")

    def write(self, files):
        for path, text in files.items():
            file = self.path / path
            file.resolve().parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())

    def install(self, name, version, files=None, requires=(), **extra):
        info = f"{name.replace('-', '_')}-{version}.dist-info"
        files = {**(files or {}), f"{info}/METADATA": core_metadata(name, version, requires)}
        files |= {f"{info}/{filename}": text for filename, text in extra.items()}
        rows = [f"{path},sha256={encoded(text)},{len(text)}" for path, text in files.items()]
        self.write({**files, f"{info}/RECORD": "\n".join([*rows, "gone.pyc,,"])})


def encoded(text):
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "my env")


@pytest.fixture
def doctor(envpin, tmp_path):
    def run(status, *flags):
        result = envpin("doctor", tmp_path / "my env", "--json", *flags, status=status)
        return json.loads(result.stdout)

    return run


def codes(report):
    return [(finding["code"], finding["severity"]) for finding in report["findings"]]


def steps(report):
    return [" ".join(shlex.split(line)[3:]) for line in report["commands"]]


def test_a_healthy_environment(site, doctor):
    stub = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)"
    script = {"entry_points.txt": "[console_scripts]\ngo = ns.a:main"}
    requires = ["b>=1", "old; python_version<'3'", "more; extra == 'all'"]
    site.install("a", "1.0", {"ns/__init__.py": stub, "../../../bin/go": "1"}, requires, **script)
    site.install("b", "1.0", {"ns/__init__.py": f"# b\n{stub}", "../../../bin/go": "2"}, **script)
    site.write({"~umpy-1.0.dist-info/METADATA": "Name: numpy\nVersion: 1.0"})
    packages = {"a": "1.0", "b": "1.0", "pip": "24.0"}
    assert doctor(0) == {"python": "3.7.16", "packages": packages, "findings": [], "commands": []}


@pytest.mark.parametrize(("first", "last"), [("lib", "lib-nightly"), ("lib-nightly", "lib")])
def test_who_won_is_read_from_the_disk(site, doctor, first, last):
    for name in (first, last):
        site.install(name, "1.0", {"lib/a.py": name.ljust(20), "lib/same.py": ""})
    report = doctor(1)
    assert f"{last} overwrote {first} in 1 of them" in report["findings"][0]["message"]
    assert steps(report) == [
        "uninstall --yes lib-nightly",
        "install --force-reinstall --no-deps lib==1.0",
    ]


def test_a_bystander_that_shares_an_identical_file_is_restored_too(site, doctor):
    site.install("lib", "1.0", {"lib.py": "1"})
    site.install("other", "1.0", {"shared.py": "x"})
    site.install("lib-nightly", "2.0", {"lib.py": "2", "shared.py": "x"}, ["absent"])
    assert steps(doctor(1))[1:] == ["install --force-reinstall --no-deps lib==1.0 other==1.0"]


def test_lost_files_are_a_fault_but_pruned_tests_and_edits_are_not(site, doctor):
    site.install("lib", "1.0", {"lib/a.py": "1", "lib/b.py": "1", "lib/tests/t.py": "1"})
    (site.path / "lib/tests/t.py").unlink()
    site.write({"lib/b.py": "2"})
    assert codes(doctor(0)) == [("edited-files", "note")]
    (site.path / "lib/a.py").unlink()
    assert "lib 1.0 has lost 1 file (lib/a.py)" in doctor(1)["findings"][0]["message"]


def test_a_shared_file_is_restored_by_its_smallest_owner(site, doctor):
    site.install("big", "1.0", {"big.py": "", "../../../bin/go": ""})
    site.install("small", "1.0", {"../../../bin/go": ""})
    (site.root / "bin/go").unlink()
    assert steps(doctor(1)) == ["install --force-reinstall --no-deps small==1.0"]


def test_one_name_installed_twice(site, doctor):
    site.install("lib", "2.0", {"lib.py": "2"})
    site.install("lib", "1.0", {"lib.py": "1"})
    report = doctor(1)
    assert report["packages"]["lib"] == "1.0"
    assert steps(report).count("uninstall --yes lib") == 2


def test_unmet_requirements_are_mended_within_what_the_rest_allow(site, doctor):
    site.install("app", "1.0", requires=["lib>=2", "absent"])
    site.install("tool", "1.0", requires=["lib<3"])
    site.install("lib", "1.0")
    report = doctor(1)
    assert codes(report) == [("unmet-requirement", "warning")] * 2
    assert steps(report) == ["install absent lib<3,>=2"]


def test_another_build_stands_in_for_a_requirement(site, doctor):
    site.install("app", "1.0", requires=["opencv-python-headless"])
    site.install("opencv-python", "4.10.0.84")
    assert codes(doctor(0)) == [("unmet-requirement", "note")]


def test_rules_are_matched_against_what_is_installed(site, doctor):
    site.install("Jinja2", "2.11.3", requires=["MarkupSafe>=0.23"])
    site.install("MarkupSafe", "2.1.1")
    report = doctor(1)
    assert codes(report) == [("known-issue", "warning")]
    assert steps(report) == ["install markupsafe<2.1,>=0.23"]


def test_python_2_egg_info(site, doctor):
    (site.root / "pyvenv.cfg").unlink()
    site.path.parent.rename(site.root / "lib/python2.7")
    site.path = site.root / "lib/python2.7/site-packages"
    site.write(
        {
            "old-1.0-py2.7.egg-info/PKG-INFO": "Name: old\nVersion: 1.0\n",
            "old-1.0-py2.7.egg-info/installed-files.txt": "../old.py\n../old.pyc\n",
            "old-1.0-py2.7.egg-info/requires.txt": "[:python_version<'3']\nenum34\n[x]\nmore\n",
            "tiny-2.0.egg-info": "Name: tiny\nVersion: 2.0\n",
        }
    )
    report = doctor(1)
    assert (report["python"], report["packages"]["tiny"]) == ("2.7", "2.0")
    assert steps(report) == ["install --force-reinstall --no-deps old==1.0", "install enum34"]


def test_conda_packages_are_judged_by_condas_record(site, doctor):
    site.install("lib", "1.0", {"lib.py": "before the patch"}, INSTALLER="conda")
    site.write({"lib.py": "patched"})
    paths = [f"lib/python3.7/site-packages/{p}" for p in ("lib.py", "lib-1.0.dist-info/METADATA")]
    described = [{"_path": paths[0], "sha256": hashlib.sha256(b"patched").hexdigest()}]
    record = {
        "name": "py-lib",
        "version": "1.0",
        "files": paths,
        "paths_data": {"paths": described},
    }
    site.write({"../../../conda-meta/py-lib-1.0-0.json": json.dumps(record)})
    assert doctor(0)["findings"] == []
    site.install("lib-nightly", "2.0", {"lib.py": "nightly"})
    assert doctor(1)["commands"][1].endswith("--force-reinstall --no-deps py-lib=1.0")


def test_a_windows_layout_gets_windows_commands(tmp_path, doctor):
    Site(tmp_path / "my env", "Lib/site-packages").install("app", "1.0", requires=["lib<2"])
    (command,) = doctor(1)["commands"]
    assert command.endswith('python.exe" -m pip install "lib<2"')


def test_metadata_stays_text_in_a_command(site, doctor):
    url = "https://example.org/$(touch x).zip"
    site.install("lib", "1.0", {"lib.py": ""}, **{"direct_url.json": json.dumps({"url": url})})
    (site.path / "lib.py").unlink()
    assert shlex.split(doctor(1)["commands"][0])[-1] == f"lib @ {url}"


def test_broken_metadata_is_survived(site, doctor):
    site.write({"a-1.0.dist-info/RECORD": '"\0,,,\n,x', "b-x.dist-info/direct_url.json": "["})
    assert doctor(0)["packages"].keys() == {"a", "b", "pip"}


def test_the_default_is_the_active_environment(site, envpin, monkeypatch):
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    assert "no environment is active" in envpin("doctor", status=2).stderr
    monkeypatch.setenv("VIRTUAL_ENV", str(site.root))
    assert envpin("doctor").stdout == "No fault found in 1 package.\n"


def test_a_folder_that_is_no_environment(envpin, tmp_path):
    assert "not a Python environment" in envpin("doctor", tmp_path, status=2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="runs the commands in a POSIX shell")
def test_the_commands_mend_a_real_environment(index, doctor, tmp_path):
    import uv

    index.wheel("lib", "1.0", files={"lib/__init__.py": "", "lib/a.py": "kind = 'stable'"})
    index.wheel("lib-nightly", "2.0", files={"lib/__init__.py": "", "lib/a.py": "kind = 'new'"})
    root = tmp_path / "my env"
    venv.create(root)
    with (root / "pyvenv.cfg").open("a") as config:
        config.write("uv = 0.9\n")
    path = os.path.dirname(uv.find_uv_bin()) + os.pathsep + os.defpath
    variables = {"PATH": path, "UV_INDEX_URL": index.url, "UV_NO_CACHE": "1", "UV_NO_CONFIG": "1"}

    def shell(line):
        subprocess.run(line, shell=True, check=True, env=variables)

    for name in ("lib", "lib-nightly"):
        shell(f"uv pip install --python 'my env/bin/python' {name}")
    before = {path: path.lstat().st_mtime_ns for path in root.rglob("*")}
    report = doctor(1)
    assert before == {path: path.lstat().st_mtime_ns for path in root.rglob("*")}
    for line in report["commands"]:
        shell(line)
    shell("""'my env/bin/python' -c "import lib.a; assert lib.a.kind == 'stable'" """)
    assert doctor(0)["findings"] == []
