#!/bin/sh
# Installs envpin for this user, on a machine with an old Python or none.
#
#   sh install.sh [SOURCE]    SOURCE: a clone, a wheel or a git+ URL. Default: this clone.
#
# It goes to ENVPIN_HOME, and its command to ENVPIN_BIN. Run this again to upgrade.
set -eu
fail() { printf 'error: %s\n' "$1" >&2; exit 1; }
has() { command -v "$1" > /dev/null; }

source=${1:-$(dirname -- "$0")}
case $source in
  *://*) ;;
  # A bare name would be looked up on the package index, where envpin is not.
  *) [ -f "$source/pyproject.toml" ] || [ -f "$source" ] || fail "$source is no clone or wheel"
     case $source in /*) ;; *) source=$PWD/$source ;; esac ;;
esac
home=${ENVPIN_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/envpin}
bin=${ENVPIN_BIN:-$HOME/.local/bin}
mkdir -p "$home" "$bin"
home=$(CDPATH='' cd -- "$home" && pwd)
[ -e "$home/.envpin-home" ] || [ -z "$(ls -A "$home")" ] || fail "$home holds other things"
[ -L "$bin/envpin" ] || [ ! -e "$bin/envpin" ] || fail "$bin/envpin is another install; remove it"
: > "$home/.envpin-home"
unset PYTHONHOME PYTHONPATH PIP_USER PIP_REQUIRE_VIRTUALENV
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# find_python MINOR prints the first Python 3.MINOR or later that has pip or can make it.
find_python() {
  for name in "$home/python/bin/python3" python3 python3.15 python3.14 python3.13 python3.12 \
    python3.11 python3.10 python3.9 python3.8 python; do
    "$name" -c "import ssl, sys, $2; sys.exit(sys.version_info < (3, $1))" 2> /dev/null &&
      echo "$name" && return
  done
}

from_conda() {
  for tool in micromamba mamba conda; do
    has $tool && $tool create -qy -p "$home/python" --override-channels -c conda-forge python=3.12 &&
      return
  done
}

# The library with which envpin installs conda packages also runs on Python 3.8.
from_old_python() {
  old=$(find_python 8 pip) &&
    "$old" -m pip install -q --only-binary :all: --target "$scratch" py-rattler &&
    PYTHONPATH=$scratch "$old" - "$home/python" "$scratch" << 'PYTHON'
import asyncio, os, sys, rattler

async def main(prefix, scratch):
    alias = os.environ.get("CONDA_CHANNEL_ALIAS", "").rstrip("/")
    channel, machine = (alias + "/conda-forge").lstrip("/"), rattler.VirtualPackage.detect()
    gateway = rattler.Gateway(cache_dir=scratch)
    records = await rattler.solve([channel], ["python 3.12.*"], gateway, virtual_packages=machine)
    await rattler.install(records, prefix, cache_dir=scratch, show_progress=False)

asyncio.run(main(*sys.argv[1:]))
os._exit(0)  # its threads can crash a Python that is shutting down
PYTHON
}

from_uv() {
  if ! has uv; then
    { curl -fsSL https://astral.sh/uv/install.sh || wget -qO- https://astral.sh/uv/install.sh; } |
      UV_UNMANAGED_INSTALL=$scratch sh > /dev/null
    PATH=$scratch:$PATH
  fi
  UV_PYTHON_INSTALL_DIR=$home/uv uv venv -q --no-project --python 3.12 "$home/python"
}

if ! python=$(find_python 11 ensurepip); then
  echo "There is no Python 3.11 or later with venv here, so one is fetched"
  for way in from_conda from_old_python from_uv; do
    rm -rf "$home/python"
    $way && break
  done
  python=$(find_python 11 ensurepip) || fail "no Python could be fetched; install one, or micromamba"
fi

# A failed upgrade leaves the earlier install working.
new=$(mktemp -d "$home/env-XXXXXX")
trap 'rm -rf "$scratch" "$new"' EXIT
"$python" -m venv "$new"
"$new/bin/python" -m pip install -q --disable-pip-version-check "$source"
"$new/bin/envpin" --version
chmod go+rx "$new"
ln -sf "$new/bin/envpin" "$bin/envpin"
trap 'rm -rf "$scratch"' EXIT
for each in "$home"/env-*; do [ "$each" = "$new" ] || rm -rf "$each"; done
case :$PATH: in *:"$bin":*) ;; *) echo "Add $bin to your PATH" ;; esac
