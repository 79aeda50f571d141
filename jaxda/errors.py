"""Mistakes that the user can put right, and how to show what they wrote."""

import difflib
import re
from collections.abc import Iterable

MAX_LISTED = 60


class UserError(Exception):
    """Names a cause and a remedy. The commands print it without a traceback and exit with 2."""


def unknown(kind: str, given: str, choices: Iterable[str]) -> UserError:
    """The error for a name that is not among the valid ones."""
    valid = list(choices)
    close = difflib.get_close_matches(given, valid, n=1, cutoff=0.7)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listed = ", ".join(valid[:MAX_LISTED]) + (" and more" if len(valid) > MAX_LISTED else "")
    return UserError(f"Unknown {kind} {given!r}.{hint} Valid choices: {listed}.")


def all_of(faults: Iterable[str]) -> UserError:
    """One error for several faults, so that they can be mended in one go."""
    found = list(faults)
    more = [f"... and {len(found) - MAX_LISTED} more."] if len(found) > MAX_LISTED else []
    return UserError("\n".join([*found[:MAX_LISTED], *more]))


def printable(text: str) -> str:
    """Control characters could move a terminal's cursor or end a table's row."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
