"""`python -P -m cli` is the `ketfolio` command."""

from cli.main import main

if __name__ == "__main__":
    main()
