"""How conda's package names differ from distribution names."""

import re

from envpin.model.names import normalise
from envpin.model.words import word_set

_NATIVE = word_set("""
    abseil-cpp alsa-lib aom arrow-cpp atk attr autoconf automake bash bazel binutils blas-devel
    blosc boost boost-cpp brotli-bin brunsli c-ares c-blosc2 c-compiler cairo cfitsio charls clang
    clangdev compilers cub cudatoolkit-dev cudatoolkit-static cupti curl cxx-compiler cyrus-sasl
    dav1d dbus double-conversion eccodes eigen espeak expat ffmpeg fftw fmt font-util fontconfig
    fortran-compiler freeglut freetype freexl fribidi gcc gdb gdk-pixbuf geos geotiff gettext gflags
    gfortran ghostscript giflib git git-lfs gl2ps glew glib glib-tools glog glpk gmp gnutls go
    graphite2 graphviz grpc-cpp gsl gst-plugins-base gstreamer gtk2 gtk3 gts gxx harfbuzz hdf4 hdf5
    htop icu imagemagick ipopt jasper jbig jpeg json-c jsoncpp jxrlib kealib keyutils krb5 lame
    lcms2 lerc llvm lmdb-cpp lz4-c lzo m4 magma make mesa mesalib metis mkl-devel mkl-dnn
    mkl-include mpc mpfr mpg123 mpi mpich mpich2 mysql mysql-common mysql-libs nccl nettle
    ninja-base nodejs nspr nss nvcc ocl-icd openblas openblas-devel openh264 openjdk openjpeg
    openmpi openslide orc osmesa p11-kit pandoc pango patch patchelf pcre pcre2 perl pixman
    pkg-config poppler poppler-data portaudio postgresql proj proj4 pthread-stubs pulseaudio
    pytorch-cuda pytorch-mutex qhull qt qt-main qt-webengine qtwebkit re2 reproc reproc-cpp rhash
    ripgrep rsync rust screen sdl sdl2 sed snappy sox suitesparse svt-av1 swig tbb tbb-devel
    tesseract tiledb tmux tzcode unixodbc unzip utf8proc vim wget x264 x265 xerces-c yaml yaml-cpp
    zbar zeromq zfp zlib-ng zstd
""")
_NATIVE_PATTERN = re.compile(
    r"lib|xorg-|xcb-|r-|fonts?-|aws-(c|sdk|checksums|crt)-?"
    r"|.*-(linux|osx|win)-(64|aarch64|arm64)$|.*-cos[67]-"
)
_PYTHON_AFTER_ALL = word_set("""
    librosa libcst libtmux libsass libpysal liblinear libsvm libarchive-c libconf
    cuda-python
""")

