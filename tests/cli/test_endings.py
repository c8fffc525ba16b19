"""How the process ends when it is interrupted, or cannot write its answer."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from envpin.model.platforms import host_platform
from tests.environments.stack import PYTHON

ENVPIN = [sys.executable, "-m", "envpin"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    "words",
    ["sync lock --venv env", "download lock saved", "check lock", "lock lock --refresh"],
)
def test_ctrl_c_does_not_wait_for_a_server(words, index, lock):
    index.wheel("a", "1")
    lock("a", "--platform", host_platform(), python=PYTHON)
    asked, released = threading.Event(), threading.Event()
    index.fault = lambda handler: asked.set() or released.wait()
    child = subprocess.Popen(
        [*ENVPIN, *words.split(), "--cache-dir", "empty"],
        env={**os.environ, "ENVPIN_TIMEOUT": "600"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        assert asked.wait(60)
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == 130
    finally:
        released.set()
        child.kill()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full disk")
@pytest.mark.parametrize("source", ["requirements.in", "missing.txt"])
def test_json_to_a_full_disk_is_a_fault_of_the_surroundings(source, index, lock):
    index.wheel("a", "1")
    lock("a")
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*ENVPIN, "lock", source, "--json"], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 3 and b"Traceback" not in done.stderr
