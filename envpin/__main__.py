"""The start of the `envpin` process."""

import atexit
import gc
import os
import signal
import sys
import threading

from envpin.model.errors import INTERRUPTED

_SECONDS_TO_TIDY_UP = 1.5


def run() -> None:
    # A lock keeps nearly all that it allocates, so looking for garbage finds none.
    gc.set_threshold(1_000_000)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    # The first handler runs last. By then all is tidy, and Python need not take every object apart.
    atexit.register(os._exit, 0)
    try:
        from envpin.cli import main

        main()
    except BaseException as ending:
        if not (isinstance(ending, SystemExit) and ending.code == 0):
            atexit.unregister(os._exit)
        raise
    finally:
        gc.freeze()  # or Python would look once more as it exits
        _drop_unwritable_output()


def _interrupt(*_: object) -> None:
    """Ctrl-C ends the process soon, whatever a thread or a library is waiting for."""
    last_resort = threading.Timer(_SECONDS_TO_TIDY_UP, os._exit, [INTERRUPTED])
    last_resort.daemon = True
    last_resort.start()
    raise KeyboardInterrupt


def _drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and change the exit status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    run()
