import tomllib
from pathlib import Path

from envpin.lockfile import codec


def test_a_format_1_lock_opens_whole():
    text = Path(__file__).with_name("format1.lock").read_text()
    assert tomllib.loads(codec.dumps(codec.loads(text, "f"))) == tomllib.loads(text)
