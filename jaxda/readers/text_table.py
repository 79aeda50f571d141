"""Find the numbers in an instrument's text file: its separator, decimal mark and first row."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from jaxda.errors import UserError
from jaxda.readers.channels import CHUNK, PEEK, Column, Contents

MAX_TITLE_LINES = 300
MAX_LINE = 2**16
SPACES = r"\s+"


def codec(encoding: str) -> str:
    """Python's name for it: a byte-order mark is no part of the text."""
    return "utf-8-sig" if encoding.lower().replace("-", "") == "utf8" else encoding


def open_text(path: Path, encoding: str) -> Contents:
    with path.open(encoding=codec(encoding)) as file:
        head = itertools.islice(iter(lambda: file.readline(MAX_LINE), ""), MAX_TITLE_LINES + PEEK)
        lines = [line.removesuffix("\n") for line in head]
    if any(len(line) == MAX_LINE for line in lines):
        raise UserError("Its lines are too long for a table. Save it with one row per sample.")
    numeric = [line for line in lines if re.search(r"(^|[,;\s])\"?[-+]?[.,]?\d", line)]
    if not numeric:
        raise UserError(f"It has no numbers in its first {MAX_TITLE_LINES} lines.")
    sample = numeric[len(numeric) * 3 // 4 :]  # Past any title, and more than a footer.
    separator, decimal = _marks(sample, lines)
    rows = [_split(line, separator) for line in lines]
    shapes = [tuple(_is_number(cell, decimal) for cell in row) for row in rows]
    typical = max(found := shapes[lines.index(sample[0]) :], key=lambda s: any(s) * found.count(s))
    if not any(typical):
        raise UserError(f"It is not a table of numbers: a line reads {sample[0][:60]!r}.")

    def is_data(row: list[str]) -> bool:
        cells = [cell for cell, number in zip(row, typical, strict=False) if number and cell]
        return (
            len(row) == len(typical) and bool(cells) and all(_is_number(c, decimal) for c in cells)
        )

    first = next(i for i, row in enumerate(rows) if is_data(row))
    if len(typical) > 1 and rows[first] in _numbered_headers(len(typical)):
        first += 1
    headers = [row for row in rows[:first] if len(row) == len(typical) and any(row)][-2:]
    data = [row for row in rows[first:] if is_data(row)][:PEEK]
    columns = [
        Column(
            tuple(row[i] for row in headers if row[i]),
            np.array([(row[i] or "nan").replace(",", ".") for row in data], float)
            if kept
            else None,
        )
        for i, kept in enumerate(typical)
    ]

    def chunks(chosen: Sequence[int]) -> Iterator[np.ndarray]:
        with path.open(encoding=codec(encoding)) as file:
            for _ in range(first):
                file.readline()
            options = {"sep": separator, "decimal": decimal, "skipinitialspace": True}
            blanks = {"keep_default_na": False, "na_values": [""]}
            for table in pd.read_csv(file, header=None, chunksize=CHUNK, **options, **blanks):
                yield _numbers(table.dropna(how="all")[list(chosen)], decimal)

    return Contents(columns, chunks)


def _marks(sample: list[str], lines: list[str]) -> tuple[str, str]:
    """The separator and the decimal mark."""
    line, text = sample[len(sample) // 2].strip(), "\n".join(sample)
    if ";" in line or "\t" in line:
        return ";" if ";" in line else "\t", "," if "," in text else "."
    if "," not in text:
        return SPACES, "."
    if re.search(r'"-?\d+,\d+([eE][-+]?\d+)?"', text):
        return ",", ","
    if "." in text or ", " in text:
        return ",", "."
    if re.search(r"\d +[-+]?\d", line):
        return SPACES, ","
    if any(row.count(",") > 1 for row in sample) or re.search(",-", text):
        return ",", "."
    # Either one column with decimal commas, or two of whole numbers.
    header = next((row for row in reversed(lines) if re.match(r'\s*"?[^\W\d]', row)), None)
    if re.search(r",0\d|^\s*-0,|,\d+[eE]", text, re.M) or (header and "," not in header):
        return SPACES, ","
    if header:
        return ",", "."
    raise UserError(
        f"A line such as {line!r} could be one number with a decimal comma, or two. "
        "Add a header line that names each column."
    )


def _split(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return [cell.strip('"') for cell in line.split()]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _is_number(cell: str, decimal: str) -> bool:
    pattern = rf"[-+]?((\d+[{decimal}]?\d*|[{decimal}]\d+)(e[-+]?\d+)?|nan|inf)"
    return re.fullmatch(pattern, cell, re.I) is not None


def _numbered_headers(width: int) -> list[list[str]]:
    """What pandas writes for columns without names."""
    numbers = [str(i) for i in range(width)]
    return [numbers, ["", *numbers[:-1]]]


def _numbers(table: pd.DataFrame, decimal: str) -> np.ndarray:
    for name, cells in table.select_dtypes(exclude="number").items():
        text = cells.fillna("nan").astype(str).str.strip()
        if wrong := [(row, cell) for row, cell in text.items() if not _is_number(cell, decimal)]:
            raise UserError(f"Data row {wrong[0][0] + 1} has {wrong[0][1]!r} in place of a number.")
        table[name] = text.str.replace(",", ".").astype(float)
    return table.to_numpy(np.float32)
