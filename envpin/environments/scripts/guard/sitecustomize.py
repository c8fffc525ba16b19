"""Notices a Python that is not the lock's, as it starts. Runs on Python 2.7 and later.

Under a test, that Python is recorded and stopped. Under `envpin run`, it is only named.
"""
# mypy: allow-untyped-defs, allow-untyped-calls

import json
import os
import sys


def program():
    """Return the name of the script that this Python was started for, or else its own path."""
    words = getattr(sys, "argv", None)
    if not words and os.path.exists("/proc/self/cmdline"):  # before 3.8, argv is set later
        with open("/proc/self/cmdline") as file:
            words = file.read().split("\0")[1:]
    script = words[0] if words else ""
    is_tool = os.path.isfile(script) and os.path.splitext(script)[1] != ".py"
    return os.path.basename(script).replace(".exe", "") if is_tool else sys.executable


def check():
    prefix, witness = os.environ.get("ENVPIN_PREFIX"), os.environ.get("ENVPIN_WITNESS")
    if not prefix or os.path.realpath(prefix) == os.path.realpath(sys.prefix):
        return
    name = program()
    sys.stderr.write("warning: " + name + " is not from the lock, and runs on " + sys.prefix + "\n")
    if witness:
        with open(os.path.join(witness, "host"), "a") as file:
            file.write(json.dumps(name) + "\n")
        sys.stderr.flush()
        os._exit(127)


def step_aside():
    """Import the sitecustomize that this one hides, if there is one."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


check()
step_aside()
