"""Whole stacks through the real tools. Each test takes minutes and gigabytes."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.live

TOOLS = {"venv": [sys.executable], "conda": ["micromamba"], "docker": ["buildah", "podman"]}
CUDA_SMOKE = """
import ctypes
for name in ("cublas", "cufft", "curand", "cusolver", "cusparse"):
    ctypes.CDLL("lib%s.so.10" % name)
for name in ("libcudart.so.10.1", "libcupti.so.10.1", "libcudnn.so.7"):
    ctypes.CDLL(name)
import tensorflow as tf
assert tf.__version__.startswith("2.1.") and tf.test.is_built_with_cuda()
"""
OPENCV_SMOKE = """
import albumentations, importlib.metadata, numpy
image = albumentations.Resize(4, 4)(image=numpy.zeros((8, 8, 3), "uint8"))["image"]
assert image.shape == (4, 4, 3)
assert len([d for d in importlib.metadata.distributions() if "opencv" in d.name]) == 1
"""


@pytest.fixture
def verify(envpin):
    def run(via, smoke):
        if not any(map(shutil.which, TOOLS[via])):
            pytest.skip(f"needs {' or '.join(TOOLS[via])}")
        Path("smoke.py").write_text(smoke)
        envpin("verify", "lock", "--via", via, "--smoke", "smoke.py")

    return run


@pytest.mark.parametrize("via", TOOLS)
def test_the_loader_finds_the_cuda_that_tensorflow_names(envpin, verify, via):
    envpin("lock", "keras-rl2", "--gpu", "--out", "lock")
    verify(via, CUDA_SMOKE)


@pytest.mark.parametrize("via", TOOLS)
def test_the_pasted_hint_mends_a_transitive_collision(lock, verify, via):
    stack = "albumentations==1.3.0\nopencv-python==4.6.0.66\n"
    (flags,) = re.findall(r"--without [\w-]+", json.dumps(lock(stack)["findings"]))
    assert flags == "--without opencv-python-headless"
    lock(stack, *flags.split(), "--strict")
    verify(via, OPENCV_SMOKE)
