"""The pre-commit hook: `envpin check --offline` on the given locks, or all that git tracks."""

import os
import subprocess
import sys
from collections.abc import Sequence

from envpin.lockfile.store import LOCK_NAME


def main(locks: Sequence[str]) -> int:
    check = [sys.executable, "-m", "envpin", "check", "--offline", "--"]
    return max((subprocess.call([*check, lock]) for lock in locks or _tracked()), default=0)


def _tracked() -> list[str]:
    listed = subprocess.check_output(["git", "ls-files", "-z", f":(glob)**/{LOCK_NAME}"])
    return [os.fsdecode(path) for path in listed.split(b"\0") if path]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
