"""The `jaxda` command's arguments and exit status. The commands themselves are in `commands`."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

import jaxda
from jaxda import commands
from jaxda.errors import UserError, printable

OVERRIDES = "Change any setting with --config.NAME=VALUE, as in --config.train.epochs=5."


def main(argv: Sequence[str] | None = None) -> int:
    """Exits with 0 on success, 1 if a seed or job failed, and 2 on a mistake by the user."""
    arguments, rest = _parser().parse_known_args(argv)
    try:
        if "changes" in arguments:
            arguments.changes = _overrides(rest)
        elif rest:
            raise UserError(f"Unknown argument {rest[0]!r}. See --help.")
        return arguments.command(arguments)
    except (UserError, OSError) as error:
        print(*map(printable, f"jaxda: {error}".split("\n")), sep="\n", file=sys.stderr)
        return 2
    except KeyboardInterrupt as stop:
        print("jaxda: stopped. Run the same command again to go on.", file=sys.stderr)
        return 128 + getattr(stop, "signal_number", signal.SIGINT)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("jaxda", description=jaxda.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=jaxda.__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, summary: str, trains: bool = False) -> argparse.ArgumentParser:
        command = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(command=getattr(commands, name))
        if trains:
            command.epilog = OVERRIDES
            command.set_defaults(changes={})
            command.add_argument("--workdir", type=Path, help="default: a readable name in runs/")
        return command

    named = "a file or a shipped name, such as"
    train = add("train", "train one experiment, or resume it", trains=True)
    train.add_argument(
        "--config", required=True, metavar="FILE[:PRESET]", help=f"{named} mcd_oc_phm:demo"
    )

    sweep = add("sweep", "train what a launch file lists, and print its table", trains=True)
    sweep.add_argument("launch", metavar="FILE[:PRESET]", help=f"{named} mcd_oc:small")
    sweep.add_argument("--methods", default="", metavar="A,B", help="only these rows")
    sweep.add_argument("--tasks", default="", metavar="A,B", help="only these columns")
    sweep.add_argument("--dry-run", action="store_true", help="list the jobs, and write nothing")
    sweep.add_argument(
        "--workers", type=_count, default=1, help="processes that train side by side; default 1"
    )
    slurm = sweep.add_argument_group("Slurm", "The resources are those of each array task.")
    slurm.add_argument("--slurm", action="store_true", help="submit a job array")
    slurm.add_argument("--partition")
    slurm.add_argument("--account")
    slurm.add_argument("--gpus", type=_count)
    slurm.add_argument("--cpus", type=_count)
    slurm.add_argument("--memory", help="such as 16G")
    slurm.add_argument(
        "--time", dest="minutes", type=_count, help="after which it saves and requeues; default 240"
    )
    slurm.add_argument("--no-wait", action="store_true", help="return once it is submitted")

    add("status", "show how far a sweep has come").add_argument("workdir", type=Path, metavar="DIR")

    report = add("report", "compare the runs in a folder")
    report.add_argument("workdir", type=Path, metavar="DIR")
    report.add_argument("--format", choices=commands.FORMATS.values(), help="default: by --output")
    report.add_argument("--output", type=Path, help=f"a file: {', '.join(commands.FORMATS)}")
    report.add_argument(
        "--select",
        metavar="RULE",
        help="choose settings and epochs by source_validation, importance_weighted, information, "
        "neighbourhood_density, or the oracle, which uses target labels",
    )
    return parser


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _overrides(words: Sequence[str]) -> dict[str, str]:
    changes, remaining = {}, iter(words)
    for word in remaining:
        if not word.startswith("--config."):
            raise UserError(f"Unknown argument {word!r}. See --help. {OVERRIDES}")
        name, equals, value = word.removeprefix("--config.").partition("=")
        if not equals and (value := next(remaining, "--")).startswith("--"):
            raise UserError(f"{word} needs a value, as in {word}=VALUE.")
        changes[name] = value
    return changes
