"""`python -m jaxda`: the same as `jaxda`."""

import sys

from jaxda import cli

if __name__ == "__main__":
    sys.exit(cli.main())
