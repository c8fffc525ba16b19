"""Locks made by hand, for the emitters."""

import hashlib

from envpin.model.lock import File, Lock, Options, Package, Request, Resolution
from envpin.model.places import Origin
from envpin.model.target import Target


def file(name):
    return File(name, hashlib.sha256(name.encode()).hexdigest(), 100)


def wheel(name, version="1.0", tag="py3-none-any", **more):
    filename = f"{name.replace('-', '_')}-{version}-{tag}.whl"
    return Package(name, version, (file(filename),), **more)


TOOLS = (wheel("setuptools", "57.5.0"), wheel("wheel", "0.37.1"))


def sdist(name, version="1.0", build=TOOLS, **more):
    return Package(name, version, (file(f"{name}-{version}.tar.gz"),), build=build, **more)


def repository(name, url="https://git.test/repo.git", **more):
    return Package(name, "1.0", origin=Origin("git", url, commit="a" * 40, **more), build=TOOLS)


def folder(name, path):
    return Package(name, "1.0", origin=Origin("path", path, sha256="b" * 64), build=TOOLS)


def resolution(*packages, python="3.10", platform="linux-x86_64", **more):
    more.setdefault("pip", wheel("pip", "24.0"))
    return Resolution(Target.parse(python, platform), packages, **more)


def lock_of(*resolutions, name="demo", base_image=None, **more):
    return Lock(name, Request("demo", options=Options(base_image=base_image)), resolutions, **more)
