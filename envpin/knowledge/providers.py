"""The distributions that supply a tool, a module that some Pythons lack, or a build."""

from __future__ import annotations

from envpin.knowledge.backports import BACKPORTS

_REPUBLISHED = """
    aifc chunk crypt imghdr mailcap nntplib pipes smtpd sndhdr sunau telnetlib uu xdrlib
"""
STANDARD_MODULES = {
    **{module: f"standard-{module}" for module in _REPUBLISHED.split()},
    **{each.module: name for name, each in BACKPORTS.items() if each.module},
    "asynchat": "pyasynchat",
    "asyncore": "pyasyncore",
    "audioop": "audioop-lts",
    "cgi": "legacy-cgi",
    "cgitb": "legacy-cgi",
    "distutils": "setuptools",
    "imp": "zombie-imp",
    "zoneinfo": "backports-zoneinfo",
}
# Tools that a project's tests are run with, and that it seldom declares.
PROGRAMS = {
    **{name: name for name in ("behave", "coverage", "gunicorn", "ipython", "nose2", "papermill")},
    **{name: name for name in ("celery", "flask", "scrapy", "snakemake", "streamlit")},
    "cython": "cython",
    "django-admin": "django",
    "jupyter": "jupyter-core",
    "nbconvert": "nbconvert",
    "notebook": "notebook",
    "nosetests": "nose",
    "py.test": "pytest",
    "pytest": "pytest",
    "uvicorn": "uvicorn",
}
# Those whose releases most often break a build, the likeliest first.
BUILD_TOOLS = ("cython", "numpy", "setuptools", "wheel")
