"""The start of the `envpin` process."""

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
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    try:
        from envpin.cli import main

        main()
    finally:
        gc.freeze()  # or Python would look once more as it exits
        _drop_unwritable_output()


def _interrupt(*_: object) -> None:
    """End the process soon, whatever a thread or a library is waiting for, but tidy up first."""
    last_resort = threading.Timer(_SECONDS_TO_TIDY_UP, os._exit, [INTERRUPTED])
    last_resort.daemon = True
    last_resort.start()
    raise KeyboardInterrupt


def _drop_unwritable_output() -> None:
    """Discard output that cannot be written, which Python would try again as it exits."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    run()
