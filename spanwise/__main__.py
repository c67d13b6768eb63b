"""Makes `python -m spanwise` the `spanwise` command."""

from spanwise.cli.main import main

if __name__ == "__main__":
    main(prog_name="spanwise")
