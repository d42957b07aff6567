"""The ``fastsets`` command: parses the arguments and hands over to ``fastsets.commands``."""

import argparse
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

import fastsets
from fastsets import commands
from fastsets.errors import InputError
from fastsets.studies.running.interrupts import interruptible

USAGE_ERROR = 2
INTERRUPTED = 130
CLOSED_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USAGE_ERROR, f"{self.prog}: {message} (see {self.prog} --help)\n")


def build_parser() -> argparse.ArgumentParser:
    """Return the parser, with a subcommand for each module of ``fastsets.commands``."""
    parser = _Parser(prog="fastsets", description=(fastsets.__doc__ or "").partition("\n")[0])
    parser.add_argument("--version", action="version", version=f"fastsets {fastsets.__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        if not name.startswith("_"):
            module = importlib.import_module(f"{commands.__name__}.{name}")
            summary = (module.__doc__ or "").partition("\n")[0]
            subparser = subparsers.add_parser(name, help=summary, description=module.__doc__)
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A bug gives a traceback."""
    name = "fastsets"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has every letter.
    try:
        with interruptible():
            arguments = build_parser().parse_args(argv)
            name = f"fastsets {arguments.command}"
            arguments.words = list(sys.argv[1:] if argv is None else argv)
            status = arguments.run(arguments)
            sys.stdout.flush()
        return status
    except BrokenPipeError:
        # A reader such as `head` has had enough. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    except (InputError, OSError) as error:
        print(f"{name}: {' '.join(str(error).split())}", file=sys.stderr)
        return USAGE_ERROR
    except KeyboardInterrupt:
        print(f"{name}: interrupted", file=sys.stderr)
        return INTERRUPTED
