"""The start of the `envpin` process."""

import gc


def run() -> None:
    # A lock keeps nearly all that it allocates, so looking for garbage finds none.
    gc.set_threshold(1_000_000)
    from envpin.cli import main

    try:
        main()
    finally:
        gc.freeze()  # or Python would look once more as it exits


if __name__ == "__main__":
    run()
