"""The tagging service: its routes, their OpenAPI description, and a page to try them."""

import codecs
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

import msgspec
from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Form, Request, Response, UploadFile
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException
from starlette.routing import Route

from illocute import __version__
from illocute.audio.recogniser import Recogniser
from illocute.audio.recordings import LONGEST
from illocute.errors import IllocuteError
from illocute.formats.base import ReadOptions
from illocute.models.base import Model
from illocute.web import messages, uploads
from illocute.web.guards import size_in_words
from illocute.web.messages import (
    About,
    Answer,
    Answers,
    Batch,
    Call,
    Dialogue,
    Health,
    Limits,
    Pitch,
    Refusal,
    Single,
    TaggedTurns,
    TranscriptText,
)
from illocute.web.replies import as_json, bare_application, static_files, with_remarks
from illocute.web.tagger import Tagger

PAGE = Path(__file__).parent / "demo"

_SENT = (Single, Batch, Dialogue, TranscriptText)
_REFERENCE = "#/components/schemas/{name}"
_EXAMPLES: dict[type, object] = {
    Single: {"text": "Vad kostar bilen?"},
    Batch: {"texts": ["Vad kostar bilen?", {"id": 7, "text": "Stäng dörren."}]},
    Dialogue: {
        "turns": [{"speaker": "A", "text": "Vem ringde?"}, {"speaker": "B", "text": "Kim."}]
    },
    TranscriptText: {"text": "Speaker 1: Vem ringde?\nSpeaker 2: Kim."},
}
_FILE = {"description": "The tagged file", "content": {"application/octet-stream": {}}}

C = TypeVar("C", bound=Call)
Field = Annotated[str, Form()]


def _described(answer: Any, sent: type | None = None) -> dict[str, Any]:
    """FastAPI would read a body through Pydantic, which takes longer than tagging it."""

    def content(kind: Any, **more: object) -> dict[str, Any]:
        (schema,), _ = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
        return {"content": {"application/json": {"schema": schema, **more}}}

    body = sent and {"requestBody": {"required": True, **content(sent, example=_EXAMPLES[sent])}}
    refused = {"description": "Refused", **content(Refusal)}
    return {
        "responses": {200: content(answer) if answer else _FILE, "4XX": refused},
        "openapi_extra": body,
    }


