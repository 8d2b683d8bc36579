"""`binvqa train` for `ray job submit`; it takes the same options."""

import sys

from binvqa.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
