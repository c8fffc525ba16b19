"""A GitHub Actions workflow that checks and verifies a lock on each of its platforms."""

from __future__ import annotations

from envpin.emit.heading import heading
from envpin.emit.pins import variable_names
from envpin.emit.text import checked, comments, document, quoted, slug
from envpin.model.lock import Lock, Resolution

_RUNNERS = {
    "linux-x86_64": "ubuntu-24.04",
    "linux-aarch64": "ubuntu-24.04-arm",
    "macos-x86_64": "macos-15-intel",
    "macos-arm64": "macos-15",
    "windows-x86_64": "windows-2025",
}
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
    name: ${{ matrix.platform }}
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
      - uses: actions/cache@v4
        with:
          path: ${{ runner.temp }}/envpin
          key: envpin-${{ matrix.platform }}-${{ hashFiles(format('{0}/envpin.lock', env.LOCK)) }}
      - name: Install system packages
        if: matrix.apt != ''
        env:
          PACKAGES: ${{ matrix.apt }}
        run: sudo apt-get update && xargs sudo apt-get install -y <<< "$PACKAGES"
      - run: envpin check "./$LOCK"
      - run: envpin verify "./$LOCK\""""


def github_actions(lock: Lock, lock_folder: str) -> str:
    """`lock_folder` is as seen from the top of the repository."""
    lines = heading(lock)
    lines += comments(
        "Save this in .github/workflows/, and set the repository variable ENVPIN_SOURCE to where",
        "pip finds envpin: a git URL, a wheel's URL, or a path in this repository.",
    )
    lines += [f"name: {quoted(f'envpin {slug(lock.name)}')}", _TRIGGERS]
    lines += [line for resolution in lock.resolutions for line in _matrix_entry(resolution)]
    lines += ["    env:", f"      LOCK: {quoted(checked('path', lock_folder))}"]
    lines += [f"      {name}: ${{{{ secrets.{name} }}}}" for name in variable_names(lock)]
    return document([*lines, _STEPS])


def _matrix_entry(resolution: Resolution) -> list[str]:
    system, platform = resolution.system, resolution.target.platform
    apt = sorted({*system.apt, *system.build_apt}) if resolution.target.os == "linux" else []
    return [
        f"          - platform: {platform}",
        f"            runner: {_RUNNERS[platform]}",
        f"            apt: {quoted(' '.join(checked('Debian package', name) for name in apt))}",
    ]
