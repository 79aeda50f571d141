"""The `jaxda` command. Heavy libraries are imported only once the arguments have been read."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

import jaxda
from jaxda import backend
from jaxda.config import check_values, override
from jaxda.config_files import load_config
from jaxda.errors import UserError

OVERRIDES = "Change any setting with --config.NAME=VALUE, as in --config.train.epochs=5."


def main(argv: Sequence[str] | None = None) -> int:
    """Exits with 0 on success, 1 if a seed or job failed, and 2 on a mistake by the user."""
    arguments, rest = _parser().parse_known_args(argv)
    try:
        return arguments.command(arguments, _overrides(rest))
    except (UserError, OSError) as error:
        print(f"jaxda: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as stop:
        print("jaxda: stopped. Run the same command again to resume.", file=sys.stderr)
        return 128 + getattr(stop, "signal_number", signal.SIGINT)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("jaxda", description=jaxda.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=jaxda.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    train = commands.add_parser(
        "train", help="train one experiment, or resume it", epilog=OVERRIDES, allow_abbrev=False
    )
    train.add_argument(
        "--config",
        required=True,
        metavar="FILE[:PRESET]",
        help="a file, or a shipped config's name",
    )
    train.add_argument("--workdir", type=Path, help="default: a readable name under runs/")
    train.set_defaults(command=_train)
    return parser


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


def _train(arguments: argparse.Namespace, changes: dict[str, str]) -> int:
    config = override(load_config(arguments.config), changes)
    check_values(config)
    backend.configure()
    from jaxda import experiment, results

    outcome, folder = experiment.run(config, arguments.workdir)
    print(results.describe(outcome, folder))
    return 1 if outcome["failed"] else 0
