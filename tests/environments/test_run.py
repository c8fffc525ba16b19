import subprocess
import sys
from pathlib import Path

from envpin.model.system import System


def run(*words, options=(), stdin=""):
    command = [sys.executable, *options, "-m", "envpin", "run", "lock", "--", *words]
    return subprocess.run(command, capture_output=True, text=True, input=stdin)


def test_input_output_and_status_pass_through(stack):
    stack.lock(stack.wheel("a"), system=System(env={"MODE": "on"}))
    code = "import a, os, sys; print(input(), os.environ['MODE'], sys.argv[1:]); sys.exit(42)"
    done = run("python", "-c", code, "--json", "-v", stdin="typed\n")
    assert (done.returncode, done.stdout) == (42, "typed on ['--json', '-v']\n")


def test_a_second_run_is_silent_and_loads_no_installer(stack):
    stack.lock(stack.wheel("a"))
    run("python", "-c", "pass")
    stack.index.requests.clear()
    done = run("python", "-c", "import a", options=("-X", "importtime"))
    assert (done.returncode, stack.index.requests) == (0, [])
    assert all(line.startswith("import time") for line in done.stderr.splitlines())
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "envpin.environments.cached" in loaded
    assert not loaded & {"requests", "envpin.environments.sync", "rattler", "rich"}


def test_a_changed_lock_gets_its_own_environment(stack):
    for version in ("1.0", "2.0"):
        stack.lock(stack.wheel("a", version))
        assert run("python", "-c", "import a; print(a.__version__)").stdout.strip() == version


def test_what_a_run_changes_is_undone_and_reaches_no_other_lock(stack, monkeypatch):
    package = stack.wheel("a")
    stack.lock(package)
    folder = "import a, os; os.chdir(a.__path__[0]); "
    run("python", "-c", folder + "open('token', 'w'); open(a.__file__, 'w').write('x = 1')")
    look = folder + "print(a.__version__, os.path.exists('token'))"
    assert run("python", "-c", look).stdout == "1.0 True\n"
    Path("other").mkdir()
    monkeypatch.chdir("other")
    stack.lock(package)
    assert run("python", "-c", look).stdout == "1.0 False\n"


def test_an_unknown_command_is_named(stack):
    stack.lock()
    done = run("train.py")
    assert done.returncode == 2
    assert "`python train.py`" in done.stderr
