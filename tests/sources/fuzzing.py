"""Feeds damaged files to the readers. `python -m tests.inputs.fuzzing SECONDS [SEED]` runs long."""

import random
import re
import sys
import tempfile
import time
from pathlib import Path

from packaging.requirements import Requirement

from envpin.model.errors import InputError
from envpin.sources.source import read_source
from tests.sources import test_readers
from tests.sources.samples import SAMPLES
from tests.sources.sources import notebook, write

SLOW_SECONDS = 5

SEEDS = [
    *SAMPLES.items(),
    ("pyproject.toml", test_readers.PEP_621),
    ("pyproject.toml", test_readers.POETRY),
    ("poetry.lock", test_readers.POETRY_LOCK),
    (
        "requirements.txt",
        "-e git+https://example.org/a@v1#egg=a[x]&subdirectory=b\n--no-binary :all:\n-e .\n"
        "b @ file:///tmp/b_1602866521163/work ; os_name == 'nt'\nc>=1.*,<2 -f ./links\n"
        "python==3.6\nsklearn==0.0\ntorch==1.7.1+cu110\nd=1.0=py36_0\n./e-1-py3-none-any.whl",
    ),
    (
        "environment.yml",
        "dependencies:\n- python>=3.6\n- c::a=1.0=py_0\n- b >=1,<2|3.*\n- c[version='1']\n"
        "- pip:\n  - -e ./x\n  - a==1",
    ),
    (
        "Pipfile",
        '[[source]]\nurl = "https://example.org"\n[requires]\npython_version = "3.7"\n[packages]\n'
        'a = {git = "https://example.org/a", ref = "v1"}\nb = {path = "."}\n'
        'c = {version = "*", extras = ["x"], markers = "os_name == \'nt\'"}',
    ),
    (
        "pylock.toml",
        'lock-version = "1.0"\n[[packages]]\nname = "a"\nmarker = "\'x\' in extras"\n'
        '[[packages]]\nname = "b"\narchive = {url = "https://example.org/b.zip", hashes = {}}',
    ),
    (
        "setup.py",
        "import sys, re\nfrom setuptools import setup\n"
        "x = {'a': ['b>=1.'], ':os_name==\"nt\"': []}\n"
        "if sys.version_info[0] < 3:\n    x['c'] = [n for n in x['a'] if re.match('b', n)]\n"
        "setup(name='n', version='%d' % 1, python_requires='>=3', install_requires=['n[a]', 'd'],\n"
        "      extras_require=x, setup_requires=['e'])",
    ),
    ("a.ipynb", notebook("!conda install -c x a=1\n!pip install -r r.txt 'b>1'", "import cv2")),
    ("profile.toml", 'format = 1\npython = "3.7"\nas-of = 2020-01-01\n[requirements]\n"a<2" = "x"'),
    ("README.md", "Python 3.6 or 3.7, TensorFlow r1.0 to 1.4\npip install -U a==1.0 numpy==1.2.3"),
    ("Dockerfile", "FROM tensorflow/tensorflow:1.12.0-py3\nRUN conda install python=3.6 a=1.0"),
]
_PIECES = [
    *"\0\n\r\t \\\"'#;,=<>~^!*@[]{}()-:./|&$%+_0é\u00b2\u0663\u200b\ufeff\U0001f600",
    *(
        "[]",
        "{}",
        "[[]]",
        '""',
        "1",
        "true",
        "null",
        "1.5",
        "[1]",
        "{a = 1}",
        '{"a": 1}',
        "\\u0000",
    ),
    *("\\ud800", "==", ".*", " ; ", " or ", "extra == 'x'", "-r ", "git+", "file:", "://[", "${X}"),
    *("python", "9" * 5000, " " * 3000, "(" * 300, "[" * 300, "a-" * 2000, "1." * 2000),
]


def damaged(text, chance):
    for _ in range(chance.randint(1, 3)):
        spans = [m.span() for m in re.finditer(r""""[^"\n]*"|\[[^\[\]]*\]|\{.*\}|\w+|.""", text)]
        start, end = chance.choice(spans or [(0, 0)])
        if chance.random() < 0.4:
            start = end = chance.randint(start, end)
        borrowed = chance.choice(chance.choice(SEEDS)[1].split())
        piece = chance.choice([*chance.sample(_PIECES, 3), borrowed, text[start:end] * 2, ""])
        text = text[:start] + piece + text[end:]
    return text


def try_one(seed, folder):
    """The reader gives a sound Spec, or an InputError with a place. True if it was read."""
    chance = random.Random(seed)
    name, text = chance.choice(SEEDS)
    project = Path(folder, str(seed))
    write({name: text}, project)
    raw = damaged((project / name).read_text(encoding="utf-8"), chance)
    write({name: raw.encode(chance.choice(["utf-8"] * 9 + ["utf-16"]))}, project)
    is_folder = name in ("README.md", "Dockerfile") or chance.random() < 0.2
    if is_folder:
        write({"run.py": "import numpy, tensorflow", "src/requirements.txt": "a"}, project)
    started = time.process_time()
    try:
        spec = read_source(str(project if is_folder else project / name))
    except InputError as error:
        assert error.where, error
        return False
    finally:
        assert time.process_time() - started < SLOW_SECONDS
    for need in (*spec.requirements, *spec.constraints):
        assert need.where
        Requirement(need.text if need.name else f"x{need.text}")
    return True


def main(seconds, seed=0):
    end, first, failures = time.monotonic() + seconds, seed, 0
    while time.monotonic() < end:
        with tempfile.TemporaryDirectory() as folder:
            try:
                try_one(seed, folder)
            except Exception as error:
                failures += 1
                print(seed, repr(error)[:150])
        seed += 1
    print(f"{seed - first} files, {failures} failures")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
