"""`jaxda predict` and `jaxda export`."""

import sys
from argparse import Namespace
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from jaxda import backend, files
from jaxda.config import defaults, override
from jaxda.config_rules import check_values
from jaxda.errors import MAX_LISTED, UserError, printable

# Options that stand in for a manifest's empty cells.
COLUMNS = ("sample_rate", "channel", "units", "rpm", "bpfi", "bpfo", "bsf")


def predict(arguments: Namespace) -> int:
    check_values(override(defaults(), {"data.encoding": arguments.encoding or "utf-8"}))
    backend.configure()
    from jaxda import prediction
    from jaxda.evaluation.formats import csv_table
    from jaxda.model import Model
    from jaxda.readers import manifest

    model = Model(arguments.workdir, arguments.config)
    if arguments.windows and not model.classes:
        raise UserError("--windows is for diagnosis. Remaining life has a row for each snapshot.")
    encoding, data = arguments.encoding or model.config.data.encoding, model.config.data
    fallbacks = {name: value for name in COLUMNS if (value := getattr(arguments, name))}
    table = manifest.gather(arguments.inputs, encoding, prediction.needs(model), fallbacks)
    if data.manifest and data.channels and not arguments.channel:  # As the model was trained.
        table = table.assign(channel=table["channel"].replace("", data.channels))
    outputs = [path for path in (arguments.output, arguments.windows) if path]
    _spare(outputs, [*arguments.inputs, *map(Path, table["_file"])], arguments.workdir)

    read = partial(manifest.stream, encoding=encoding)
    with ExitStack() as stack:
        drafts = {path: stack.enter_context(files.replacing(path.resolve())) for path in outputs}
        streams = {p: stack.enter_context(d.open("w", encoding="utf-8")) for p, d in drafts.items()}

        def per_window(rows: Any) -> None:
            stream = streams[arguments.windows]
            stream.write(csv_table(rows, header=stream.tell() == 0))

        found = prediction.predict(model, table, read, per_window if arguments.windows else None)
        streams.get(arguments.output, sys.stdout).write(csv_table(found))
    for row in found[found["status"] != "ok"].head(MAX_LISTED).itertuples():
        print(printable(f"{row.path} ({row.status}): {row.detail}"), file=sys.stderr)
    counts = ", ".join(f"{n} {status}" for status, n in found["status"].value_counts().items())
    print(f"Recordings: {counts}.", file=sys.stderr)
    failed = found["status"] == "error"
    return 2 if failed.all() else 1 if failed.any() else 0


def export(arguments: Namespace) -> int:
    backend.configure()
    from jaxda.model import Model

    model = Model(arguments.workdir, arguments.config)
    _spare([arguments.output], [], arguments.workdir)
    model.export(arguments.output.resolve())
    front_end = model.card.front_end
    second = f" and {', '.join(front_end.facts)}" if front_end.facts else ""
    second = second if model.classes else " and seconds in service"
    shape = f"(n, {front_end.channels}, {front_end.window})"
    print(f"{arguments.output} takes {shape} at {front_end.rate:g} Hz{second}.")
    if model.classes:
        print(printable(f"Classes: {', '.join(model.classes)}"))
    return 0


def _spare(outputs: list[Path], inputs: list[Path], run: Path) -> None:
    """Refuses an output that would replace an input, the other output, a device or the run."""
    of_run = [*run.glob("*.json*"), *run.glob("*.npz"), run / "test_predictions.csv"]
    taken = {path.resolve() for path in (*inputs, *of_run)}
    for path in outputs:
        if path.resolve() in taken or (path.exists() and not path.is_file()):
            raise UserError(f"Writing {path} would overwrite something needed. Name another file.")
        taken.add(path.resolve())
