"""A GitHub Actions workflow that checks a lock and runs its test on each of its targets."""

import posixpath

from envpin.knowledge.debian import portable
from envpin.model.lock import Lock, Resolution
from envpin.model.platforms import PLATFORMS
from envpin.outputs.pins import variable_names
from envpin.outputs.project import project_test, secret_names, shell_command
from envpin.outputs.text import checked, comments, document, heading, json_string, slug

_TRIGGERS = """\
on:
  push:
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
permissions:
  contents: read
jobs:
  verify:
    name: Python ${{ matrix.python }} on ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    strategy:
      fail-fast: false
      matrix:
        include:"""
_STEPS = """\
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a build may take its version from the tags
          submodules: recursive
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install envpin
        env:
          ENVPIN_SOURCE: ${{ vars.ENVPIN_SOURCE }}
        run: |
          case "$ENVPIN_SOURCE" in
            */*) python -m pip install "$ENVPIN_SOURCE" ;;
            *) echo "::error::Set the variable ENVPIN_SOURCE to envpin's git URL, or a path to it"
               exit 1 ;;
          esac
          echo "ENVPIN_CACHE_DIR=$RUNNER_TEMP/envpin" >> "$GITHUB_ENV"
      - uses: actions/cache@v5
        with:
          path: ${{ runner.temp }}/envpin
          key: envpin-${{ matrix.platform }}-${{ matrix.python }}-\
${{ hashFiles(format('{0}/envpin.lock', env.LOCK)) }}
      - name: Install system packages
        if: matrix.apt != ''
        env:
          PACKAGES: ${{ matrix.apt }}
        run: |
          sudo apt-get update
          found=()
          read -ra names <<< "$PACKAGES"
          for name in "${names[@]}"; do
            for each in "$name" "${name}t64"; do
              if apt-get install --simulate "$each" > /dev/null 2>&1; then
                found+=("$each")
                continue 2
              fi
            done
            echo "::warning::This runner has no package $name"
          done
          sudo apt-get install -y --no-install-recommends "${found[@]}"
      - run: envpin check "./$LOCK"
      - name: Install the lock and run the test"""
_VERIFY = 'envpin verify "./$LOCK" --python "$LOCK_PYTHON" --in-place --verbose'


def github_actions(lock: Lock, lock_folder: str) -> str:
    """Render the workflow. `lock_folder` is as seen from the top of the repository."""
    lines = heading(lock)
    lines += comments(
        "Save this in .github/workflows/, and set the repository variable ENVPIN_SOURCE to where",
        "pip finds envpin: a git URL, a wheel's URL, or a path in this repository.",
    )
    lines += [f"name: {json_string(f'envpin {slug(lock.name)}')}", _TRIGGERS]
    lines += [line for resolution in lock.resolutions for line in _matrix_entry(resolution)]
    lines += ["    env:", f"      LOCK: {json_string(checked('path', lock_folder))}"]
    lines.append("      LOCK_PYTHON: ${{ matrix.python }}")
    if variable_names(lock):
        lines.append("      ENVPIN_ALLOW_HOSTS: ${{ vars.ENVPIN_ALLOW_HOSTS }}")
    names = sorted({*variable_names(lock), *secret_names(lock.request.options.test)})
    lines += [f"      {name}: ${{{{ secrets.{name} }}}}" for name in names]
    return document([*lines, _STEPS, *_test(lock, lock_folder)])


def _test(lock: Lock, lock_folder: str) -> list[str]:
    """Return the last step's keys. `verify` finds a recorded test by itself."""
    if lock.request.options.test or not (test := project_test(lock)):
        return [f"        run: {_VERIFY}"]
    folder = checked("path", posixpath.normpath(posixpath.join(lock_folder, test.folder)))
    verify = _VERIFY.replace("./$LOCK", "$lock")
    return [
        "        env:",
        f"          PROJECT: {json_string(folder)}",
        "        run: |",
        '          lock=$PWD/$LOCK && cd "./$PROJECT"',
        f"          {verify} -- {shell_command(test)}",
    ]


def _matrix_entry(resolution: Resolution) -> list[str]:
    platform = resolution.target.platform
    names = portable(resolution.apt(to_build=True))
    apt = " ".join(checked("Debian package", name) for name in names)
    return [
        f"          - platform: {platform}",
        f"            python: {json_string(resolution.target.python)}",
        f"            runner: {PLATFORMS[platform].github_runner}",
        f"            apt: {json_string(apt)}",
    ]
