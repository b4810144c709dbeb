"""`python -m kspec_sym` is the `kspec` command."""

from .cli import main

if __name__ == "__main__":
    main()
