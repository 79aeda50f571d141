"""Fetch files and unpack archives. Each appears under its name only once it is whole."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from jaxda.errors import UserError

TIMEOUTS = (4, 30)  # Seconds to connect, and between two reads.
MAX_NESTING = 4
MAX_UNPACKED_BYTES = 50 * 10**9


class Archive(NamedTuple):
    url: str
    sha256: str


def download(archive: Archive, destination: Path) -> None:
    """A zip file becomes a folder. A silent server or a wrong checksum raises `UserError`."""
    import pooch

    with _staging(destination) as stage:
        if destination.exists():  # Another process fetched it while this one waited.
            return
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUTS)
        try:
            pooch.retrieve(
                archive.url, f"sha256:{archive.sha256}", "download", stage, downloader=downloader
            )
        except OSError as error:
            raise UserError(f"Could not download {archive.url} ({error}).") from error
        except ValueError as error:
            raise UserError(f"The download of {archive.url} has the wrong checksum.") from error
        fetched = stage / "download"
        is_zip = archive.url.endswith(".zip")
        (_extract(fetched, stage / "data") if is_zip else fetched).rename(destination)


def unpack(archive: Path, destination: Path) -> None:
    with _staging(destination) as stage:
        if not destination.exists():
            _extract(archive, stage / "data").rename(destination)


@contextmanager
def _staging(destination: Path) -> Iterator[Path]:
    """A hidden folder, which no reader looks into, held by one process at a time."""
    stage = destination.with_name(f".{destination.name}.partial")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(destination.with_name(f".{destination.name}.lock")):
        shutil.rmtree(stage, ignore_errors=True)  # What a killed process left.
        stage.mkdir()
        try:
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def _extract(archive: Path, folder: Path, depth: int = 1) -> Path:
    """With the archives inside it. `zipfile` keeps every member within the folder."""
    if depth > MAX_NESTING:
        raise UserError(f"{archive.name} is nested in more than {MAX_NESTING} archives.")
    folder.mkdir(exist_ok=True)
    try:
        with zipfile.ZipFile(archive) as contents:
            if sum(member.file_size for member in contents.infolist()) > MAX_UNPACKED_BYTES:
                raise UserError(f"{archive.name} unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB.")
            members = [name for name in contents.namelist() if not name.startswith("__MACOSX/")]
            paths = [Path(contents.extract(member, folder)) for member in members]
    except (zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{archive.name} is damaged ({error}). Fetch it again.") from error
    for inner in paths:
        if inner.suffix.lower() == ".zip" and inner.is_file():
            _extract(inner, inner.with_suffix(""), depth + 1)
            inner.unlink()
    return folder
