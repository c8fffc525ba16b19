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
MAKERS_SITES = _PYTORCH, _JAX = (
    "https://download.pytorch.org/whl",
    "https://storage.googleapis.com/jax-releases/jax_cuda_releases.html",
)


def page_of_builds(name: str, label: str) -> str:
    """Return the page on which a framework's maker lists builds such as `+cu110`, if any."""
    if name in ("torch", "torchvision", "torchaudio"):
        is_old = re.fullmatch(r"cu(\d\d|10\d|11[0-7])", label)
        return f"{_PYTORCH}/torch_stable.html" if is_old else f"{_PYTORCH}/{label}/{name}/"
    return _JAX if name == "jaxlib" else ""


def is_pytorch_index(url: str) -> bool:
    return bool(re.fullmatch(f"{_SITE}|{_MIRROR}", url))


def is_pytorch_package(name: str) -> bool:
    return bool(re.fullmatch(_OWN, name))
