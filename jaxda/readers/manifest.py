"""A manifest: a CSV with one row for each of the user's recordings."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jaxda.data.recordings import ORDERS, Dataset
from jaxda.errors import UserError, all_of
from jaxda.readers import signals
from jaxda.readers.text_table import codec

MAX_BYTES, MAX_ROWS = 200_000_000, 500_000
MAX_ORDER = {"bpfi": 50, "bpfo": 50, "bsf": 20, "ftf": 1}  # Beyond any bearing's.
IN_G = {"": 1.0, "g": 1.0, "m/s2": 1 / 9.80665, "mm/s2": 1 / 9806.65}
TRUTH = dict.fromkeys(("true", "1", "yes", "y"), True) | dict.fromkeys(
    ("false", "0", "no", "n", ""), False
)
SPLITS = {"": "", "train": "train", "test": "test", "validation": "validation", "val": "validation"}
NUMBERS = ("sample_rate", "rpm", "time", *ORDERS)
NAMES = ("domain", "label", "unit", "channel")


def dataset(path: Path, goal: str, encoding: str) -> Dataset:
    return as_dataset(read(path, encoding, needs(goal)), partial(signal, encoding=encoding))


def as_dataset(table: pd.DataFrame, read_row: Callable[[dict[Any, Any]], np.ndarray]) -> Dataset:
    """`read_row` gives a row's signal in its own units."""
    if faults := [fault for row in table["_faults"] for fault in row]:
        raise all_of(faults)

    def read_rows(rows: pd.DataFrame) -> list[np.ndarray]:
        found, faults, size = [], [], 0
        for row in rows.to_dict("records"):
            try:
                found.append(read_row(row) * np.float32(row["_in_g"]))
            except UserError as error:
                faults.append(f"{row['_where']}: {error}")
            if found and (size := size + found[-1].size) > signals.MAX_SAMPLES:
                raise UserError(f"The task has over {signals.MAX_SAMPLES:,} samples. List fewer.")
        if faults:
            raise all_of(faults)
        return found

    return Dataset(table, read_rows, own=True)


def needs(goal: str) -> tuple[str, ...]:
    return ("domain", "label") if goal == "diagnosis" else ("domain", "unit", "time", "failed")


def signal(row: dict[Any, Any], encoding: str) -> np.ndarray:
    return signals.read(Path(row["_file"]), row["channel"], encoding)


def read(path: Path, encoding: str, required: tuple[str, ...] = ()) -> pd.DataFrame:
    return tabulate(_rows(path, encoding, required), path.parent, required, {})


def gather(
    paths: list[Path], encoding: str, required: tuple[str, ...], fallbacks: dict[str, str]
) -> pd.DataFrame:
    """The rows of those that are manifests, and a row for each signal file."""
    rows = []
    for path in paths:
        if _is_manifest(path, encoding):
            rows += [row | {"_folder": str(path.parent)} for row in _rows(path, encoding, required)]
        elif required:
            raise UserError(
                f"{path} is not a manifest. Remaining life needs one, with unit and time."
            )
        else:
            rows.append({"path": str(path), "_where": str(path)})
    return tabulate(rows, Path(), required, fallbacks)


def _is_manifest(path: Path, encoding: str) -> bool:
    if path.suffix.lower() not in signals.TEXT or not path.is_file():
        return False
    with path.open(encoding=codec(encoding), errors="replace") as file:
        return _find_header(file.read(2**14).splitlines()) is not None


def tabulate(
    rows: list[dict[str, str]], folder: Path, required: tuple[str, ...], fallbacks: dict[str, str]
) -> pd.DataFrame:
    """Further columns: `_where` names each row, `_faults` lists what is wrong with it, `_file` is
    its path from here, and `_in_g` scales it. `fallbacks` fill empty cells."""
    filled = [name for name in required if name not in ("label", "failed")]
    table = pd.DataFrame([_parse(cells, folder, filled, fallbacks) for cells in rows])
    if "unit" in table and "time" in required:
        _settle_lives(table)
    return table


def _parse(
    cells: dict[str, str], folder: Path, filled: list[str], fallbacks: dict[str, str]
) -> dict[str, Any]:
    """One row's values. A cell that is wrong adds to `_faults`."""
    given = fallbacks | {name: cell for name, cell in cells.items() if cell}
    row: dict[str, Any] = {"channel": "", "split": "", "sample_rate": ""} | cells | given
    faults = []

    def attempt(column: str, convert: Any, otherwise: Any = math.nan) -> Any:
        try:
            return convert(row.get(column, ""))
        except KeyError:
            choices = {"units": IN_G, "failed": TRUTH, "split": SPLITS}[column]
            faults.append(f"{column} is {row[column]!r}. Use {', '.join(filter(None, choices))}.")
        except (UserError, ValueError) as error:
            faults.append(f"{column}: {error}")
        return otherwise

    file = folder / row.get("_folder", "") / row["path"].replace("\\", "/")
    for name in (name for name in NAMES if name in row):
        row[name] = re.sub(
            r"^'(?=[-+=@])", "", row[name]
        )  # As they keep text from being a formula.
        row[name] = re.sub(r"^(\d+)[.,]0$", r"\1", row[name])  # As spreadsheets write integers.
    for name in NUMBERS:
        if name in row and (name != "time" or name in filled):
            row[name] = attempt(name, lambda text, name=name: _number(name, text))
    row["split"] = attempt("split", lambda text: SPLITS[text.lower()], "")
    row["_in_g"] = attempt("units", lambda text: IN_G[_unit(text)], 1.0)
    if "failed" in row:
        row["failed"] = attempt("failed", lambda text: TRUTH[text.lower()], False)
    if not row["path"]:
        faults.append("The path is empty.")
    elif not faults:
        row["sample_rate"] = attempt("sample_rate", lambda rate: _rate(file, rate))
    faults += [f"The {name} is empty." for name in filled if not cells[name]]
    where = row["_where"]
    return row | {"_file": str(file), "_faults": [f"{where}: {fault}" for fault in faults]}


