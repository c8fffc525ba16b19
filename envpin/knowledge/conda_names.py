"""How conda's package names differ from distribution names."""

import re

from envpin.model.words import word_set

_NATIVE = word_set("""
    alsa-lib aom atk attr autoconf automake bash bazel binutils blas blas-devel blosc boost
    boost-cpp brotli-bin brunsli bzip2 c-ares c-blosc2 ca-certificates cairo cfitsio charls clang
    clangdev compilers console-shortcut cpuonly c-compiler cxx-compiler cub cupti curl cyrus-sasl
    dav1d dbus double-conversion eigen expat ffmpeg fftw fmt font-util fontconfig freeglut
    freetype freexl fribidi gcc gdk-pixbuf geos geotiff gettext gflags gfortran giflib git git-lfs
    gl2ps glew glib glib-tools glog glpk gmp gnutls graphite2 graphviz grpc-cpp gsl
    gst-plugins-base gstreamer gtk2 gtk3 gts gxx harfbuzz hdf4 hdf5 icc-rt icu intel-openmp jasper
    jbig jpeg json-c jsoncpp jxrlib kealib keyutils krb5 lame lcms2 lerc llvm llvm-openmp lmdb-cpp
    lz4-c lzo m4 magma make mesa mesalib metis mkl mkl-devel mkl-include mkl-dnn mpc mpfr mpg123
    mpi mpich mpich2 mysql mysql-common mysql-libs nccl ncurses nettle ninja-base nodejs nomkl
    nspr nss ocl-icd openblas openblas-devel openh264 openjdk openjpeg openmpi openssl orc osmesa
    p11-kit pandoc pango patch patchelf pcre pcre2 perl pixman pkg-config poppler poppler-data
    portaudio postgresql powershell-shortcut proj proj4 pthread-stubs pulseaudio pybind11-abi
    python-abi python-app pytorch-cuda pytorch-mutex qhull qt qt-main qt-webengine qtwebkit re2
    readline reproc reproc-cpp rhash ripgrep sdl sdl2 sed snappy sqlite suitesparse svt-av1 swig
    tbb tbb-devel tiledb tk tmux tzcode tzdata ucrt unixodbc unzip utf8proc vc vc14-runtime vim
    wget wheel-abi winpty x264 x265 xerces-c xz yaml yaml-cpp zeromq zfp zlib zlib-ng zstd
    abseil-cpp arrow-cpp cudatoolkit-dev backports get-terminal-size mutex
    imagemagick ghostscript sox espeak gdb htop rsync screen cudatoolkit-static nvcc
""")
_NATIVE_PATTERN = re.compile(
    r"-|lib|xorg-|xcb-|r-|m2w?(64)?-|msys2-|vs20\d\d|fonts?-|aws-(c|sdk|checksums|crt)-?|cuda(\d|-)"
    r"|magma-cuda|.*-(linux|osx|win)-(64|aarch64|arm64)$|.*-cos[67]-|.*-mutex$"
)
_PYTHON_AFTER_ALL = word_set("""
    librosa libcst libclang libtmux libsass libpysal liblinear libsvm libarchive-c libconf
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
    "geopandas-base": "geopandas",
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
    "python-fastjsonschema": "fastjsonschema",
    "python-flatbuffers": "flatbuffers",
    "python-graphviz": "graphviz",
    "python-kaleido": "kaleido",
    "python-libarchive-c": "libarchive-c",
    "python-lmdb": "lmdb",
    "python-tzdata": "tzdata",
    "python-xxhash": "xxhash",
    "pytorch-cluster": "torch-cluster",
    "pytorch-scatter": "torch-scatter",
    "pytorch-sparse": "torch-sparse",
    "pytorch-spline-conv": "torch-spline-conv",
    "redis-py": "redis",
    "seaborn-base": "seaborn",
    "tensorflow-gpu-base": "tensorflow-gpu",
    "torchvision-cpu": "torchvision",
}
# These are copied into pip's files too, where they can mean nothing else.
MISTAKEN_FOR_PIPS = word_set("""
    pytorch pytorch-cpu pytorch-gpu msgpack-python pytables tensorflow-base numpy-base
    matplotlib-base
""")
# conda's version is the library's; the distribution's adds a build number or a patch.
LOOSER_VERSIONS = frozenset({"opencv-python", "pyqt5"})
# pip comes with every environment, and PyQt5's wheels bring their own sip.
IMPLIED = frozenset({"pip", "sip"})


def is_native(name: str, build: str) -> bool:
    """Whether a package, by its normalised name, is something other than a Python distribution."""
    if name in RENAMED or name in _PYTHON_AFTER_ALL:
        return False
    if name in _NATIVE:
        return True  # even when it is built for one Python, as glib and boost are
    if _NATIVE_PATTERN.match(name):
        return not re.match(r"py[23]\d", build) or name in ("libopencv", "libxml2", "libgdal")
    # Python packages carry `py` in their build string. Metapackages carry neither that nor a hash.
    return bool(re.fullmatch(r"h[0-9a-f]{7}_\d+", build)) and not name.startswith("tensorflow")
