"""A diagnosis task's classes: which column names them, which are kept, and whether they fit."""

import pandas as pd

from jaxda.data.tasks import Task, where
from jaxda.errors import UserError, all_of, unknown

MAX_CLASSES = 1000


def relabel(table: pd.DataFrame, column: str, classes: str) -> pd.DataFrame:
    """An empty label becomes NaN. Such rows stay, whatever `classes` keeps."""
    if column not in table:
        raise unknown("label column", column, [name for name in table if not name.startswith("_")])
    names = table[column].astype(str)
    table = table.assign(label=names.where(names != ""))
    return table[where(table, "label", classes) | table["label"].isna()] if classes else table


def restrict(task: Task, classes: str) -> Task:
    """A partial task: the target and its test keep only these classes."""
    if not classes:
        return task
    if task.target["label"].isna().any():
        raise UserError(
            "data.target_classes picks target rows by their labels, and some have none."
        )
    target, test = (
        rows[where(rows, "label", classes, "target ")] for rows in (task.target, task.test)
    )
    return task._replace(target=target, test=test)


def class_names(task: Task) -> tuple[str, ...]:
    """In the order in which the source lists them."""
    return tuple(task.source["label"].unique())


def check_classes(task: Task) -> Task:
    if found := faults(task):
        raise all_of(found)
    return task


def faults(task: Task) -> list[str]:
    def place(row: dict) -> str:
        return row.get("_where", row["path"])

    labelled = pd.concat([task.source, task.validation])
    found = [
        f"{place(row)}: a source recording needs a label."
        for row in labelled[labelled["label"].isna()].to_dict("records")
    ]
    classes = list(task.source["label"].dropna().unique())
    if not 2 <= len(classes) <= MAX_CLASSES:
        found.append(
            f"The source has {len(classes)} classes ({', '.join(classes[:5])}). "
            f"Diagnosis needs from 2 to {MAX_CLASSES}."
        )
    spellings = pd.Series(classes, dtype=str).groupby(lambda i: classes[i].casefold()).agg(list)
    found += [f"The labels {same} differ only in case." for same in spellings if len(same) > 1]
    rest = pd.concat([task.validation, task.target, task.test]).dropna(subset="label")
    strange = rest[~rest["label"].isin(classes) & ~rest.index.duplicated()]
    return found + [
        f"{place(row)}: the source has no class {row['label']!r}. It has: {', '.join(classes[:30])}."
        for row in strange.to_dict("records")
    ]
