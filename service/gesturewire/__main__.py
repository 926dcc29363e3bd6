"""The entry point of `python -m gesturewire`."""

from gesturewire.cli import main

if __name__ == "__main__":
    main()
