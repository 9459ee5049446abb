"""The tagging service: its routes, their OpenAPI description, and a page to try them."""

import codecs
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import FastAPI, Form, Request, Response, UploadFile
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException
from starlette.routing import Route

from illocute import __version__
from illocute.audio.recogniser import Recogniser
from illocute.errors import IllocuteError
from illocute.models.base import Model
from illocute.web import messages
from illocute.web.messages import About, Answer, Answers, Batch, Dialogue, Health, Refusal, Single
from illocute.web.replies import as_json, bare_application, static_files
from illocute.web.tagger import Tagger

PAGE = Path(__file__).parent / "demo"

_SENT = (Single, Batch, Dialogue)
_REFERENCE = "#/components/schemas/{name}"
_EXAMPLES: dict[type, object] = {
    Single: {"text": "Vad kostar bilen?"},
    Batch: {"texts": ["Vad kostar bilen?", {"id": 7, "text": "Stäng dörren."}]},
    Dialogue: {
        "turns": [{"speaker": "A", "text": "Vem ringde?"}, {"speaker": "B", "text": "Kim."}]
    },
}

C = TypeVar("C", bound=messages.Call)


def _described(answer: Any, sent: type | None = None) -> dict[str, Any]:
    """FastAPI would read a body through Pydantic, which takes longer than tagging it."""

    def content(kind: Any, **more: object) -> dict[str, Any]:
        (schema,), _ = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
        return {"content": {"application/json": {"schema": schema, **more}}}

    body = sent and {"requestBody": {"required": True, **content(sent, example=_EXAMPLES[sent])}}
    refused = {"description": "Refused", **content(Refusal)}
    return {"responses": {200: content(answer), "4XX": refused}, "openapi_extra": body}


def application(
    models: Mapping[str, Model], most_bytes: int, recogniser: Recogniser | None = None
) -> FastAPI:
    """It has no guards of its own: `serving.serve` adds them. The first model is the default."""
    taggers = {name: Tagger(name, model, recogniser) for name, model in models.items()}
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
            raise HTTPException(413, f"a request with texts can have up to {most_bytes:,} bytes")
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
        return as_json(await tagger(sent.model).one(sent.text, sent.explain))

    # The route above gives the docs. This one answers, without FastAPI's search for parameters.
    app.router.routes.insert(0, Route("/tag", tag, methods=["POST"]))

    @app.post("/batch", **_described(Answers, Batch))
    async def batch(request: Request) -> Response:
        """Label many texts. Only consecutive records of one `dialogue` are context."""
        sent = await read(request, Batch)
        return as_json(Answers(await tagger(sent.model).many(sent.texts, sent.explain)))

    @app.post("/dialogue", **_described(Answers, Dialogue))
    async def dialogue(request: Request) -> Response:
        """Label turns in their context. Nothing is kept, so send earlier turns along again."""
        sent = await read(request, Dialogue)
        found = await tagger(sent.model).many(sent.turns, sent.explain, True, sent.live)
        return as_json(Answers(found))

    @app.post("/audio", **_described(Answer))
    async def audio(
        audio: UploadFile,
        text: Annotated[str, Form()] = "",
        model: Annotated[str, Form()] = "",
        explain: Annotated[bool, Form()] = False,
    ) -> Response:
        """Label a recording of one utterance, with its words if the model reads them."""
        return as_json(await tagger(model).heard(audio.file, text, explain))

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
    kinds = [*_SENT, Answers, About, Health, Refusal]
    components = app.openapi().setdefault("components", {})
    components["schemas"] |= msgspec.json.schema_components(kinds, ref_template=_REFERENCE)[1]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    app.openapi()["security"] = [{}, {"token": []}]
    return app


def _page(name: str) -> Callable[[], Response]:
    return lambda: FileResponse(PAGE / name)