RENAMED = {
    **dict.fromkeys(("opencv", "py-opencv", "opencv3"), "opencv-python"),
    **dict.fromkeys(("pytorch", "pytorch-cpu", "pytorch-gpu", "pytorch-base"), "torch"),
    **dict.fromkeys(("tensorflow-base", "tensorflow-mkl", "tensorflow-eigen"), "tensorflow"),
    **dict.fromkeys(("keras-gpu", "keras-base"), "keras"),
    **dict.fromkeys(("py-xgboost", "py-xgboost-cpu", "py-xgboost-gpu"), "xgboost"),
    **dict.fromkeys(("faiss", "faiss-cpu"), "faiss-cpu"),
    "brotli-python": "brotli",
    "dask-core": "dask",
    "docker-py": "docker",
    "geopandas-base": "geopandas",
    "ignite": "pytorch-ignite",
    "matplotlib-base": "matplotlib",
    "msgpack-python": "msgpack",
    "nbconvert-core": "nbconvert",
    "numpy-base": "numpy",
    "pybox2d": "box2d",
    "pyg": "torch-geometric",
    "pyqt": "pyqt5",
    "pyqt-impl": "pyqt5",
    "pytables": "tables",
    "python-blosc": "blosc",
    "python-duckdb": "duckdb",
    "python-fastjsonschema": "fastjsonschema",
    "python-flatbuffers": "flatbuffers",
    "python-graphviz": "graphviz",
    "python-kaleido": "kaleido",
    "python-kubernetes": "kubernetes",
    "python-libarchive-c": "libarchive-c",
    "python-lmdb": "lmdb",
    "python-tzdata": "tzdata",
    "python-xxhash": "xxhash",
    "pytorch-cluster": "torch-cluster",
    "pytorch-geometric": "torch-geometric",
    "pytorch-scatter": "torch-scatter",
    "pytorch-sparse": "torch-sparse",
    "pytorch-spline-conv": "torch-spline-conv",
    "redis-py": "redis",
    "seaborn-base": "seaborn",
    "tensorflow-gpu-base": "tensorflow-gpu",
    "torchvision-cpu": "torchvision",
}
# Of several conda names for one distribution, the first is conda-forge's.
_ON_CONDA_FORGE = {name: conda for conda, name in reversed(RENAMED.items())}
# Modules whose makers put no package on the index, and the spec that has each.
ONLY_ON_CONDA_FORGE = {
    "OCC": "pythonocc-core",
    "PyQt4": "pyqt <5",
    "ROOT": "root",
    "caffe": "caffe",
    "dolfin": "fenics-dolfin",
    "graph_tool": "graph-tool",
    "lldb": "lldb",
    "qgis": "qgis",
}
# PyGObject makes these modules from the typelibs that come with each library.
TYPELIB_PACKAGE = ("pygobject", "gi.repository.")
TYPELIBS = {
    **dict.fromkeys(("Gtk", "Gdk", "GdkX11", "Atk"), "gtk3"),
    **dict.fromkeys(("Pango", "PangoCairo"), "pango"),
    **dict.fromkeys(("GstAudio", "GstPbutils", "GstVideo"), "gst-plugins-base"),
    "GdkPixbuf": "gdk-pixbuf",
    "Gst": "gstreamer",
    "GtkSource": "gtksourceview4",
    "Poppler": "poppler",
    "Rsvg": "librsvg",
}
# The Pythons that were given a build, for those that get no more.
PYTHONS_OF_ABANDONED = {"PyQt4": "<3.7", "caffe": "<3.9"}
# These are copied into pip's files too, where they can mean nothing else.
MISTAKEN_FOR_PIPS = word_set("""
    pytorch pytorch-cpu pytorch-gpu msgpack-python pytables tensorflow-base numpy-base
    matplotlib-base
""")
# conda's version is the library's; the distribution's adds a build number or a patch.
LOOSER_VERSIONS = frozenset({"opencv-python", "pyqt5"})
# conda's own plumbing: what its Python is built from, and what only its own builds link to.
_PLUMBING = word_set("""
    pip sip anaconda backports blas bzip2 ca-certificates console-shortcut cpuonly get-terminal-size
    icc-rt intel-openmp libblas libcblas liblapack liblapacke libedit libexpat libffi libgcc
    libgcc-ng libgfortran libgfortran-ng libgfortran4 libgfortran5 libgomp liblzma libnsl
    libopenblas libsqlite libstdcxx libstdcxx-ng libuuid libxcrypt libzlib libcxx libcxxabi
    llvm-openmp mkl mutex ncurses nomkl openssl powershell-shortcut pybind11-abi python-abi
    python-app readline sqlite tk tzdata ucrt vc vc14-runtime wheel-abi winpty xz zlib
""")
_PLUMBING_PATTERN = re.compile(r"-|.*-mutex$|ld-impl-|m2w?(64)?-|msys2-|vs20\d\d")
_CUDA = re.compile(r"cudatoolkit|cudnn|pytorch-cuda|magma-cuda|cuda(\d|-(?!python))|cupti|nccl")


def distribution_of(conda_name: str) -> str:
    name = normalise(conda_name)
    return RENAMED.get(name, name)


def conda_name_of(distribution: str) -> str:
    return _ON_CONDA_FORGE.get(distribution, distribution)


def is_plumbing(name: str) -> bool:
    return name in _PLUMBING or bool(_PLUMBING_PATTERN.match(name))


def is_cuda(name: str) -> bool:
    return bool(_CUDA.match(name))


def is_native(name: str, build: str) -> bool:
    """Tell whether a conda package, by its normalised name, is no Python distribution."""
    if name in RENAMED or name in _PYTHON_AFTER_ALL:
        return False
    if name in _NATIVE:
        return True  # even when it is built for one Python, as glib and boost are
    if _NATIVE_PATTERN.match(name):
        return not re.match(r"py[23]\d", build) or name in ("libopencv", "libxml2", "libgdal")
    # Python packages carry `py` in their build string. Metapackages carry neither that nor a hash.
    return bool(re.fullmatch(r"h[0-9a-f]{7}_\d+", build)) and not name.startswith("tensorflow")
