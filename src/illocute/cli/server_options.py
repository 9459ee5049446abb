"""The options of the commands that start a server."""

import argparse
import os
from typing import TYPE_CHECKING

from illocute.cli.options import natural

if TYPE_CHECKING:
    from illocute.web.guards import Access

TOKEN_VARIABLE = "ILLOCUTE_TOKEN"


def add_server(parser: argparse.ArgumentParser, port: int) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("server")
    add = group.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=natural, default=port, help=f"0 is any free one (default: {port})")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a name of the server")
    return group


def access_of(options: argparse.Namespace, token: str | None = None, **limits: int) -> "Access":
    """The environment's token goes before the given one."""
    from illocute.web.guards import Access

    return Access.of(
        options.host, os.environ.get(TOKEN_VARIABLE) or token, options.allow_host, **limits
    )
