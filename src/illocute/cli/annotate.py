"""Label a corpus in the browser, while a model learns which utterances to ask about."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import illocute
from illocute.cli.options import add_reading, add_seed, natural, reading
from illocute.cli.server_options import access_of, add_server
from illocute.errors import IllocuteError, needs_extra
from illocute.formats.names import compression_of
from illocute.training.strategies import STRATEGIES

if TYPE_CHECKING:
    from illocute.annotation.project import Project
    from illocute.models.base import Model

PORT = 8750
COLUMNS = tuple(f"{name}_column" for name in ("text", "speaker", "dialogue", "label"))
FIXED = ("max_words", "import_as", "format", "encoding", *COLUMNS)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a corpus, or a project to go on with")
    add("--scheme", help="a bundled name or a file (default: the project's, else the model's)")
    add("-p", "--project", type=Path, help="default: the corpus's name with .sqlite, here")
    add("-m", "--model", help="a model whose opinions guide the choice (default: multi)")
    add("--strategy", choices=STRATEGIES, type=str.lower, help=f"default: {STRATEGIES[0]}")
    new = parser.add_argument_group("for a new project").add_argument
    new(
        "--max-words",
        type=natural,
        metavar="N",
        help="offer no longer texts; 0 offers all (default: 7 for a scheme of fragments, else 0)",
    )
    new("--import-as", metavar="NAME", help="keep the corpus's own labels, as this labeller's")
    add_seed(parser)
    add_server(parser, PORT)
    add_reading(parser, labelled=True)


def _project_path(options: argparse.Namespace) -> Path:
    corpus = Path(options.files[0])
    name = (corpus.with_suffix("") if compression_of(corpus.name) else corpus).stem
    return options.project or Path(f"{name}.sqlite")


def _opened(options: argparse.Namespace, model: "Model | None") -> "Project":
    from illocute.annotation.creation import checksums, create
    from illocute.annotation.project import Project, is_project, valid_name
    from illocute.annotation.sources import remember
    from illocute.data.scheme import Scheme
    from illocute.models.loader import DEFAULT_MODEL

    files, scheme = options.files, options.scheme and Scheme.load(options.scheme)
    fixed = {name: value for name in FIXED if (value := getattr(options, name)) is not None}
    fixed |= {"seed": options.seed} if options.seed else {}
    if any(map(is_project, files)):
        if files[1:] or options.project:
            raise IllocuteError("give either one project, or the files of a corpus")
        project = Project(files[0])
    elif (sums := checksums(files)) and (path := _project_path(options)).exists():
        project = Project(path)
        if project.settings.checksums != sums:
            raise IllocuteError(
                f"{path}: this project was made from another corpus, or another state of it; "
                f"go on with 'illocute annotate {path}', or name a new project with --project"
            )
    else:
        scheme = scheme or (model or illocute.load()).scheme
        labeller = options.import_as and valid_name(options.import_as)
        chosen = {"most_words": options.max_words, "labeller": labeller, "seed": options.seed}
        project = create(path, files, scheme, reading(options), **chosen)
        project.change(made_with=fixed, model=DEFAULT_MODEL)
    for name, value in fixed.items():
        if project.settings.made_with.get(name) != value:
            raise IllocuteError(
                f"{project.path}: this project was not made with --{name.replace('_', '-')} "
                f"{value}; leave that out, or name a new project with --project"
            )
    named = options.model and (
        str(Path(options.model).resolve()) if Path(options.model).exists() else options.model
    )
    changes = {"scheme": scheme, "strategy": options.strategy, "model": named}
    project.change(**{name: value for name, value in changes.items() if value})
    corpus = [file for file in files if not is_project(file)]
    if corpus or project.settings.sources:  # or the corpus would no longer be found by its name
        remember(project, [*corpus, *filter(None, [options.scheme])])
    return project


def run(options: argparse.Namespace) -> None:
    with needs_extra("web", "The annotation page"):
        from illocute.annotation.assignment import Assigner
        from illocute.annotation.project import is_project
        from illocute.annotation.retraining import Retrainer
        from illocute.web.annotation import application
        from illocute.web.serving import address_of, listen, serve
        from illocute.web.tokens import token_for

    first = options.files[0]
    access = access_of(
        options, token_for(Path(first) if is_project(first) else _project_path(options))
    )
    model = illocute.load(options.model) if options.model else None
    with listen(options.host, options.port) as listener, _opened(options, model) as project:
        settings, assigner = project.settings, Assigner(project)
        if settings.model and not model:
            try:
                model = illocute.load(settings.model)
            except IllocuteError as error:
                print(f"Going on without the project's model. {error}", file=sys.stderr)
        print(
            f"{project.path}: {settings.candidates:,} of {settings.size:,} records are on offer. "
            "Every label is saved at once; stop with Ctrl-C.",
            file=sys.stderr,
        )
        print(address_of(listener, access), flush=True)
        # A request gives up the interpreter lock many times, and each time waits for the learner.
        sys.setswitchinterval(0.0005)
        with Retrainer(assigner, model) as retrainer, suppress(KeyboardInterrupt):
            serve(application(assigner, retrainer), listener, access)
