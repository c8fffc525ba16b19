"""Whatever is done to an environment, `sync` gives exactly the lock and changes nothing else."""

import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from envpin.base.paths import remove_tree
from envpin.base.scanning import scan
from tests.environments.stack import PYTHON, output_of
from tests.support.channel import SITE
from tests.support.index import build_wheel, core_metadata
from tests.support.programs import needs_links

pytestmark = needs_links


def contents(folder, skipped=()):
    """Each file's mode and bytes, and each link's target. Bytecode, locks and records apart."""
    paths = (Path(folder, name) for name in scan(str(folder), ("__pycache__", *skipped)))
    return {
        str(path): path.readlink()
        if path.is_symlink()
        else (path.stat().st_mode, path.read_bytes())
        for path in paths
        if (path.is_symlink() or path.is_file()) and not re.search(r"\.envpin-|\.lock$", str(path))
    }


def some_file(chance, env):
    names = sorted(name for name in contents(env) if "ctivate" not in name)
    return Path(chance.choice(names))


def edit(chance, env):
    if not (path := some_file(chance, env)).is_symlink():
        path.write_bytes(path.read_bytes() + b"\n# edited")


def change_mode(chance, env):
    if not (path := some_file(chance, env)).is_symlink():
        path.chmod(0o400)


def file_or_folder(chance, env):
    path = some_file(chance, env)
    return chance.choice([each for each in (path, path, *path.parents[:2]) if env in each.parents])


def delete(chance, env):
    remove_tree(file_or_folder(chance, env))


def link(chance, env):
    """Replace something with a link to the same place in the other environment, or outside."""
    path = file_or_folder(chance, env)
    remove_tree(path)
    path.symlink_to(chance.choice([Path("other", path.relative_to(env)), Path("mine")]).absolute())


def add(chance, env):
    path = env / SITE / chance.choice(["stray.py", "stray.pth", "a/stray.py"])
    if path.parent.resolve() == path.parent and path.parent.is_dir() and not path.is_symlink():
        path.write_text("# stray")


def pip(chance, env):
    if any(path.resolve() != path for path in (env / SITE, *(env / SITE).rglob("*"), env / "bin")):
        return  # pip itself would write through the link
    name, version = chance.choice([("a", "9"), ("a", "1"), ("extra", "1")])
    wheel = Path(f"{name}-{version}-py2.py3-none-any.whl")
    files = {f"{name}/__init__.py": "", f"{name}/more.txt": ""}
    wheel.write_bytes(build_wheel(name, version, core_metadata(name, version), files))
    options = ["--no-index", "--force-reinstall", "--ignore-installed", "--prefix", env]
    subprocess.run([sys.executable, "-m", "pip", "-q", "install", *options, wheel], check=True)


@pytest.mark.parametrize("seed", range(int(os.environ.get("DAMAGE_SEEDS", 6))))
def test_sync_undoes_random_damage(index, channel, lock, envpin, tmp_path, seed):
    chance = random.Random(seed)
    files = {"a/__init__.py": "def main(): pass", "a/deep/b.py": "", "a-1.data/data/etc/a": "a"}
    index.wheel("a", "1", files=files, entry_points="[console_scripts]\na = a:main")
    index.wheel("b", "1")
    channel.program("tool", "1")
    lock("a\nb", *(["--conda", "tool"] if seed % 2 else []), python=PYTHON)
    Path("mine").mkdir()
    for name in ("__init__.py", "b.py", "a", "RECORD", "python", "tool"):
        Path("mine", name).write_text("mine")
    places, expected = [tmp_path / "here", tmp_path / "there"], {}
    for env in (tmp_path / "other", *places):
        envpin("sync", "lock", "--venv", env)
        expected[env] = contents(env, ["conda-meta"])
    shutil.rmtree(places[1])

    def surroundings():
        cache = Path(os.environ["ENVPIN_CACHE_DIR"])
        kept = [cache / "files", *cache.glob("unpacked/uv/archive-*"), *cache.glob("conda/u*/*/")]
        return [contents(folder) for folder in ("other", "mine", *kept)]

    before = surroundings()
    for _ in range(3):
        for harm in chance.choices(
            [edit, change_mode, delete, link, add, pip], [3, 1, 3, 3, 2, 1], k=3
        ):
            harm(chance, places[0])
        if chance.random() < 0.25:
            places[0].rename(places[1])
            places.reverse()
        envpin("sync", "lock", "--venv", places[0])
        assert contents(places[0], ["conda-meta"]) == expected[places[0]]
        assert output_of("import a, b; print(b.__version__)", places[0]) == "1"
        assert surroundings() == before
        assert "0 installed, 0 removed" in envpin("sync", "lock", "--venv", places[0]).stderr
