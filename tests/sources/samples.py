"""One small file of each kind. All ask for alpha 1.0 and beta 2.0 on Python 3.8."""

import json

from tests.sources.sources import notebook

_PINS = {"alpha": {"version": "==1.0"}, "beta": {"version": "==2.0"}}

SAMPLES = {
    "requirements.txt": "# café\nalpha==1.0\nbeta==2.0\n",
    "pip-list.txt": "Package Version\n------- -------\nalpha   1.0\nbeta    2.0\n",
    "conda-list.txt": "# Name Version Build Channel\nalpha  1.0  py38_0\nbeta  2.0  pypi_0  pypi\n",
    "environment.yml": "name: demo\ndependencies:\n  - alpha==1.0\n  - pip:\n    - beta==2.0\n",
    "pyproject.toml": '[project]\nname = "demo"\ndependencies = [\n"alpha==1.0",\n"beta==2.0"]\n',
    "poetry.toml": '[tool.poetry.dependencies]\npython = "^3.8"\nalpha = "1.0"\nbeta = "2.0"\n',
    "poetry.lock": (
        '[[package]]\nname = "alpha"\nversion = "1.0"\n'
        '[[package]]\nname = "beta"\nversion = "2.0"\n'
    ),
    "Pipfile": '[packages]\nalpha = "==1.0"\nbeta = {version = "==2.0"}\n',
    "Pipfile.lock": json.dumps({"_meta": {}, "default": _PINS}, indent=1),
    "pylock.toml": (
        'lock-version = "1.0"\n[[packages]]\nname = "alpha"\nversion = "1.0"\n'
        '[[packages]]\nname = "beta"\nversion = "2.0"\n'
    ),
    "setup.cfg": "[metadata]\nname=demo\n[options]\ninstall_requires=\n alpha==1.0\n beta==2.0\n",
    "setup.py": (
        "from setuptools import setup\nNEEDS = ['alpha==1.0']\n"
        "setup(name='demo',\n  install_requires=NEEDS + ['beta==2.0'])\n"
    ),
    "demo.ipynb": notebook("!pip install alpha==1.0\n%pip install -q beta==2.0", python="3.8.5"),
    "pixi.toml": '[dependencies]\nalpha = "==1.0"\n[pypi-dependencies]\nbeta = "==2.0"\n',
    "conda-lock.yml": (
        "version: 1\npackage:\n- name: alpha\n  version: '1.0'\n  manager: conda\n"
        "- name: beta\n  version: '2.0'\n  manager: pip\n"
    ),
    "tox.ini": "[tox]\nenvlist = py38\n[testenv]\ndeps =\n  alpha==1.0\n  beta==2.0\n",
    "Dockerfile": "FROM python:3.8\nRUN pip install alpha==1.0 \\\n  beta==2.0\n",
    "script.py": '# /// script\n# dependencies = ["alpha==1.0", "beta==2.0"]\n# ///\nprint(1)\n',
}
