"""The annotation page, and the calls that it makes."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from illocute.annotation import views
from illocute.annotation.adjudication import rated, status
from illocute.annotation.assignment import ROUND, Answer, Assigner, Conflict
from illocute.annotation.export import export
from illocute.annotation.retraining import Retrainer
from illocute.errors import IllocuteError
from illocute.evaluation.agreement import agree
from illocute.web.guards import refusal
from illocute.web.replies import as_json, bare_application, static_files

PAGE = Path(__file__).parent / "page"
SOUNDS = {
    ".wav": "audio/wav",
    ".flac": "audio/flac",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".oga": "audio/ogg",
    ".opus": "audio/ogg",
    ".webm": "audio/webm",
}
"""A corpus can name any file as its audio, so only these are sent."""

Number = Annotated[int, Query(ge=-1, lt=1 << 62)]


class Labeller(NamedTuple):
    labeller: str
    mode: str


async def _answer(request: Request) -> Answer:
    """A form on another site cannot send JSON as such."""
    if not request.headers.get("content-type", "").startswith("application/json"):
        raise IllocuteError("the body must be sent as application/json")
    try:
        return msgspec.json.decode(await request.body(), type=Answer)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise IllocuteError(f"not an answer: {error}") from error


def _seat(
    request: Request, labeller: str, mode: Literal["label", "check", "settle"] = "label"
) -> Labeller:
    return Labeller(request.app.state.assigner.name(labeller), mode)


CurrentLabeller = Annotated[Labeller, Depends(_seat)]
Sent = Annotated[Answer, Depends(_answer)]


def application(assigner: Assigner, retrainer: Retrainer) -> FastAPI:
    """It has no guards of its own: `serving.serve` adds them."""
    app, project = bare_application(), assigner.project
    app.state.assigner = assigner
    app.add_exception_handler(Conflict, lambda _, error: refusal(409, str(error)))

    def shown(seat: Labeller, found: tuple[int, str | None] | None) -> Response:
        task = found and views.task(assigner, *seat, *found)
        model = {"learnt": retrainer.learnt, "failure": retrainer.failure}
        return as_json({"task": task, **views.progress(assigner, *seat), **model})

    @app.get("/api/project")
    def about() -> Response:
        named = {"name": ", ".join(project.settings.corpus), "labellers": list(project.labellers())}
        return as_json(
            {**named, "scheme": project.scheme, "choices": project.choices, "round": ROUND}
        )

    @app.get("/api/next")
    def next_item(seat: CurrentLabeller, after: Number = -1) -> Response:
        return shown(seat, assigner.next(*seat, after))

    @app.get("/api/item")
    def one_item(seat: CurrentLabeller, item: Number) -> Response:
        return shown(seat, (item, None))

    @app.post("/api/answer")
    def keep(seat: CurrentLabeller, answer: Sent) -> Response:
        assigner.answer(*seat, answer)
        return shown(seat, assigner.next(*seat, answer.item))

    @app.post("/api/undo")
    def undo(seat: CurrentLabeller, answer: Sent) -> Response:
        assigner.undo(*seat, answer)
        return shown(seat, (answer.item, None))

    @app.get("/api/labels")
    def own_labels(
        seat: CurrentLabeller, search: str = "", label: str = "", offset: Number = 0
    ) -> Response:
        return as_json(views.own_labels(project, seat.labeller, search, label, offset))

    @app.get("/api/disputes")
    def disputes(offset: Number = 0) -> Response:
        return as_json(views.disputes(project, offset))

    @app.get("/api/agreement")
    def agreement() -> Response:
        names, items = rated(project)
        if not any(len(item.labels) - item.labels.count(None) > 1 for item in items):
            return as_json(None)
        return as_json(msgspec.structs.replace(agree(names, items), disagreements=[]))

    app.get("/api/status")(lambda: as_json(status(project)))
    app.get("/api/curve")(lambda: as_json(retrainer.curve()))

    @app.get("/api/export")
    def download(to: str, extras: bool = False) -> Response:
        folder = tempfile.TemporaryDirectory()
        file = Path(folder.name, "labels")
        export(project, str(file), to, extras=extras, folder=project.path.resolve().parent)
        name = f"{project.path.stem}.{to if to in ('jsonl', 'csv', 'tsv', 'conllu') else 'txt'}"
        return FileResponse(file, filename=name, background=BackgroundTask(folder.cleanup))

    @app.get("/api/audio")
    def audio(item: Number) -> Response:
        stored = project.value("SELECT audio FROM items WHERE item = ?", item)
        path = stored and project.recording(stored)
        if not (path and path.suffix.lower() in SOUNDS and path.is_file()):
            return refusal(404, "this item has no recording that a browser can play")
        return FileResponse(path, media_type=SOUNDS[path.suffix.lower()])

    app.mount("/", static_files(PAGE))
    return app
