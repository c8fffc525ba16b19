"""A temporary folder for whole environments, which may take seconds to delete."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_DELETE = "import shutil, sys; shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def scratch_folder(prefix: str) -> Iterator[Path]:
    """Yield a new folder, and delete it afterwards, even if Ctrl-C ends envpin before that."""
    with TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as folder:
        try:
            yield Path(folder).resolve()
        except KeyboardInterrupt:
            subprocess.Popen(
                [sys.executable, "-IS", "-c", _DELETE, folder],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            raise
