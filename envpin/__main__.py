"""The start of the `envpin` process."""

import gc


def run() -> None:
    # A lock keeps nearly all that it allocates, so looking for garbage finds none: not while
    # it runs, and not at exit.
    gc.set_threshold(200_000)
    try:
        from envpin.cli import main

        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
