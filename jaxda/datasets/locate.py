"""Find a data set's published files at any depth, and fetch those that are absent."""

import functools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from importlib import resources
from pathlib import Path
from urllib.parse import unquote

from jaxda import files
from jaxda.datasets import download
from jaxda.errors import MAX_LISTED, UserError

Copies = dict[str, dict[str, list[int]]]  # Bearing, folder, the numbers of its snapshots.


def walk(root: Path) -> Iterator[tuple[str, list[str]]]:
    """Each folder with its files' names."""
    seen = set()
    for folder, children, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        # Hidden folders may be half-unpacked downloads, and links may form a loop.
        children[:] = [] if real in seen else sorted(c for c in children if not c.startswith("."))
        seen.add(real)
        yield folder, names


def published(dataset: str, urls: Mapping[str, str]) -> dict[str, Path]:
    """The path of each named file. `urls` gives each one's address, or that of its zip file."""
    home = files.data_root() / dataset
    found = _find(home, urls)
    if len(found) < len(urls) and dataset != "cwru":  # Names such as 97.mat say too little.
        found = _find(home.parent, urls) | found
    wanted = dict.fromkeys(url for name, url in urls.items() if name not in found)
    for url in wanted:
        name = unquote(url.rpartition("/")[2])
        destination = home / "published" / name.removesuffix(".zip")
        try:
            if placed := _find(home, [name]):
                download.unpack(placed[name], destination)
            else:
                download.download(download.Archive(url, checksums()[name]), destination)
        except (UserError, OSError) as error:
            raise _missing(dataset, home, urls, _find(home, urls) | found, str(error)) from error
    found = _find(home, urls) | found if wanted else found
    if len(found) < len(urls):
        raise _missing(dataset, home, urls, found, f"Move {home / 'published'} away to fetch anew.")
    return found


@functools.cache
def checksums() -> dict[str, str]:
    """SHA-256 by file name. They are checked on download only: saved copies often differ."""
    lines = resources.files(__package__).joinpath("checksums.txt").read_text("utf-8").splitlines()
    return {name: digest for digest, name in (line.split("  ") for line in lines)}


def _find(root: Path, wanted: Iterable[str]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for folder, names in walk(root):
        found = {name: Path(folder, name) for name in set(wanted) & set(names)} | found
    return found


def _missing(
    dataset: str, home: Path, wanted: Iterable[str], found: Iterable[str], cause: str
) -> UserError:
    absent = [name for name in wanted if name not in found][:MAX_LISTED]
    return UserError(
        f"{dataset} lacks {', '.join(absent)}. {cause}\n"
        f"Put the published files anywhere under {home} (JAXDA_DATA sets the data root).\n"
        "To try jaxda on simulated data instead, add :demo to the config's name."
    )


def lives(home: Path, counts: Mapping[str, int], pattern: str) -> Copies:
    """The folders named after each bearing: under `home`, or else anywhere in the data root."""
    numbered = re.compile(re.sub(r"\\\{.*\\\}", r"(\\d+)", re.escape(pattern)))
    for root in (home, home.parent):
        copies: Copies = {unit: {} for unit in counts}
        for folder, names in walk(root):
            if (unit := Path(folder).name) in counts:
                numbers = sorted(int(m[1]) for name in names if (m := numbered.fullmatch(name)))
                copies[unit] |= {folder: numbers} if numbers else {}
        if all(_whole(copies[unit], count) for unit, count in counts.items()):
            break
    return copies


def whole_lives(
    copies: Copies, counts: Mapping[str, int], pattern: str, title: str, remedy: str
) -> dict[str, str]:
    """The folder of each life. A shortened one would give wrong labels, so it is refused."""
    folders = {unit: _whole(copies[unit], count) for unit, count in counts.items()}
    faults = []
    for unit in (unit for unit, folder in folders.items() if not folder):
        found = []
        for folder, numbers in copies[unit].items():
            gaps = sorted(set(range(1, numbers[-1])) - set(numbers))
            gap = f", with a gap at {pattern.format(gaps[0])}" if gaps else ""
            found.append(f"{folder} has {len(numbers)}{gap}")
        faults.append(f"  {unit}, of {counts[unit]} snapshots: {'; '.join(found) or 'not found'}")
    if faults:
        raise UserError("\n".join([f"{title} lacks a whole life for:", *faults, remedy]))
    return folders


def _whole(copies: Mapping[str, list[int]], count: int) -> str:
    return next((at for at, numbers in copies.items() if numbers == list(range(1, count + 1))), "")
