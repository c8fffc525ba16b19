"""The distributions that builds need, and what each one provides."""

DEFAULT_TOOLS = ("setuptools", "wheel")
PROVIDED_BY_TOOLS = frozenset({"setuptools", "pkg_resources", "distutils", "wheel", "pip"})
# setuptools 40.8 had just come out: the first that today's installers can drive.
OLDEST_TOOLS = "2019-02-15"
SETUPTOOLS_BREAKS = (46, 58, 66, 78, 82)  # Feature, 2to3, loose versions, dashes, pkg_resources
# What a setup.py imports in order to build, and so may need though nothing else does.
BUILD_MODULES = {
    "Cython": "cython",
    "cffi": "cffi",
    "imp": 'zombie-imp; python_version >= "3.12"',
    "numpy": "numpy",
    "packaging": "packaging",
    "pbr": "pbr",
    "pip": "pip",
    "pybind11": "pybind11",
    "setuptools_rust": "setuptools-rust",
    "setuptools_scm": "setuptools-scm",
    "six": "six",
    "skbuild": "scikit-build",
}
# Modules that generate C. What an sdist ships of it does not compile on a later Python.
GENERATORS = frozenset({"Cython"})
# An extension must be built against the release of these that it will run with.
BINARY_INTERFACES = frozenset({"numpy"})
# A build requirement that chooses another package's release, and so knows best.
CHOOSERS = {"oldest-supported-numpy": "numpy"}
# Standard modules that a distribution brings back after their removal, other than by name.
RESTORED_BY = {"distutils": "setuptools"}
# What a backend asks for only once it runs, from the index and from conda-forge.
BACKEND_TOOLS = {
    "meson-python": ("ninja", 'patchelf; sys_platform == "linux"'),
    "scikit-build": ("cmake", "ninja"),
    "scikit-build-core": ("cmake", "ninja", "pathspec", "pyproject-metadata"),
}
BACKEND_PROGRAMS = {"maturin": "rust", "meson-python": "pkg-config", "setuptools-rust": "rust"}
# Cython makes extensions that setuptools refuses if it was imported first. From this release on,
# importing distutils, as Cython does, imports setuptools.
FOR_CYTHON_FIRST = 'setuptools>=60; python_version >= "3.7"'
