"""Small broken stacks on the loopback index, and the commands that a user would give them."""

import json
from pathlib import Path

from envpin.lockfile import store
from envpin.model.platforms import host_platform
from tests.environments.stack import BACKEND, PYPROJECT, PYTHON


class World:
    def __init__(self, index, lock, envpin):
        self.index, self._lock, self._envpin = index, lock, envpin

    def release(self, name, version, date, code="", requires=()):
        files = {f"{name}/__init__.py": f"VERSION = {version!r}\n{code}\n"}
        self.index.wheel(name, version, requires, files=files, date=date)

    def series(self, name, versions, broken_from=None, good="", bad="", year=2020):
        """One release a month. Their code is `good` until `broken_from`, and then `bad`."""
        code = good
        for month, version in enumerate(versions.split()):
            code = bad if version == broken_from else code
            self.release(name, version, f"{year + month // 12}-{month % 12 + 1:02}-01", code)

    def maker(self, version, date):
        files = {"maker.py": f"VERSION = {version!r}\n{BACKEND}"}
        self.index.wheel("maker", version, files=files, date=date)

    def sdist(self, name, version, date, script):
        """`script` runs during the build, where VERSION is that of the build backend."""
        files = {"pyproject.toml": PYPROJECT, "build.py": script}
        self.index.sdist(name, version, files=files, date=date)

    def renamed(self):
        """app 1.0 imports a name that lib 2.0 dropped."""
        self.release("app", "1.0", "2020-02-15", "from lib import old", ["lib"])
        self.series("lib", "1.0 1.1 1.2 1.3 2.0 2.1 3.0", "2.0", good="old = 1")

    def lock(self, requirements, *flags, as_of="now"):
        flags += ("--platform", host_platform(), "--as-of", as_of, "--no-rules")
        return self._lock("\n".join(requirements.split()), *flags, python=PYTHON)

    def repair(self, script, *flags, status=0):
        Path("probe.py").write_text(script)
        arguments = ("repair", "lock", "--smoke", "probe.py", "--json", *flags)
        return json.loads(self._envpin(*arguments, status=status).stdout)

    def revive(self, requirements, script, *flags, status=0, python=PYTHON):
        """The source names its Python, so `revive` is free to change it."""
        Path("probe.py").write_text(script)
        listed = "".join(f"'{each}' = 'It is imported.'\n" for each in requirements.split())
        profile = f"format = 1\npython = '{python}'\n[requirements]\n{listed}"
        Path("stack.toml").write_text(profile)
        flags += () if "--" in flags else ("--smoke", "probe.py")
        flags = ("--platform", host_platform(), "--no-rules", "--json", "--out", "lock", *flags)
        return json.loads(self._envpin("revive", "stack.toml", *flags, status=status).stdout)

    def upgrade(self, script, *flags, status=0):
        Path("probe.py").write_text(script)
        arguments = ("upgrade", "lock", "--smoke", "probe.py", "--json", *flags)
        return json.loads(self._envpin(*arguments, status=status).stdout)

    def assert_settled(self):
        """The lock is current, passes its test, and is left as it is by locking again."""
        before = snapshot()
        self._envpin("check", "lock")
        self._envpin("lock", "lock")
        assert snapshot() == before
        self.verify()

    def verify(self, folder="lock", status=0):
        self._envpin("verify", folder, "--smoke", "probe.py", status=status)


def remedies():
    found = store.read(Path("lock")).lock.request.options.remedies or ()
    return sorted(f"{each.kind} {each.requirement} {each.package}".strip() for each in found)


def snapshot():
    return {path: path.read_bytes() for path in Path("lock").rglob("*") if path.is_file()}


def finding(answer, code):
    (found,) = (each for each in answer["findings"] if each["code"] == code)
    return found
