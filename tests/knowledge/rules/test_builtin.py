from datetime import date
from functools import reduce
from operator import or_

import pytest

from envpin.knowledge.rules.loading import builtin_files, load_rules
from envpin.knowledge.rules.schema import read_checked
from envpin.model.rule import Subject
from envpin.model.system import System
from envpin.model.target import Target

RULES = load_rules()


def effects(pin, python="3.8", platform="linux-x86_64", gpu=False, **more):
    return RULES.effects(Subject(*pin.split("=="), Target.parse(python, platform, gpu), **more))


def system(pin, **options):
    return reduce(or_, (effect.system for effect in effects(pin, **options)), System())


def test_every_rule_meets_the_schema_and_gives_its_evidence():
    tables = [table for path in builtin_files() for table in read_checked(path)]
    assert len({table["id"] for table in tables}) == len(tables) >= 50
    for table in tables:
        assert table["source"].startswith(("https://", "reproduced: ", "read: ")), table["id"]
        assert table["reason"].endswith("."), table["id"]


@pytest.mark.parametrize(
    ("pin", "cap"),
    [
        ("tf-agents==0.3.0", "tensorflow-probability==0.8.*"),
        ("tf-agents==0.9.0", "tensorflow==2.6.*"),
        ("tf-agents==0.10.0", "tensorflow==2.6.*"),
        ("tf-agents==0.16.0", "tensorflow-macos==2.12.*"),
        ("tensorflow-probability==0.7.0", "tensorflow>=1.14,<2"),
        ("tensorflow-probability==0.19.0", "tensorflow>=2.11,<2.13"),
        ("tensorflow-addons==0.11.2", "tensorflow>=2.2,<2.4"),
        ("tensorflow-addons==0.23.0", "tensorflow>=2.13,<2.16"),
        ("tensorflow-gpu==1.15.0", "protobuf<3.21"),
        ("jax==0.4.20", "jaxlib<=0.4.20"),
        ("torchvision==0.14.1+cu117", "torch==1.13.*"),
        ("torchvision==0.18.0", "torch==2.3.*"),
        ("gensim==4.3.2", "scipy<1.13"),
    ],
)
def test_lockstep_tables(pin, cap):
    assert cap in [text for effect in effects(pin) for text in effect.cap]


def test_the_numpy_abi_rule_is_general_and_spares_what_it_cannot_help():
    old = {"released": date(2023, 1, 1), "dependencies": frozenset({"numpy"}), "compiled": True}
    assert [effect.cap for effect in effects("unheard-of==1.0", **old)] == [("numpy<2",)]
    assert not effects("unheard-of==1.0", **old | {"compiled": False})
    assert not effects("unheard-of==1.0", **old | {"released": date(2024, 7, 1)})
    assert not effects("unheard-of==1.0", python="3.13", **old)


def test_system_libraries_follow_the_build_and_the_platform():
    assert "libgl1" in system("opencv-contrib-python==4.6.0.66").apt
    assert system("opencv-python-headless==4.6.0.66") == System()
    assert system("opencv-python==4.6.0.66", platform="macos-arm64") == System()


def test_cuda_is_only_for_a_gpu_build_under_gpu():
    assert system("tensorflow==2.1.1", gpu=True).cuda == ("cudatoolkit=10.1", "cudnn=7.6")
    assert system("tensorflow-gpu==1.15.5", gpu=True).cuda == ("cudatoolkit=10.0", "cudnn=7.6")
    assert system("tensorflow==2.1.1") == system("tensorflow-cpu==2.1.1", gpu=True) == System()


@pytest.mark.parametrize(
    ("pin", "platform"),
    [
        ("tensorflow-gpu==1.4.0", "linux-x86_64"),
        ("tensorflow==2.12.0", "windows-x86_64"),
        ("tensorflow==2.12.0", "linux-x86_64"),
        ("tensorflow==2.16.1", "linux-x86_64"),
        ("torch==2.10.0", "linux-aarch64"),
        ("jax==0.4.30", "macos-arm64"),
    ],
)
def test_a_gpu_that_cannot_be_served_is_a_warning(pin, platform):
    assert any(effect.warning for effect in effects(pin, platform=platform, gpu=True))


def test_a_build_that_cannot_load_without_cuda_warns_unless_a_gpu_is_asked_for():
    def warnings(**options):
        return [effect.warning for effect in effects("tensorflow-gpu==1.1.0", **options)]

    assert any("--with tensorflow==1.1.0" in warning for warning in warnings())
    assert not any("--with" in warning for warning in warnings(gpu=True))


def test_xla_gets_ptxas_where_the_cuda_toolkit_lacks_it():
    def added(pin):
        return [text for effect in effects(pin, gpu=True) for text in effect.add]

    assert "nvidia-cuda-nvcc-cu11==11.8.89" in added("tensorflow==2.11.0")
    assert "nvidia-cuda-nvcc-cu11==11.8.89" not in added("tensorflow==2.10.1")


def test_an_extension_that_refuses_a_cuda_torch_warns_until_the_release_that_does_not():
    assert any(effect.warning for effect in effects("torch-scatter==2.0.5", from_source=True))
    assert not any(effect.warning for effect in effects("torch-scatter==2.0.6", from_source=True))
