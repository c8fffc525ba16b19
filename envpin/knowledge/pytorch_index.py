"""PyTorch's own index. It also holds a few old copies of others' packages, such as NumPy.

Its upload times are when a file was last copied, not when it was released.
Source: s3_management/manage_v2.py in github.com/pytorch/test-infra.
"""

import re

_SITE = r"https?://download\.pytorch\.org/.*"
_MIRROR = r".*/(whl|pytorch-wheels)/(nightly/|test/)?(cpu|xpu|cu\d+|rocm[\d.]+)/*"
_OWN = (
    r"torch(vision|audio|text|data|rec|ao|codec|tune|arrow|csprng|serve|comms|titan)?"
    r"|torch-(tensorrt|xla|no-python)|(pytorch-)?triton(-rocm|-xpu)?"
    r"|xformers|executorch|fbgemm-gpu(-genai)?"
)


def is_pytorch_index(url: str) -> bool:
    return bool(re.fullmatch(f"{_SITE}|{_MIRROR}", url))


def is_pytorch_package(name: str) -> bool:
    return bool(re.fullmatch(_OWN, name))
