"""The annotation page, and the calls that it makes."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException

from illocute.annotation import views
from illocute.annotation.adjudication import agreement, by_labeller, status
from illocute.annotation.assignment import Assigner, Conflict, Submission
from illocute.annotation.export import export
from illocute.annotation.project import SETTLE
from illocute.annotation.retraining import Retrainer
from illocute.errors import IllocuteError
from illocute.web import playback
from illocute.web.guards import refusal
from illocute.web.replies import as_json, bare_application, static_files, with_remarks

PAGE = Path(__file__).parent / "page"

Number = Annotated[int, Query(ge=-1, lt=1 << 62)]


class Labeller(NamedTuple):
    name: str
    mode: str


async def _answer(request: Request) -> Submission:
    """A form on another site cannot send JSON as such."""
    if not request.headers.get("content-type", "").startswith("application/json"):
        raise IllocuteError("the body must be sent as application/json")
    try:
        return msgspec.json.decode(await request.body(), type=Submission)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise IllocuteError(f"not an answer: {error}") from error


def _labeller(
    request: Request, labeller: str, mode: Literal["label", "check", "settle"] = "label"
) -> Labeller:
    return Labeller(request.app.state.assigner.name(labeller), mode)


def _same_project(request: Request, project: str = "") -> None:
    """A tab names the project that it shows, since another may be served on its port later."""
    if project not in ("", request.app.state.assigner.project.identity):
        raise HTTPException(410, "the server now has another project or scheme; reload this tab")


CurrentLabeller = Annotated[Labeller, Depends(_labeller)]
Sent = Annotated[Submission, Depends(_answer)]


def application(assigner: Assigner, retrainer: Retrainer) -> FastAPI:
    """It has no guards of its own: `serving.serve` adds them."""
    app, project = bare_application(dependencies=[Depends(_same_project)]), assigner.project
    app.state.assigner = assigner
    app.add_exception_handler(Conflict, lambda _, error: refusal(409, str(error)))

    def shown(who: Labeller, found: tuple[int, str | None] | None, **more: object) -> Response:
        task = found and views.task(assigner, *who, *found)
        model = {"learnt": retrainer.learnt, "failure": retrainer.failure}
        return as_json({"task": task, **views.progress(assigner, *who), **model, **more})

    app.get("/api/project")(lambda: as_json(views.about(project)))

    @app.get("/api/next")
    def next_item(who: CurrentLabeller, after: Number = -1) -> Response:
        return shown(who, assigner.next(*who, after))

    @app.get("/api/item")
    def one_item(who: CurrentLabeller, item: Number) -> Response:
        return shown(who, (item, None))

    @app.post("/api/answer")
    def keep(who: CurrentLabeller, answer: Sent) -> Response:
        assigner.answer(*who, answer)
        return shown(who, assigner.next(*who, answer.item))

    @app.post("/api/undo")
    def undo(who: CurrentLabeller, answer: Sent) -> Response:
        change, former = assigner.undo(who.name, answer)
        text = views.excerpt(project, change.item)
        undone = {"label": change.label, "text": text, "former": former and former._asdict()}
        # An item that needs this view's answer again comes back; otherwise the work goes on.
        again = change.mode == who.mode and (not former or who.mode == SETTLE)
        return shown(who, (change.item, None) if again else assigner.next(*who), undone=undone)

    @app.get("/api/labels")
    def own_labels(
        who: CurrentLabeller, search: str = "", label: str = "", offset: Number = 0
    ) -> Response:
        page = views.own_labels(project, who.name, search, label, offset)
        return as_json(page | views.last_change(assigner, who.name))

    @app.get("/api/disputes")
    def disputes(offset: Number = 0) -> Response:
        return as_json(views.disputes(project, offset))

    @app.get("/api/agreement")
    def figures() -> Response:
        if all(len(by_labeller(votes)) < 2 for votes in project.votes(several=True).values()):
            return as_json(None)
        return as_json(msgspec.structs.replace(agreement(project), disagreements=[]))

    app.get("/api/status")(lambda: as_json(status(project)))
    app.get("/api/curve")(lambda: as_json(retrainer.curve()))

    @app.get("/api/export")
    def download(to: str, extras: bool = False) -> Response:
        folder = tempfile.TemporaryDirectory()
        file = Path(folder.name, "labels")
        done = export(project, str(file), to, extras=extras, folder=project.path.resolve().parent)
        name = f"{project.path.stem}.{to if to in ('jsonl', 'csv', 'tsv', 'conllu') else 'txt'}"
        response = FileResponse(file, filename=name, background=BackgroundTask(folder.cleanup))
        return with_remarks(response, done.remarks)

    @app.get("/api/audio")
    def audio(item: Number) -> Response:
        return playback.recording_of(project, item)

    app.mount("/", static_files(PAGE))
    return app
