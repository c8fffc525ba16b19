"""Debian package names that also hold on other releases than Debian 12, which rules are for."""

from collections.abc import Iterable

# A library's package is named for its soname, which moves with each release. The development
# package keeps its name, and depends on whichever is current.
_LASTING = {
    "libcholmod3": "libsuitesparse-dev",
    "libgdal32": "libgdal-dev",
    "libhdf5-103-1": "libhdf5-dev",
    "libicu72": "libicu-dev",
    "libjpeg62-turbo": "libjpeg-dev",
    "libldap-2.5-0": "libldap-dev",
    "libmagickwand-6.q16-6": "libmagickwand-dev",
    "libnetcdf19": "libnetcdf-dev",
    "libpoppler-cpp0v5": "libpoppler-cpp-dev",
    "libproj25": "libproj-dev",
    "libspatialindex-c6": "libspatialindex-dev",
    "libturbojpeg0": "libturbojpeg0-dev",
}


def portable(names: Iterable[str]) -> tuple[str, ...]:
    """Return the names to install on Ubuntu or on another release of Debian."""
    return tuple(sorted({_LASTING.get(name, name) for name in names}))
