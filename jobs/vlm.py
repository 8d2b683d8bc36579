"""`binvqa vlm` for `ray job submit`; it takes the same options."""

import sys

from binvqa.cli import main

if __name__ == "__main__":
    main(["vlm", *sys.argv[1:]])
