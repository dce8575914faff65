"""Starts the `dslc` command, which `python -m dslc` does too."""

import gc


def start() -> None:
    # Importing and compiling make many objects that live to the end. Looking for
    # garbage among them, again and again and once more at exit, slows a short run.
    gc.set_threshold(100_000)
    try:
        from .cli import main

        main(prog_name="dslc")
    finally:
        gc.freeze()


if __name__ == "__main__":
    start()
