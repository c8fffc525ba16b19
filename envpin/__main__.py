"""The start and the end of the `envpin` process."""

import gc
import os
import sys


def run() -> None:
    # A lock keeps nearly all that it allocates, so looking for garbage finds none.
    gc.set_threshold(1_000_000)
    from envpin.cli import main

    try:
        main()
    except SystemExit as ending:
        if not isinstance(ending.code, int):
            raise
        _leave(ending.code)


def _leave(status: int) -> None:
    """Commands clean up before they return, so Python need not take every object apart."""
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    except OSError:
        sys.exit(status)  # Python reports what could not be written
    os._exit(status)


if __name__ == "__main__":
    run()
