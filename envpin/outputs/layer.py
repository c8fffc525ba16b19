"""The files from which an image installs the native layer, with no solver and no envpin."""

from collections.abc import Sequence

from envpin.model.lock import Resolution
from envpin.model.native import CondaPackage
from envpin.model.platforms import PLATFORMS
from envpin.outputs.text import comments, document

PREFIX = "/opt/venv"
ACTIVATE = "install/activate.sh"
_ACTIVATE = f"""\
# Written by envpin, for images. Runs a command with the conda packages activated.
# With no command, it has Python set their variables whenever it starts.
before=$(env)
export CONDA_PREFIX={PREFIX}
for script in {PREFIX}/etc/conda/activate.d/*.sh; do
  if [ -f "$script" ]; then . "$script"; fi
done
unset _CONDA_PYTHON_SYSCONFIGDATA_NAME
if [ -x {PREFIX}/bin/gcc ]; then
  export CPATH={PREFIX}/include LIBRARY_PATH={PREFIX}/lib PKG_CONFIG_PATH={PREFIX}/lib/pkgconfig
  export LDSHARED="${{CC:-gcc}} -pthread -shared -lm"
  export LDCXXSHARED="${{CXX:-g++}} -pthread -shared -lm"
  export NPY_DISTUTILS_APPEND_FLAGS=1
  # NumPy before 1.16 does not know that variable, and lets LDFLAGS displace Fortran's -shared.
  if [ $# -gt 0 ] &&
    ls {PREFIX}/lib/python*/site-packages | grep -qE '^numpy-1[.]([0-9]|1[0-5])[.]'; then
    export LDSHARED="$LDSHARED $LDFLAGS"
    unset LDFLAGS
  fi
fi
if [ $# -gt 0 ]; then exec "$@"; fi
env | grep -vxF "$before" | grep -vE '^(_|CONDA_|PATH=)' | python -c '
import sys, sysconfig
with open(sysconfig.get_path("purelib") + "/envpin-variables.pth", "w") as file:
    for line in sys.stdin:
        name, _, value = line.rstrip("\\n").partition("=")
        file.write("import os; os.environ.setdefault(%r, %r)\\n" % (name, value))
'
"""


def layer_files(resolutions: Sequence[Resolution], *, saved: bool = False) -> dict[str, str]:
    """Render, for each processor, the lists of what the image holds and what its builds do."""
    files = {ACTIVATE: _ACTIVATE}
    about = comments(
        "Written by envpin, for images: each file's place in the channel, and its hash."
    )
    for resolution in resolutions:
        machine = PLATFORMS[resolution.target.platform].machine
        ordered = in_link_order(resolution.native.packages)
        for_builds = [each for each in ordered if each.build_only and each.name != "pip"]
        kept = [each for each in ordered if each not in for_builds]
        for part, packages in (("run", kept), ("build", for_builds)):
            lines = (f"{p.filename}#{p.sha256}" if saved else _line(p) for p in packages)
            files[f"install/conda-{part}-{machine}.txt"] = document([*about, *lines])
    return files


def _line(package: CondaPackage) -> str:
    """Return a file's place, from conda-forge's address. Any other channel lies beside that."""
    beside = f"../{package.channel}/" if package.channel else ""
    return f"{beside}{package.subdir}/{package.filename}#{package.sha256}"


def install_commands(verb: str, *parts: str) -> list[str]:
    """Return the commands that install lists in /tmp from CONDA_CHANNEL, a name or an address."""
    lists = " ".join(f"/tmp/conda-{part}-$(uname -m).txt" for part in parts)
    return [
        'case "$CONDA_CHANNEL" in *://*) channel=${CONDA_CHANNEL%/} ;; *) channel=$(micromamba'
        ' config list -a channel_alias | sed -n "s/^channel_alias: //p")/$CONDA_CHANNEL ;; esac',
        f'(echo @EXPLICIT && sed "/^#/d; s|^|$channel/|" {lists}) > /tmp/explicit.txt',
        f"micromamba {verb} -y -p {PREFIX} -f /tmp/explicit.txt",
        "rm /tmp/explicit.txt",
    ]


def in_link_order(packages: Sequence[CondaPackage]) -> list[CondaPackage]:
    """Sort packages after what they depend on, as far as cycles allow."""
    pending, ordered = {package.name: package for package in packages}, []

    def visit(name: str) -> None:
        if package := pending.pop(name, None):
            for dependency in package.depends:
                visit(dependency)
            ordered.append(package)

    for name in sorted(pending):
        visit(name)
    return ordered
