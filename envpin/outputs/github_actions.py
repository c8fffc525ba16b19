"""A GitHub Actions workflow that checks and verifies a lock on each of its targets."""

from envpin.model.lock import Lock, Resolution
from envpin.model.platforms import PLATFORMS
from envpin.outputs.pins import variable_names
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
        run: sudo apt-get update && xargs sudo apt-get install -y <<< "$PACKAGES"
      - run: envpin check "./$LOCK"
      - run: envpin verify "./$LOCK" --python ${{ matrix.python }}"""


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
    if names := variable_names(lock):
        lines.append("      ENVPIN_ALLOW_HOSTS: ${{ vars.ENVPIN_ALLOW_HOSTS }}")
        lines += [f"      {name}: ${{{{ secrets.{name} }}}}" for name in names]
    return document([*lines, _STEPS])


def _matrix_entry(resolution: Resolution) -> list[str]:
    platform = resolution.target.platform
    apt = " ".join(checked("Debian package", name) for name in resolution.apt(to_build=True))
    return [
        f"          - platform: {platform}",
        f"            python: {json_string(resolution.target.python)}",
        f"            runner: {PLATFORMS[platform].github_runner}",
        f"            apt: {json_string(apt)}",
    ]
