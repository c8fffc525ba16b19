"""What `run`, `sync` and `doctor` say of the card that a stand-in nvidia-smi reports."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from envpin.environments.cards import undriven
from envpin.knowledge.cuda import capability_of, cuda_builds

A100, T4 = "NVIDIA A100-SXM4-40GB, 8.0", "Tesla T4, 7.5"
needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")


@pytest.fixture
def nvidia_smi(monkeypatch):
    def install(script):
        Path("tools").mkdir(exist_ok=True)
        Path("tools/nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        Path("tools/nvidia-smi").chmod(0o755)

    monkeypatch.setenv("PATH", f"{Path('tools').absolute()}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return install


def builds(pins, platform="linux-x86_64", gpu=False):
    return cuda_builds(dict(pin.split("==") for pin in pins.split()), platform, gpu=gpu)


@pytest.mark.parametrize(
    ("pins", "gpu", "drives", "fails"),
    [
        ("tensorflow==2.1.1", True, "Tesla V100-PCIE-16GB", "NVIDIA A100 80GB PCIe"),
        ("tensorflow-gpu==1.15.5", False, "Quadro RTX 6000", "NVIDIA GeForce RTX 3090"),
        ("tensorflow==2.10.1", True, "NVIDIA RTX 6000 Ada Generation", "NVIDIA H100 PCIe"),
        ("torch==1.8.1", False, "Tesla K80", "NVIDIA RTX A6000"),
        ("torch==1.7.1+cu110", False, "NVIDIA A10G", "NVIDIA H200"),
        ("torch==2.1.0 nvidia-cuda-runtime-cu12==12.1.105", False, "NVIDIA L4", "RTX 5090"),
        ("torch==2.1.0+cu121", False, "NVIDIA GH200 480GB", "Tesla K80"),
        ("torch==2.8.0+cu128", False, "Tesla V100-SXM2-32GB", "GeForce GTX 1080 Ti"),
        ("torch==2.11.0 nvidia-cuda-runtime==13.0.96", False, "RTX 5090", "TITAN V"),
        ("jaxlib==0.1.57+cuda101", False, "Tesla T4", "NVIDIA A30"),
        ("cupy-cuda102==9.0", False, "Tesla P40", "NVIDIA A40"),
    ],
)
def test_the_range_of_a_build(pins, gpu, drives, fails):
    (build,) = builds(pins, gpu=gpu)
    assert capability_of(fails) and not build.drives(capability_of(fails))
    assert build.drives(capability_of(drives))


def test_a_build_that_uses_no_nvidia_card_has_no_range():
    for pins in ("tensorflow==2.1.1", "torch==1.7.1+cpu", "torch==1.7.1+rocm3.8", "a==1+cuda"):
        assert not builds(pins)
    assert not builds("torch==1.8.1", "windows-x86_64")
    assert not builds("tensorflow==2.1.1", "macos-x86_64", gpu=True)


@needs_sh
@pytest.mark.parametrize(
    ("script", "visible", "warnings"),
    [
        (f"echo '{T4}'", None, 0),
        (f"printf '{T4}\n{A100}\n{A100}\n'", None, 1),
        (f"printf '{T4}\n{A100}\n'", "0", 0),
        (f"printf '{T4}\n{A100}\n'", "1", 1),
        (f"echo '{A100}'", "-1", 0),
        (f"echo '{A100}'", "", 0),
        ("echo 'A card of the future, 14.0'", None, 1),
        ("case $1 in *compute_cap*) exit 2;; esac; echo A100-PCIE-40GB", None, 1),
        ("echo 'A nameless card, [N/A]'", None, 0),
        ("echo 'NVIDIA-SMI has failed'; exit 9", None, 0),
    ],
)
def test_only_cards_that_programs_see_count(nvidia_smi, monkeypatch, script, visible, warnings):
    nvidia_smi(script)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert len(list(undriven(builds("torch==1.7.1+cu101")))) == warnings


@needs_sh
def test_run_sync_and_doctor_warn_of_the_card(stack, envpin, nvidia_smi):
    stack.lock(stack.wheel("torch", "1.7.1+cu101"))
    nvidia_smi(f"echo '{A100}'")
    command = [sys.executable, "-m", "envpin", "run", "lock", "--", "python", "-c", "print(1)"]
    for _ in ("new", "cached"):
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert done.stdout == "1\n" and "A100-SXM4-40GB has 8.0" in done.stderr
    assert "A100" in envpin("sync", "lock", "--venv", "env").stderr
    (finding,) = json.loads(envpin("doctor", "env", "--json", status=1).stdout)["findings"]
    assert (finding["code"], finding["packages"]) == ("unsupported-gpu", ["torch"])
    nvidia_smi(f"echo '{T4}'")
    envpin("doctor", "env")


@needs_sh
def test_the_driver_is_not_asked_for_a_lock_with_no_cuda_build(stack, envpin, nvidia_smi):
    stack.lock(stack.wheel("a"))
    nvidia_smi(f"touch {Path('asked').absolute()}")
    envpin("sync", "lock", "--venv", "env")
    assert not Path("asked").exists()
