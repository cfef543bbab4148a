"""`python -P -m cli`, by which the service starts its child processes."""

from cli.main import main

if __name__ == "__main__":
    main()
