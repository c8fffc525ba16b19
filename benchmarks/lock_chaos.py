"""Locks through kills, a full disk, a corrupted cache and concurrent runs, on a loopback index.

    python benchmarks/lock_chaos.py [--kills 200]

Linux only. The full disk is a small tmpfs, and mounting one needs root.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing.commands import generated_index
from timing.measure import BIN

RANDOM = random.Random(0)
VARIANTS = ("p1==1", "p1==2")  # each run replaces one lock with the other


class Trial:
    def __init__(self, folder, url):
        self.folder, self.lock, self.cache = folder, folder / "lock", folder / "cache"
        self.shared = ["--index-url", url, "--cache-dir", self.cache]
        (folder / "requirements.in").write_text("p0")
        self.healthy = []
        for variant in (0, 1):
            shutil.rmtree(self.cache, ignore_errors=True)
            started = time.perf_counter()
            assert self.start(variant).wait() == 0
            self.seconds = time.perf_counter() - started
            self.healthy.append(self.files())

    def start(self, variant):
        command = [BIN / "envpin", "lock", "requirements.in", "--python", "3.10", "--out", "lock"]
        command += ["--base-image", f"example/{variant}", "--with", VARIANTS[variant], "--reset"]
        return subprocess.Popen(
            [*command, "-q", *self.shared], cwd=self.folder, stderr=subprocess.PIPE, text=True
        )

    def files(self):
        return {path.name: path.read_bytes() for path in self.lock.glob("[!.]*")}

    def is_mixed(self):
        """Each file must be whole, and `check` must fail exactly when they disagree."""
        files = self.files()
        for name, content in files.items():
            assert any(content == each.get(name) for each in self.healthy), f"{name} is torn"
        command = [BIN / "envpin", "check", "lock", "--offline", *self.shared]
        check = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert check.returncode == (files not in self.healthy), check.stderr
        return bool(check.returncode)

    def recover(self, variant):
        run = self.start(variant)
        assert run.wait() == 0, run.stderr.read()
        assert self.files() == self.healthy[variant]
        assert sorted(os.listdir(self.lock)) == sorted(self.healthy[variant])


def kills(trial, count):
    killed = mixed = number = 0
    while killed < count:
        number += 1
        variant = (number + 1) % 2
        shutil.rmtree(trial.cache)
        run = trial.start(variant)
        if RANDOM.random() < 0.5:
            time.sleep(RANDOM.uniform(0, trial.seconds))
        else:  # writing takes a millisecond, which chance alone would miss
            while run.poll() is None and len(os.listdir(trial.lock)) == len(trial.healthy[0]):
                pass
            time.sleep(RANDOM.uniform(0, 0.002))
        run.kill()
        killed += run.wait() < 0
        mixed += trial.is_mixed()
        trial.recover(variant)
    return f"{killed} kills left no torn file, and {mixed} mixed sets that `check` reported"


def full_disk(trial):
    failed = 0
    for room in range(0, 400, 20):
        trial.recover(0)
        shutil.rmtree(trial.cache)
        ballast = trial.folder / "ballast"
        ballast.write_bytes(bytes(max(0, shutil.disk_usage(trial.folder).free - room * 1024)))
        run = trial.start(1)
        if run.wait():
            failed += 1
            assert (run.returncode, trial.files()) == (3, trial.healthy[0])
            assert "No space left on device" in run.stderr.read()
        assert not trial.is_mixed()
        ballast.unlink()
        trial.recover(1)
    assert failed
    return f"a full disk stopped {failed} of 20 runs with status 3, and the old lock stood"


def corrupted_cache(trial):
    for number in range(10):
        for path in (path for path in trial.cache.rglob("*") if path.is_file()):
            content = path.read_bytes()
            at = RANDOM.randrange(len(content) or 1)
            flipped = content[:at] + RANDOM.randbytes(1) + content[at + 1 :]
            path.write_bytes(RANDOM.choice([content, content[:at], flipped, b""]))
        trial.recover(number % 2)
    return "10 corrupted caches gave the healthy lock"


def concurrent_runs(trial):
    for _ in range(5):
        shutil.rmtree(trial.cache)
        runs = [trial.start(number % 2) for number in range(8)]
        assert [run.wait() for run in runs] == [0] * 8
        assert not trial.is_mixed()
        trial.recover(0)
    return "5 rounds of 8 concurrent runs each left one whole lock"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200)
    count, index = parser.parse_args().kills, generated_index(20)
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(Path(scratch), index.url)
        print(kills(trial, count), flush=True)
        print(corrupted_cache(trial), flush=True)
        print(concurrent_runs(trial), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", scratch]).returncode:
            sys.exit("the full disk was not tried")
        try:
            print(full_disk(Trial(Path(scratch), index.url)))
        finally:
            subprocess.run(["umount", scratch], check=True)
