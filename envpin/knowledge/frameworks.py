"""What code and prose give away about the frameworks that projects are built on."""

from __future__ import annotations

from datetime import date
from typing import NamedTuple

# Their names are no ordinary words and their versions matter most, so prose is read for them.
FRAMEWORKS = (
    *("tensorflow", "torch", "keras", "theano", "chainer", "mxnet", "jax", "flax"),
    *("torchvision", "torchtext", "gym"),
)
BUILD_SUFFIXES = ("-gpu", "-cpu")  # the same project, built for another device
# A framework that runs on another, which it does not declare. The first is its default.
BACKENDS = {"keras": ("tensorflow", "theano", "cntk", "plaidml", "jax")}
# An import below such a prefix loads another distribution's module, with the other prefix.
REDIRECTS = {
    "flask.ext.": "flask_",
    "IPython.html.": "notebook.",
    "IPython.nbconvert.": "nbconvert.",
    "IPython.nbformat.": "nbformat.",
    "IPython.parallel.": "ipyparallel.",
}
_SCIPY_IMAGES = "bytescale fromimage imfilter imread imresize imrotate imsave imshow toimage"
# Functions that need a module which their distribution does not declare.
COMPANIONS = {
    **{f"scipy.misc.{name}": "PIL" for name in _SCIPY_IMAGES.split()},
    "scipy.ndimage.imread": "PIL",
    "keras.preprocessing.image.load_img": "PIL",
    "tensorflow.keras.preprocessing.image.load_img": "PIL",
    "keras.models.load_model": "h5py",
    "pandas.HDFStore": "tables",
    "pandas.read_hdf": "tables",
}
# They compile against MPI, CUDA, MuJoCo and the like: one stray script must not fail the install.
NEED_MORE_THAN_PIP = frozenset(
    {"mujoco-py", "mpi4py", "pycuda", "pyopencl", "pyaudio", "pygraphviz", "mysqlclient", "basemap"}
)
KERNEL = "ipykernel"  # what runs a notebook
# The files of the first are imported under the second name.
MOVED_PACKAGES = {f"tensorflow_core.{part}": f"tensorflow.{part}" for part in ("contrib", "python")}


class Rewrite(NamedTuple):
    """A release that removed much-used names, in a way that its files do not show."""

    project: str
    title: str
    version: str
    released: date
    aliases: tuple[str, ...]  # what code calls its module
    removed: frozenset[str]
    shim: str  # code that imports this module runs on both sides


REWRITES = (
    Rewrite(
        "tensorflow",
        "TensorFlow",
        "2",
        date(2019, 9, 30),
        ("tf", "tensorflow"),
        frozenset({"contrib", "placeholder", "Session", "variable_scope"}),
        "tensorflow.compat",
    ),
    Rewrite(
        "numpy",
        "NumPy",
        "1.24",
        date(2022, 12, 18),
        ("np", "numpy"),
        frozenset({"float", "int", "object", "str", "complex"}),
        "",
    ),
)

# Nightlies whose stable project is not simply the name without `nightly`.
STABLE_NAMES = {
    "tb": "tensorboard",
    "tf": "tensorflow",
    "tf-2-0-preview": "tensorflow",
    "tf-cpu": "tensorflow-cpu",
    "tf-estimator": "tensorflow-estimator",
    "tf-gpu": "tensorflow-gpu",
    "tf-gpu-2-0-preview": "tensorflow-gpu",
    "tf-hub": "tensorflow-hub",
    "tf-intel": "tensorflow-intel",
    "tf-macos": "tensorflow-macos",
    "tf-models": "tf-models-official",
    "tfa": "tensorflow-addons",
    "tfds": "tensorflow-datasets",
    "tfp": "tensorflow-probability",
}


def plain_build(name: str) -> str:
    """Return the project's name without its device, as `tensorflow` for `tensorflow-gpu`."""
    return name.rpartition("-")[0] if name.endswith(BUILD_SUFFIXES) else name
