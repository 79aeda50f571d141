"""A task is three filters on a table of recordings: source, target and test."""

from typing import NamedTuple

import pandas as pd

from jaxda.errors import UserError, unknown


class Task(NamedTuple):
    source: pd.DataFrame
    target: pd.DataFrame
    test: pd.DataFrame
    validation: pd.DataFrame  # Held out of the source. It may be empty.


def make_task(
    table: pd.DataFrame,
    source: str,
    target: str,
    source_filter: str = "",
    target_filter: str = "",
    test_filter: str = "",
    validation_filter: str = "",
) -> Task:
    """`source` and `target` name domains; commas pool several. The test is in the target."""
    in_source, in_target = _where(table, "domain", source), _where(table, "domain", target)
    if (in_source & in_target).any():
        raise UserError(
            f"The source ({source}) and the target ({target}) must be different domains. "
            f"Valid choices: {', '.join(table['domain'].unique())}."
        )
    labelled = select(table[in_source], source_filter, "source")
    held_out = select(labelled, validation_filter, "validation") if validation_filter else table[:0]
    if len(held_out) == len(labelled):
        raise UserError("The validation filter takes the whole source. Leave some to train on.")
    return Task(
        labelled.drop(held_out.index),
        select(table[in_target], target_filter, "target"),
        select(table[in_target], test_filter, "test"),
        held_out,
    )


def select(table: pd.DataFrame, conditions: str, role: str) -> pd.DataFrame:
    """The rows that meet all of `column=value,value;column=value`."""
    for condition in filter(str.strip, conditions.split(";")):
        column, equals, values = (part.strip() for part in condition.partition("="))
        if not equals:
            raise UserError(
                f"The {role} filter {condition!r} is not of the form column=value,value."
            )
        if column not in table:
            raise unknown(f"column in the {role} filter", column, table.columns)
        table = table[_where(table, column, values, f"{role} ")]
    return table


def _where(table: pd.DataFrame, column: str, values: str, role: str = "") -> pd.Series:
    cells = table[column].astype(str)
    present = list(cells.unique())
    wanted = [value.strip() for value in values.split(",")]
    for value in wanted:
        if value not in present:
            raise unknown(role + column, value, present)
    return cells.isin(wanted)