def _rows(path: Path, encoding: str, required: tuple[str, ...]) -> list[dict[str, str]]:
    if not path.is_file():
        raise UserError(f"There is no manifest at {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES // 10**6} MB, the limit for a manifest.")
    try:
        lines = io.StringIO(path.read_text(codec(encoding))).readlines()
    except UnicodeError as error:
        raise signals.undecodable(path, encoding) from error
    if len(lines) > MAX_ROWS:
        raise UserError(f"{path} has over {MAX_ROWS:,} rows, the limit for a manifest.")
    if (found := _find_header(lines[:100])) is None:
        raise UserError(f"{path} is not a manifest: no header line has a column named path.")
    first, separator = found
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True)
    header = [_column(cell) for cell in next(reader)]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise UserError(f"{path} has two columns named {twice[0]}.")
    if absent := [name for name in required if name not in header]:
        other = "configs/rul.py" if "label" in absent and "time" in header else ""
        other = other or ("configs/diagnose.py" if "label" in header and "time" in absent else "")
        hint = f" For these columns use {other}." if other else ""
        raise UserError(f"{path} lacks the columns: {', '.join(absent)}.{hint}")
    rows = []
    for record in reader:
        cells, where = [cell.strip() for cell in record], f"{path}, row {first + reader.line_num}"
        if any(cells[len(header) :]):
            raise UserError(f"{where} has more cells than the header. Quote a cell with a comma.")
        if any(cells) and not cells[0].startswith("# "):
            named = dict(zip(header, cells + [""] * len(header), strict=False))
            rows.append({k: v for k, v in named.items() if k} | {"_where": where})
    if not rows:
        raise UserError(f"{path} lists no recordings.")
    return rows


def _find_header(lines: list[str]) -> tuple[int, str] | None:
    for number, line in enumerate(lines):
        splits = {mark: re.split(mark, line) for mark in ",;\t"}
        separator = max(splits, key=lambda mark: len(splits[mark]))
        if "path" in map(_column, splits[separator]):
            return number, separator
    return None


def _column(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().strip('"').strip().lower()).lstrip("_")


def _unit(text: str) -> str:
    return re.sub(r"[\s^*]", "", text.lower()).replace("²", "2")


def _number(column: str, text: str) -> float:
    if not text:
        return math.nan
    digits = re.sub(r"\s", "", text)
    grouped = {"sample_rate": r"\d{0,2}[.,]", "rpm": r"\d?[.,]", "time": r"\d{0,2},"}.get(column)
    if grouped and re.fullmatch(rf"[1-9]{grouped}\d{{3}}", digits):
        raise UserError(f"{text!r} could be thousands or decimals. Write it without the mark.")
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        raise UserError(f"{text!r} is not a plain number.") from None
    if not (0 <= value < 1e12 if column == "time" else 0 <= value <= 1e8):
        raise UserError(f"{text} is out of range.")
    if value >= MAX_ORDER.get(column, math.inf):
        raise UserError(f"{text} looks like Hz. Give it as a multiple of the shaft's speed.")
    return value if value or column == "time" else math.nan


def _rate(file: Path, given: float) -> float:
    stored = signals.stored_rate(file)
    if stored and abs(given - stored) > 1:
        raise UserError(f"it is {given:g} here and {stored:g} in {file}.")
    if not stored and math.isnan(given):
        raise UserError("none is given. State it in Hz.")
    return stored or given


def _settle_lives(table: pd.DataFrame) -> None:
    """A unit has failed if its last row says so."""
    faults = defaultdict(list)
    for unit, life in table.sort_values("time").groupby("unit"):
        last = life.index[-1]
        if "failed" in life and life["failed"].any() and not life["failed"].iloc[-1]:
            faults[last].append(f"Unit {unit} has failed on an earlier row, but not on its last.")
        if "domain" in life and life["domain"].nunique() > 1:
            faults[last].append(f"Unit {unit} is in several domains. Give each its own name.")
        for row in life.index[life["time"].duplicated() & life["time"].notna()]:
            faults[row].append(f"Unit {unit} has this time twice.")
        if "failed" in life:
            table.loc[life.index, "failed"] = life["failed"].iloc[-1]
    for row, found in faults.items():
        table.at[row, "_faults"].extend(f"{table.at[row, '_where']}: {text}" for text in found)
