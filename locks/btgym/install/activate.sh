# Written by envpin, for images. Runs a command with the conda packages activated.
# With no command, it has Python set their variables whenever it starts.
before=$(env)
export CONDA_PREFIX=/opt/venv
for script in /opt/venv/etc/conda/activate.d/*.sh; do
  if [ -f "$script" ]; then . "$script"; fi
done
unset _CONDA_PYTHON_SYSCONFIGDATA_NAME
if [ -x /opt/venv/bin/gcc ]; then
  export CPATH=/opt/venv/include LIBRARY_PATH=/opt/venv/lib PKG_CONFIG_PATH=/opt/venv/lib/pkgconfig
  export LDSHARED="${CC:-gcc} -pthread -shared -lm"
  export LDCXXSHARED="${CXX:-g++} -pthread -shared -lm"
  export NPY_DISTUTILS_APPEND_FLAGS=1
  # NumPy before 1.16 does not know that variable, and lets LDFLAGS displace Fortran's -shared.
  if [ $# -gt 0 ] &&
    ls /opt/venv/lib/python*/site-packages | grep -qE '^numpy-1[.]([0-9]|1[0-5])[.]'; then
    export LDSHARED="$LDSHARED $LDFLAGS"
    unset LDFLAGS
  fi
fi
if [ $# -gt 0 ]; then exec "$@"; fi
env | grep -vxF "$before" | grep -vE '^(_|CONDA_|PATH=)' | python -c '
import sys, sysconfig
with open(sysconfig.get_path("purelib") + "/envpin-variables.pth", "w") as file:
    for line in sys.stdin:
        name, _, value = line.rstrip("\n").partition("=")
        file.write("import os; os.environ.setdefault(%r, %r)\n" % (name, value))
'
