"""Tag over HTTP: an API with its docs, and a page to try the models."""

import argparse
import gc
import sys
from contextlib import suppress

from illocute.cli.options import add_preprocessors, load, positive
from illocute.cli.server_options import access_of, add_server
from illocute.errors import IllocuteError, needs_extra

PORT = 8760


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--model",
        action="append",
        help="a bundled name, a model folder or a rule file; repeatable, and the first is the "
        "default (default: every bundled model, sv first)",
    )
    parser.add_argument(
        "--recogniser",
        metavar="NAME",
        help="for recordings without text: a Whisper model's folder or Hugging Face name",
    )
    add = add_server(parser, PORT).add_argument
    add("--max-json", type=positive, default=1, metavar="MIB", help="in a request (default: 1)")
    add("--max-upload", type=positive, default=25, metavar="MIB", help="the same (default: 25)")
    add_preprocessors(parser)


def run(options: argparse.Namespace) -> None:
    with needs_extra("web", "The service"):
        import fastapi_offline  # noqa: F401
        import python_multipart  # noqa: F401

        from illocute.web.service import application
        from illocute.web.serving import address_of, listen, serve
    from illocute.audio.recogniser import Recogniser
    from illocute.models.loader import bundled, locate

    sources = options.model or sorted(bundled(), key=lambda name: name != "sv")
    named: dict[str, str] = {}
    for source in sources:
        other = named.setdefault(name := locate(source).resolve().name, source)
        if not locate(other).samefile(locate(source)):
            raise IllocuteError(f"{other} and {source} would both be called {name}; rename one")
    access = access_of(options, most_bytes=max(options.max_json, options.max_upload) << 20)
    with listen(options.host, options.port) as listener:
        models = {name: load(source, options) for name, source in named.items()}
        if recogniser := options.recogniser and Recogniser(options.recogniser):
            recogniser.load()
        app = application(models, options.max_json << 20, recogniser, options.max_upload << 20)
        gc.freeze()
        gc.set_threshold(2000)  # commands put off collecting, which a server cannot afford
        print(f"Serving {', '.join(models)}; stop with Ctrl-C.", file=sys.stderr)
        print(address_of(listener, access), flush=True)
        with suppress(KeyboardInterrupt):
            serve(app, listener, access)
