"""The native layer, from a source to a running environment, against a local channel."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from envpin.lockfile import store
from envpin.model.platforms import host_platform
from tests.environments.stack import BACKEND, PYPROJECT, held, output_of
from tests.support.channel import PYTHON, SITE
from tests.support.index import EXTENSION

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="conda has only Linux's compilers")
RUN_TOOL = "import subprocess; print(subprocess.getoutput('tool'))"


@pytest.fixture
def locked(index, channel, envpin):
    """Lock a file for this machine, and return the JSON report."""

    def run(text, *flags, name="requirements.in", rule="", status=0):
        Path(name).write_text(text)
        Path("rules.toml").write_text(
            f"format = 1\n[[rule]]\nid = 'r'\nreason = 'Why.'\nmatch = 'a'\n{rule or 'cap = []'}\n"
        )
        flags += ("--python", PYTHON, "--platform", host_platform(), "--rule-file", "rules.toml")
        return json.loads(
            envpin("lock", name, "--out", "lock", "--json", *flags, status=status).stdout
        )

    index.wheel("a", "1")
    channel.program("tool", "1", ["libtool"], date="2020-01-01")
    channel.program("tool", "2", ["libtool"], date="2030-01-01")
    channel.package("libtool", "1")
    return run


def layer():
    native = store.read(Path("lock")).lock.resolution().native
    return {p.name: p.version for p in native.packages if p.name != "python"}


def said(report, code="native"):
    return "\n".join(f["message"] for f in report["findings"] if f["code"] == code)


def test_wheels_and_pure_sdists_never_reach_the_channel(locked, index, channel):
    index.sdist("pure", "1", files={"pyproject.toml": "[build-system]\nrequires = []"})
    locked("a\npure")
    assert not channel.requests and not layer()


def test_a_program_is_locked_of_its_era_installed_and_found_unactivated(locked, channel, envpin):
    locked("a", "--as-of", "2025-01-01", rule="conda = 'tool'")
    assert layer() == {"libtool": "1", "tool": "1"}
    channel.requests.clear()
    envpin("sync", "lock", "--venv", "env")
    assert not [path for path in channel.requests if "repodata" in path]
    python = json.loads(envpin("sync", "lock", "--venv", "env", "--json").stdout)["interpreter"]
    assert subprocess.check_output([python, "-c", RUN_TOOL], text=True).strip() == "tool 1"
    assert held() == ["a-1"]


def test_an_extension_gets_the_library_that_it_was_built_with(locked, channel):
    channel.package("binding", "1", ["python", "libtool"], date="2020-01-01")
    channel.package("libtool", "2", date="2021-01-01")
    locked("a", "--as-of", "2025-01-01", rule="conda = 'binding'")
    assert layer() == {"binding": "1", "libtool": "1"}


def test_a_build_that_forgot_its_needs_gives_way_to_the_rebuild(locked, channel):
    channel.package("libtool", "1", ["libbelow"], date="2030-01-01", build=1)
    channel.package("libbelow", "1", date="2030-01-01")
    locked("a", "--as-of", "2025-01-01", rule="conda = 'tool'")
    assert layer() == {"libbelow": "1", "libtool": "1", "tool": "1"}


def test_the_layer_is_kept_until_it_is_upgraded(locked, channel):
    locked("a", "--as-of", "now", rule="conda = 'tool'")
    channel.program("tool", "3")
    channel.requests.clear()
    locked("a>0", rule="conda = 'tool'")
    assert layer()["tool"] == "2" and not channel.requests
    channel.program("other", "1")
    locked("a", "--conda", "other", rule="conda = 'tool'")
    assert (layer()["tool"], layer()["other"]) == ("2", "1")
    locked("a", "--upgrade", rule="conda = 'tool'")
    assert layer()["tool"] == "3"


def test_the_channels_listings_are_read_once_and_only_if_wanted(locked, channel):
    for flags in (["--native", "never"], ["--without", "tool"]):
        locked("a", *flags, rule="conda = 'tool'")
        shutil.rmtree("lock")
    assert not channel.requests
    chemistry(channel)
    locked("a\nchem", rule="conda = 'tool'")
    listings = [path for path in channel.requests if path.endswith("/repodata.json")]
    assert len(listings) == len(set(listings)) == 2


def test_never_and_without_leave_it_to_the_host(locked, channel):
    locked("a", "--native", "never", rule="conda = 'tool'")
    assert not layer() and "#   tool (for a)" in Path("lock/requirements.txt").read_text()
    locked("a", "--native", "auto", "--without", "tool", rule="conda = 'tool'")
    assert not layer() and not channel.requests


def test_with_the_channel_down_the_lock_says_what_is_missing(locked, channel, monkeypatch):
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", Path("nowhere").absolute().as_uri())
    text = said(locked("a", rule="conda = 'tool'"))
    assert "the host must supply tool (for a)" in text and "404" in text and "nowhere" not in text
    assert not layer()
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", channel.url)
    assert not said(locked("a", rule="conda = 'tool'")) and "tool" in layer()


@pytest.mark.parametrize("flags", [["--conda", "tool"], ["--native", "always"], ["--channel", "x"]])
def test_with_the_channel_down_what_the_user_asked_for_is_an_error(locked, monkeypatch, flags):
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", Path("nowhere").absolute().as_uri())
    report = locked("a", *flags, rule="conda = 'tool'", status=3)
    assert "conda-forge cannot be read" in said(report, "surroundings")
    assert not Path("lock").exists()


def test_a_failing_channel_is_no_reason_to_drop_the_layer(locked, make_index, monkeypatch):
    monkeypatch.setattr("envpin.net.client.FIRST_PAUSE", 0.001)
    (site := make_index()).fault = lambda handler: handler.reply(503) or True
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", site.root)
    assert "HTTP 503" in said(locked("a", rule="conda = 'tool'", status=3), "surroundings")
    locked("a", "--native", "never", rule="conda = 'tool'")


def test_a_channel_that_could_not_be_asked_for_a_package_is_named(locked, index, monkeypatch):
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", Path("nowhere").absolute().as_uri())
    assert "not asked for chem" in said(locked("a\nchem", status=1))
    index.sdist("chem", "5", files={"setup.py": EXTENSION, "c.c": ""})
    assert "not asked for chem" in said(locked("dependencies: [chem]", name="environment.yml"))


def test_a_bad_day_does_not_take_the_layer_out_of_a_lock(locked, monkeypatch):
    locked("a", rule="conda = 'tool'")
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", Path("nowhere").absolute().as_uri())
    locked("a", "--upgrade", rule="conda = 'tool'", status=3)
    assert "tool" in layer()


def test_what_the_channel_lacks_is_loosened_or_named_unless_the_user_asked(locked):
    report = locked("a", rule="conda = ['tool=7', 'absent']")
    assert "no tool=7 that fits" in said(report) and "supply absent (for a)" in said(report)
    assert "tool" in layer()
    for spec in ("tool=7", "absent"):
        assert f"has no {spec}" in said(locked("a", "--conda", spec, status=1), "no-solution")


def test_a_build_from_before_2019_can_be_locked(locked, channel):
    channel.program("tool", "0.9", date="2017-01-01")
    del channel.records["tool-0.9-0.tar.bz2"]["timestamp"]
    locked("a", "--as-of", "2017-06-01", rule="conda = 'tool'")
    assert layer() == {"tool": "0.9"}


def test_a_conda_file_with_a_wrong_hash_is_refused(locked, channel, envpin):
    locked("a", "--conda", "tool=1")
    channel.package("libtool", "1", files={"share/other": "changed"})
    assert "wrong hash" in envpin("sync", "lock", "--venv", "env", status=3).stderr
    assert not Path("env/conda-meta").exists()
    assert "libtool-1-0.tar.bz2 has another hash" in envpin("check", "lock", status=1).stderr
    del channel.records["tool-1-0.tar.bz2"]
    assert "tool-1-0.tar.bz2 is no longer on" in envpin("check", "lock", status=1).stderr


def extension(index, channel, script):
    """Publish compilers, and an sdist of a==2 whose build runs `script`."""
    for name in ("gcc", "gxx", "gxx_linux-64", "binutils", "make", "libxcrypt"):
        channel.program(name, "9")
    activate = {"etc/conda/activate.d/cc.sh": "export CC=$CONDA_PREFIX/bin/gcc"}
    channel.package("gcc_linux-64", "9", files=activate)
    index.wheel("maker", "1", files={"maker.py": f"VERSION = '1'\n{BACKEND}"})
    files = {"pyproject.toml": PYPROJECT, "build.py": script, "setup.py": EXTENSION, "c.c": ""}
    index.sdist("a", "2", files=files)


@linux_only
@pytest.mark.parametrize(("header", "status"), [("/usr/include/a.h", 0), ("/x/usr/include/a.h", 1)])
def test_a_build_that_trips_on_the_hosts_headers_gets_them_last(
    locked, index, channel, envpin, header, status
):
    is_last = "'-idirafter /usr/include' in os.environ.get('CFLAGS', '')"
    extension(index, channel, f"import os\nassert {is_last}, ' {header}:1: error'")
    locked("a==2")
    envpin("sync", "lock", "--venv", "env", status=status)


@linux_only
@pytest.mark.parametrize(("numpy", "holder"), [("1.15", "LDSHARED"), ("1.16", "LDFLAGS")])
def test_link_flags_do_not_displace_an_old_numpys_own(
    locked, index, channel, envpin, monkeypatch, numpy, holder
):
    holders = "[name for name, value in os.environ.items() if '-Lsomewhere' in value]"
    extension(index, channel, f"import os\nassert {holders} == ['{holder}']")
    index.wheel("numpy", numpy)
    locked("a==2", rule="build = 'numpy'")
    monkeypatch.setenv("LDFLAGS", "-Lsomewhere")
    envpin("sync", "lock", "--venv", "env")
    assert held() == ["a-2"]


@linux_only
def test_builds_use_compilers_that_stay_out_of_the_environment(locked, index, channel, envpin):
    script = "import subprocess as s\nassert s.getoutput('$CC; tool') == 'gcc 9\\ntool 1'"
    extension(index, channel, script)
    locked("a==2", rule="build-conda = 'tool=1'")
    envpin("sync", "lock", "--venv", "env")
    assert held() == ["a-2"] and not {"gcc", "tool"} & set(os.listdir("env/bin"))
    assert "tool=1=0" in yaml.safe_load(Path("lock/environment.yml").read_text())["dependencies"]
    assert "apt-get" not in Path("lock/Dockerfile").read_text()
    assert "tool-1" in Path("lock/install/conda-build-x86_64.txt").read_text()
    assert "tool-1" not in Path("lock/install/conda-run-x86_64.txt").read_text()


@pytest.mark.skipif(os.name == "nt", reason="nothing is linked there")
def test_a_build_finds_the_layers_headers_under_its_own_prefix(locked, index, channel, envpin):
    channel.package("libfine", "1", files={"include/fine.h": "", "lib/libfine.so": ""})
    script = "import sys\nfor f in ('/include/fine.h', '/lib/libfine.so'): open(sys.prefix + f)"
    extension(index, channel, script)
    locked("a==2", rule="conda = 'libfine'")
    envpin("sync", "lock", "--venv", "env")
    assert held() == ["a-2"]


def test_an_import_of_a_typelib_brings_its_library(index, channel, locked):
    index.wheel("pygobject", "3", files={"gi/repository/__init__.py": "def __getattr__(n): pass"})
    channel.package("gtk3", "3")
    locked("from gi.repository import GObject, Gtk", name="run.py")
    assert layer() == {"gtk3": "3"}


def chemistry(channel, numbers=">=1"):
    """A distribution that only the channel has, which needs one that the index has too."""
    for name, version, needs in (("chem", "5", [f"a {numbers}"]), ("a", "3", [])):
        files = {f"{SITE}/{name}/__init__.py": f"__version__ = 'conda {version}'"}
        channel.package(name, version, ["python", *needs], files=files)


def test_a_requirement_that_only_the_channel_has_comes_from_there(locked, channel, envpin):
    chemistry(channel)
    assert locked("a\nchem")["packages"] == {"a": "1", "chem": "5"}
    assert layer() == {"chem": "5"}
    python = json.loads(envpin("sync", "lock", "--venv", "env", "--json").stdout)["interpreter"]
    code = "import a, chem; print(a.__version__, chem.__version__)"
    assert subprocess.check_output([python, "-c", code], text=True).strip() == "1 conda 5"
    assert "chem 5 (0, from conda-forge)" in envpin("why", "lock", "chem").stdout
    assert "--no-native" in envpin("sync", "lock", "--venv", "e", "--no-native", status=2).stderr
    locked("a\nchem", "--native", "never", status=1)


@pytest.mark.parametrize("lists", [True, False], ids=["recent", "from before paths.json"])
def test_an_import_that_only_the_channel_has_comes_from_there(locked, channel, envpin, lists):
    files = {f"{SITE}/graph_tool/__init__.py": "made_by = 'conda'"}
    channel.package("graph-tool", "2", ["python"], files=files, lists=lists)
    report = locked("import graph_tool", name="run.py")
    assert report["packages"] == {"graph-tool": "2"}
    assert not [each for each in report["findings"] if each["severity"] == "warning"]
    python = json.loads(envpin("sync", "lock", "--venv", "env", "--json").stdout)["interpreter"]
    code = "import graph_tool; print(graph_tool.made_by)"
    assert subprocess.check_output([python, "-c", code], text=True).strip() == "conda"
    assert not locked("import graph_tool", "--without", "graph-tool", name="run.py")["packages"]


def test_one_name_is_never_installed_twice(locked, channel):
    chemistry(channel, ">=2")
    assert locked("a\nchem")["packages"] == {"a": "3", "chem": "5"}
    assert "a==" not in Path("lock/requirements.txt").read_text()
    assert "you ask for a==1, but" in said(locked("a==1\nchem", "--upgrade"))


def test_a_conda_package_takes_part_in_the_collision_check(locked, index, channel):
    chemistry(channel)
    index.wheel("fork", "1", files={"chem/__init__.py": "mine = 1", "chem/more.py": ""})
    report = locked("a\nchem\nfork")
    assert "chem 5 and fork 1 overwrite each other" in said(report, "clobber")


def test_a_conda_file_is_taken_whole(locked, index, channel, envpin):
    chemistry(channel)
    channel.program("ffmpeg", "4")
    index.sdist("chem", "5", files={"setup.py": EXTENSION, "c.c": ""})
    text = "dependencies: [a, chem, ffmpeg]\nvariables: {MODE: fast}"
    assert locked(text, name="environment.yml")["packages"] == {"a": "1", "chem": "5"}
    assert layer() == {"chem": "5", "ffmpeg": "4"}
    assert store.read(Path("lock")).lock.resolution().system.env == {"MODE": "fast"}
    Path("environment.yml").write_text(text.replace("ffmpeg", "ffmpeg=5"))
    envpin("check", "lock", "--offline", status=1)


def test_a_conda_file_gets_from_conda_what_conflicts_on_the_index(locked, index, channel):
    chemistry(channel)
    index.wheel("chem", "5", requires=["not-on-the-index"])
    report = locked("dependencies: [a, chem]", name="environment.yml")
    assert report["packages"] == {"a": "1", "chem": "5"} and layer() == {"chem": "5"}


def test_why_the_summary_and_the_bill_of_materials_cover_it(locked, envpin):
    locked("a", rule="conda = 'tool=1'")
    assert "to run, for a: tool 1" in envpin("lock", "lock", "-v").stderr
    assert "tool=1 is needed for a" in envpin("why", "lock", "tool").stdout
    assert "required by tool" in envpin("why", "lock", "libtool").stdout
    bom = json.loads(envpin("export", "lock", "--format", "cyclonedx").stdout)
    (tool,) = (each for each in bom["components"] if each["name"] == "tool")
    assert tool["purl"].startswith("pkg:conda/tool@1?build=0&channel=conda-forge")
    assert {"ref": "a==1", "dependsOn": [tool["bom-ref"]]} in bom["dependencies"]


@pytest.mark.skipif(sys.platform == "win32", reason="its stand-in Python has no user folder")
def test_the_users_own_packages_do_not_hide_the_locks(locked, envpin, monkeypatch, tmp_path):
    locked("a", "--conda", "tool=1")
    envpin("sync", "lock", "--venv", "env")
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path / "user"))
    Path(output_of("import site; print(site.getusersitepackages())")).mkdir(parents=True)
    # The stand-in for conda's Python is a virtual environment's, which must be told to look there.
    for settings in Path("env").glob("pyvenv.cfg"):
        settings.write_text(settings.read_text().replace("= false", "= true"))
    assert output_of("import site, sys; print(site.USER_SITE in sys.path)") == "False"


def test_a_download_holds_the_layer(locked, index, channel, envpin):
    locked("a", "--conda", "tool=1")
    envpin("download", "lock", "saved")
    index.requests.clear(), channel.requests.clear()
    Path("t.py").write_text(RUN_TOOL + "\nassert subprocess.getoutput('tool') == 'tool 1'")
    envpin("verify", "lock", "--from", "saved", "--cache-dir", "empty", "--smoke", "t.py")
    assert not index.requests and not channel.requests


def test_a_download_holds_a_python_for_a_lock_that_has_none(locked, envpin, monkeypatch):
    locked("a")
    envpin("download", "lock", "saved")
    monkeypatch.setattr("envpin.environments.interpreters._candidates", lambda target: ())
    envpin("sync", "lock", "--venv", "env", "--from", "saved", "--cache-dir", "empty")
    assert output_of("import a; print(a.__version__)") == "1"
    assert list(Path("empty/pythons").glob("*/conda-meta/python-*.json"))


def test_an_environment_moves_between_the_layer_and_the_host(locked, envpin):
    locked("a", "--conda", "tool=1")
    for flags, has_tool in ((["--no-native"], False), ([], True), (["--no-native"], False)):
        envpin("sync", "lock", "--venv", "env", *flags)
        assert (Path("env/conda-meta").exists(), held()) == (has_tool, ["a-1"])
    assert output_of("import a; print(a.__version__)") == "1"


def test_conda_packages_are_not_put_among_the_users_files(locked, envpin):
    locked("a", "--conda", "tool=1")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    Path("env/share").mkdir()
    Path("env/share/libtool").write_text("mine")
    assert "folder of their own" in envpin("sync", "lock", "--venv", "env", status=2).stderr
    assert Path("env/share/libtool").read_text() == "mine"
    shutil.rmtree("env/share")
    envpin("sync", "lock", "--venv", "env")
    assert Path("env/share/libtool").read_text() == "1"


CUDA = "gpu = true\ncuda = ['cudatoolkit=10.1']"


@linux_only
def test_cuda_is_in_the_layer_under_gpu_and_in_no_second_place(locked, channel, envpin):
    channel.package("cudatoolkit", "10.1", files={"lib/libcudart.so.10.1": ""})
    channel.package("cudatoolkit", "11.0")
    locked("a", rule=CUDA)
    assert not layer()
    locked("a", "--gpu", rule=CUDA)
    assert layer() == {"cudatoolkit": "10.1"}
    report = json.loads(envpin("sync", "lock", "--venv", "env", "--json").stdout)
    assert Path("env/lib/libcudart.so.10.1").exists() and not report["findings"]
    assert Path("lock/environment.yml").read_text().count("cudatoolkit") == 1
    dockerfile = Path("lock/Dockerfile").read_text()
    assert "/opt/cuda" not in dockerfile and 'LD_LIBRARY_PATH="\\$ORIGIN/../lib"' in dockerfile


def test_no_other_cuda_stands_in_for_the_one_that_is_opened(locked, channel):
    channel.package("cudatoolkit", "11.0")
    assert "must supply cudatoolkit=10.1" in said(locked("a", "--gpu", rule=CUDA))
    assert not layer()


@pytest.mark.parametrize(("text", "conda"), [("scipy==1", "1"), ("--no-binary scipy\nscipy", None)])
def test_what_is_slow_to_compile_comes_from_the_channel(index, channel, locked, text, conda):
    extension(index, channel, "")
    files = {"pyproject.toml": PYPROJECT, "build.py": "", "setup.py": EXTENSION, "c.c": ""}
    index.sdist("scipy", "1", files=files)
    for version in "12":
        channel.package("scipy", version, ["python"], files={f"{SITE}/scipy/__init__.py": ""})
    locked(text)
    assert layer().get("scipy") == conda
