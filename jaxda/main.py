"""`python -m jaxda.main`: the same as `jaxda train`."""

import sys

from jaxda import cli

if __name__ == "__main__":
    sys.exit(cli.main(["train", *sys.argv[1:]]))
