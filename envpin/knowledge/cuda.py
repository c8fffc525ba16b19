"""Which CUDA a package was built for, and which cards each CUDA build can drive.

Sources: the architectures of PyTorch's binaries, in github.com/moi90/pytorch_compute_capabilities
and pytorch/pytorch#172352; pytorch.org/get-started/previous-versions; TensorFlow's tested builds.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

_T = TypeVar("_T")
Numbers = tuple[int, ...]

# From each CUDA on: the oldest compute capability that frameworks build for, and the newest
# generation. A kernel also runs on the later cards of its generation, such as 8.0's on 8.9.
_CARDS: dict[Numbers, tuple[Numbers, int]] = {
    (0,): ((3, 5), 6),
    (9,): ((3, 5), 7),
    (11,): ((3, 5), 8),
    (11, 8): ((3, 5), 9),
    (12,): ((5, 0), 9),
    (12, 8): ((5, 0), 12),
    (13,): ((7, 5), 12),
}
# From each release on, the oldest card of PyTorch's builds for CUDA 12.8 and later.
_TORCH_OLDEST: dict[Numbers, Numbers] = {(0,): (7, 5), (2, 8): (7, 0), (2, 11): (7, 5)}
# From each release on, the CUDA inside PyPI's Linux wheel. From 1.13 it is a dependency.
_TORCH_CUDA: dict[Numbers, Numbers] = {
    (0,): (9, 0),
    (1, 2): (10, 0),
    (1, 3): (10, 1),
    (1, 5): (10, 2),
    (1, 13): (),
}
# The same for TensorFlow, which holds none. From 2.15 an extra brings it.
_TENSORFLOW_CUDA: dict[Numbers, Numbers] = {
    (0,): (8, 0),
    (1, 5): (9, 0),
    (1, 13): (10, 0),
    (2, 1): (10, 1),
    (2, 4): (11, 0),
    (2, 5): (11, 2),
    (2, 12): (11, 8),
    (2, 15): (),
}
# Each compute capability, its best-known cards, and what nvidia-smi calls those that have it.
_GENERATIONS: dict[Numbers, tuple[str, str]] = {
    (3, 5): ("K40", r"K[248]0\w?"),
    (5, 0): ("GTX 900", r"M[46]0|GTX (9\d0|750)"),
    (6, 0): ("P100", r"P100"),
    (6, 1): ("GTX 10", r"P40?|GTX 10\d0|TITAN Xp"),
    (7, 0): ("V100", r"V100S?|TITAN V"),
    (7, 5): ("T4, RTX 20", r"T4|GTX 16\d0|RTX 20[678]0|TITAN RTX|Quadro RTX"),
    (8, 0): ("A100", r"A[18]00|A30"),
    (8, 6): ("RTX 30", r"A10G?|A16|A40|RTX A\d+|RTX 30[5-9]0"),
    (8, 9): ("A100, RTX 40", r"L4|L40S?|RTX 40[5-9]0|Ada"),
    (9, 0): ("H100", r"G?H[128]00|H20"),
    (10, 0): ("B200", r"G?B[123]00"),
    (12, 0): ("B200, RTX 50", r"RTX 50[5-9]0|Blackwell"),
}
_LABEL = re.compile(r"(?:^|[\d.])(cpu|xpu|rocm[\d.]*\d|cu(?:da)?\d+)")
_OTHER_MAKERS = ("rocm", "xpu")
_RUNTIMES = ("nvidia-cuda-runtime", *(f"nvidia-cuda-runtime-cu{major}" for major in (11, 12, 13)))


class CudaBuild(NamedTuple):
    """An installed or locked package that runs on NVIDIA's cards."""

    name: str
    version: str
    cuda: Numbers

    @property
    def cards(self) -> tuple[Numbers, int]:
        """Return the oldest compute capability that it drives, and the newest generation."""
        oldest, newest = _from(_CARDS, self.cuda)
        if self.name == "torch" and self.cuda >= (12, 8):
            oldest = max(oldest, _from(_TORCH_OLDEST, numbers(self.version)))
        return oldest, newest

    def drives(self, capability: Numbers) -> bool:
        oldest, newest = self.cards
        return oldest <= capability and capability[0] <= newest

    def __str__(self) -> str:
        oldest, newest = self.cards
        first, last = _GENERATIONS[oldest][0], _from(_GENERATIONS, (newest, 99))[0]
        return (
            f"{self.name} {self.version} is built for CUDA {dotted(self.cuda)}, which drives cards"
            f" of compute capability {dotted(oldest)} ({first}) to {newest}.x ({last})"
        )


