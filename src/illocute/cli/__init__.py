"""The `illocute` command. Each command's module imports its machinery only when it runs."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence

from illocute import __version__
from illocute._util.overwriting import inputs_protected
from illocute.cli import (
    agree,
    annotate,
    bootstrap,
    cascade,
    concordance,
    convert,
    corpus,
    data,
    evaluate,
    models,
    project,
    serve,
    stats,
    tag,
    train,
)
from illocute.errors import IllocuteError, printing_warnings

COMMANDS = {
    "tag": tag,
    "train": train,
    "bootstrap": bootstrap,
    "cascade": cascade,
    "evaluate": evaluate,
    "annotate": annotate,
    "project": project,
    "agree": agree,
    "stats": stats,
    "concordance": concordance,
    "serve": serve,
    "convert": convert,
    "corpus": corpus,
    "models": models,
    "data": data,
}


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="illocute", description="Tell what an utterance does.")
    root.add_argument("--version", action="version", version=f"illocute {__version__}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.configure(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    return root


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    options = parser().parse_args(arguments)
    try:
        with printing_warnings(), inputs_protected():
            COMMANDS[options.command].run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has had enough. Keep Python from flushing into the closed pipe at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except IllocuteError as error:
        print(f"illocute: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"illocute: {error.filename or 'output'}: {error.strerror or error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("illocute: interrupted", file=sys.stderr)
        return 130
    return 0


def run() -> None:
    """The entry point: `main`, with the settings that belong to a whole process."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts get removed
    # Importing Numba makes many objects and no garbage; sweeping them costs a fifth of a short run.
    gc.set_threshold(1_000_000)
    status = main()
    gc.freeze()
    sys.exit(status)
