"""What running tests takes, and what a project lists beside it that tests do not need.

The options, settings, fixtures and marks are those in each plugin's own documentation.
"""

from __future__ import annotations

import re

from envpin.model.words import word_set

DEFAULT_RUNNER = "pytest"  # it runs unittest's and most of nose's tests too
# Each runner's program or module, and its distribution.
RUNNERS = {
    **dict.fromkeys(("pytest", "py.test"), "pytest"),
    **dict.fromkeys(("nose", "nosetests"), "nose"),
    "nose2": "nose2",
    "twisted.trial": "twisted",
    "unittest": "",
}

# For each of pytest's plugins: the starts of its options, then its settings, fixtures and marks.
_PLUGINS = {
    "pytest-aiohttp": "aiohttp_client aiohttp_server",
    "pytest-arraydiff": "--arraydiff mark.array_compare",
    "pytest-asyncio": "--asyncio-mode asyncio_mode mark.asyncio",
    "pytest-benchmark": "--benchmark- benchmark",
    "pytest-cov": "--cov --no-cov",
    "pytest-datadir": "shared_datadir",
    "pytest-django": "--ds --reuse-db --nomigrations django_settings_module mark.django_db",
    "pytest-doctestplus": "--doctest-plus --doctest-rst doctest_plus",
    "pytest-forked": "--forked mark.forked",
    "pytest-freezegun": "freezer mark.freeze_time",
    "pytest-html": "--html",
    "pytest-httpbin": "httpbin httpbin_secure httpbin_both",
    "pytest-httpserver": "httpserver",
    "pytest-httpx": "httpx_mock",
    "pytest-instafail": "--instafail",
    "pytest-mock": "mocker",
    "pytest-mpl": "--mpl mark.mpl_image_compare",
    "pytest-qt": "qtbot",
    "pytest-randomly": "--randomly-",
    "pytest-remotedata": "--remote-data mark.remote_data",
    "pytest-rerunfailures": "--reruns",
    "pytest-socket": "--disable-socket",
    "pytest-subtests": "subtests",
    "pytest-timeout": "--timeout timeout= mark.timeout",
    "pytest-trio": "trio_mode mark.trio",
    "pytest-xdist": "-n --numprocesses --dist",
    "requests-mock": "requests_mock",
    # These lint, but pytest refuses to start on an option that nothing knows.
    **{f"pytest-{tool}": f"--{tool}" for tool in ("black", "flake8", "flakes", "isort", "mypy")},
    **{f"pytest-{tool}": f"--{tool}" for tool in ("pep8", "pycodestyle", "pylint", "ruff")},
}
PLUGIN_OF = {sign: plugin for plugin, signs in _PLUGINS.items() for sign in signs.split()}
# pytest's own fixtures and options, by the release that brought them, from its changelog.
_SINCE = {
    "3.3": "caplog capsysbinary capfdbinary --log-level --log-cli-level",
    "3.5": "record_property --deselect",
    "3.9": "tmp_path tmp_path_factory",
    "4.5": "record_testsuite_property --strict-markers",
    "6.0": "--strict-config --no-header",
    "6.2": "pytester",
}
_NEEDED = {sign: f"pytest>={since}" for since, signs in _SINCE.items() for sign in signs.split()}
_NEEDED |= {sign.rstrip("=").removeprefix("mark."): name for sign, name in PLUGIN_OF.items()}

_CHORES = word_set("""
    autoflake autopep8 bandit black build bump2version bumpversion check-manifest codecov
    codespell coveralls darglint debugpy diff-cover doc8 ghp-import hacking invoke ipdb isort
    mccabe myst-parser nox numpydoc pdbpp pep257 pep8 pep8-naming pip pip-tools pipenv poetry
    pre-commit pudb pycodestyle pydocstyle pyenchant pyflakes pylama pyre-check pyright pyroma
    python-coveralls pytype pyupgrade readme-renderer recommonmark restructuredtext-lint ruff
    safety setuptools tbump towncrier twine vulture wheel yamllint yapf zest-releaser
    pytest-sugar pytest-watch pytest-travis-fold pytest-azurepipelines pytest-checkdocs
    pytest-github-actions-annotate-failures
""")
_CHORE_FAMILIES = re.compile(
    r"(pytest-)?(flake8|mypy|pylint|black|isort|pep8|flakes|ruff)(-.*)?"
    r"|(mkdocs|sphinx|sphinxcontrib|tox|types|flit|hatch)(-.*)?|.*-(stubs|theme)"
)


def is_option(option: str, sign: str) -> bool:
    return option == sign or option.startswith(sign if sign.endswith("-") else f"{sign}-")


def needed_for(sign: str) -> str:
    """Return the requirement that gives pytest an option, a setting, a fixture or a mark."""
    options = (each for each in _NEEDED if each[0] == "-" and is_option(sign, each))
    return _NEEDED.get(next(options, sign), "")


def is_chore(name: str) -> bool:
    """Tell whether a distribution lints, documents or releases a project, and tests nothing."""
    return name in _CHORES or bool(_CHORE_FAMILIES.fullmatch(name))


def is_test_tool(name: str) -> bool:
    """Tell whether a distribution is a runner or its plugin, which no test need import."""
    is_plugin = name.startswith(("pytest-", "nose-")) or name in _PLUGINS
    return (name in RUNNERS.values() or is_plugin) and not is_chore(name)