def cuda_builds(versions: Mapping[str, str], platform: str, *, gpu: bool) -> list[CudaBuild]:
    """Return one package for each CUDA in an environment. `gpu`: TensorFlow finds its libraries."""
    runtime = max((numbers(versions[n]) for n in _RUNTIMES if n in versions), default=())
    found: dict[Numbers, CudaBuild] = {}
    for name in sorted(versions, key=lambda name: (name != "torch", name)):
        version = versions[name]
        if label := device_label(version) or _label_in_name(name):
            cuda = cuda_of(label)
        elif name == "tensorflow-gpu" or (name == "tensorflow" and gpu):
            has_build = platform in ("linux-x86_64", "windows-x86_64")
            cuda = (_from(_TENSORFLOW_CUDA, numbers(version)) or runtime) if has_build else ()
        elif name == "torch":
            cuda = unlabelled_cuda(name, version, platform) or runtime
        else:
            cuda = runtime if name == "jaxlib" and gpu else ()
        if cuda:
            found.setdefault(cuda, CudaBuild(name, version, cuda))
    return list(found.values())


def unlabelled_cuda(name: str, version: str, platform: str) -> Numbers:
    """Return the CUDA that is inside a wheel whose version does not name one."""
    has_cuda = name == "torch" and platform == "linux-x86_64"
    return _from(_TORCH_CUDA, numbers(version)) if has_cuda else ()


def device_label(version: str) -> str:
    """Return the device that a local version names, as `cu110` for `2.0.5+pt17cu110`."""
    found = _LABEL.search(version.partition("+")[2])
    return found[1] if found else ""


def other_maker(label: str) -> str:
    """Return `rocm` or `xpu` if the label is that of AMD's or Intel's build."""
    return next((maker for maker in _OTHER_MAKERS if label.startswith(maker)), "")


def maker_of_index(url: str) -> str:
    """Return the same for an address such as that of `whl/rocm5.2`."""
    found = re.search(r"[/\\](rocm|xpu)(-rel-)?[\d.]*(/simple|/torch\w*(\.html)?)?/*$", url)
    return found[1] if found else ""


def cuda_of(label: str) -> Numbers:
    """Return the CUDA of a label: 9.2 for `cu92`, 11.0 for `cu110`, and 11.8 for `cuda11`."""
    if not (found := re.fullmatch(r"cu(?:da)?(1\d|\d)(\d?)x?", label)):
        return ()
    # A label that names only a series was built with a late release of it.
    return int(found[1]), int(found[2] or 8)


def capability_of(card: str) -> Numbers:
    """Return the compute capability of a card with this name, if it is a known one."""
    named = (at for at, (_, names) in _GENERATIONS.items() if re.search(rf"\b({names})\b", card))
    return max(named, default=())


def numbers(version: str) -> Numbers:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def dotted(version: Numbers) -> str:
    return ".".join(map(str, version))


def _label_in_name(name: str) -> str:
    found = re.fullmatch(r"(?:cupy|mxnet|dgl)-(cu(?:da)?\d+x?)(?:mkl)?", name)
    return found[1] if found else ""


def _from(table: Mapping[Numbers, _T], key: Numbers) -> _T:
    return table[max((start for start in table if start <= key), default=min(table))]