def application(
    models: Mapping[str, Model],
    most_bytes: int,
    recogniser: Recogniser | None = None,
    most_uploaded: int = 25 << 20,
) -> FastAPI:
    """It has no guards of its own: `serving.serve` adds them. The first model is the default."""
    taggers = {name: Tagger(name, model, recogniser) for name, model in models.items()}
    unpacked = most_uploaded * messages.UNPACKED_TIMES
    limits = Limits(most_bytes, most_uploaded, unpacked, messages.MOST_RECORDS, LONGEST)
    pitch_threads = CapacityLimiter(1)
    app = bare_application(
        title="illocute",
        version=__version__,
        description="Tells what an utterance does. [Try the models](./).",
        openapi_url="/openapi.json",
    )

    def tagger(name: str) -> Tagger:
        if found := taggers.get(name or next(iter(taggers))):
            return found
        raise HTTPException(404, f"unknown model; this server has {', '.join(taggers)}")

    async def read(request: Request, kind: type[C]) -> C:
        if int(request.headers.get("content-length", 0)) > most_bytes:
            raise HTTPException(
                413, f"a request with texts can have up to {size_in_words(most_bytes)}"
            )
        try:
            body = (await request.body()).removeprefix(codecs.BOM_UTF8)
            return msgspec.json.decode(body, type=kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            hint = "; upload recordings to /audio" * ("audio`" in str(error))
            raise IllocuteError(f"not a valid request: {str(error)[:200]}{hint}") from error

    @app.post("/tag", **_described(Answer, Single))
    async def tag(request: Request) -> Response:
        """Label one text."""
        sent = await read(request, Single)
        return as_json(await tagger(sent.model).one(sent.text, sent))

    # The route above gives the docs. This one answers, without FastAPI's search for parameters.
    app.router.routes.insert(0, Route("/tag", tag, methods=["POST"]))

    @app.post("/batch", **_described(Answers, Batch))
    async def batch(request: Request) -> Response:
        """Label many texts. Only consecutive records of one `dialogue` are context."""
        sent = await read(request, Batch)
        return as_json(await tagger(sent.model).encoded(sent.texts, sent))

    @app.post("/dialogue", **_described(Answers, Dialogue))
    async def dialogue(request: Request) -> Response:
        """Label turns in their context. Nothing is kept, so send earlier turns along again."""
        sent = await read(request, Dialogue)
        return as_json(await tagger(sent.model).encoded(sent.turns, sent, True, sent.live))

    @app.post("/transcript", **_described(TaggedTurns, TranscriptText))
    async def transcript(request: Request) -> Response:
        """Find the speakers and turns in a transcript, and label the turns in their context."""
        sent = await read(request, TranscriptText)
        return as_json(await tagger(sent.model).transcript(sent.text, sent))

    @app.post("/file", response_class=Response, **_described(None))
    async def tag_file(
        file: UploadFile,
        model: Field = "",
        to: Field = "",
        format: Field = "",
        encoding: Field = "",
        text_column: Field = "",
        split: Annotated[bool, Form()] = False,
        resolve: Annotated[bool, Form()] = False,
    ) -> Response:
        """Label a file, as `illocute tag` does, but without the recordings that it names."""
        options = ReadOptions(format or None, encoding or None, text_column or None, split=split)
        name, content, remarks = await tagger(model).file(
            file.file, file.filename or "", options, to, limits, resolve
        )
        headers = {"content-disposition": f"attachment; filename*=utf-8''{quote(name)}"}
        return with_remarks(Response(content, 200, headers, "application/octet-stream"), remarks)

    @app.post("/audio", **_described(Answer))
    async def audio(
        audio: UploadFile,
        text: Field = "",
        model: Field = "",
        explain: Annotated[bool, Form()] = False,
        min_score: Annotated[float | None, Form(ge=0, le=1)] = None,
    ) -> Response:
        """Label a recording of one utterance, with its words if the model reads them."""
        call = Call(explain=explain, min_score=min_score)
        return as_json(await tagger(model).recording(audio.file, text, call))

    @app.post("/pitch", **_described(Pitch))
    async def pitch(audio: UploadFile) -> Response:
        """The pitch of a recording."""
        return as_json(
            await to_thread.run_sync(uploads.pitch_of, audio.file, limiter=pitch_threads)
        )

    @app.get("/limits", **_described(Limits))
    async def list_limits() -> Response:
        """How much a request may hold."""
        return as_json(limits)

    @app.get("/models", **_described(list[About]))
    async def list_models() -> Response:
        """The models of this server."""
        return as_json([tagger.about for tagger in taggers.values()])

    @app.get("/health", **_described(Health))
    async def health() -> Response:
        """Answers once every model is ready."""
        return as_json(Health("ok", __version__))

    for path, name in (("/", "index.html"), ("/docs", "docs.html")):
        app.get(path, include_in_schema=False)(_page(name))
    app.mount(
        "/static", static_files(PAGE, ("illocute.web", "page"), ("fastapi_offline", "static"))
    )
    kinds = [*_SENT, Answers, TaggedTurns, Pitch, Limits, About, Health, Refusal]
    components = app.openapi().setdefault("components", {})
    components["schemas"] |= msgspec.json.schema_components(kinds, ref_template=_REFERENCE)[1]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    app.openapi()["security"] = [{}, {"token": []}]
    return app


def _page(name: str) -> Callable[[], Response]:
    return lambda: FileResponse(PAGE / name)
