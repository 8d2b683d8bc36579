"""`python -m binvqa`."""

from binvqa.cli import main

if __name__ == "__main__":
    main()
