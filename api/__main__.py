"""`python -m dslc` is the `dslc` command."""

from .cli import main

if __name__ == "__main__":
    main(prog_name="dslc")
