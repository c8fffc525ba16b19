"""The start and the end of the `envpin` process."""

import gc
import os
import sys
from contextlib import suppress


def run() -> None:
    # A lock keeps nearly all that it allocates, so looking for garbage finds none.
    gc.set_threshold(1_000_000)
    from envpin.cli import main

    try:
        main()
    except SystemExit as ending:
        if ending.code == 0:
            _leave()
        raise


def _leave() -> None:
    """A command that succeeded has cleaned up, so Python need not take every object apart."""
    with suppress(OSError):  # then Python reports what could not be written
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(0)


if __name__ == "__main__":
    run()
