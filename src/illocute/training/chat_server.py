"""Requests to one OpenAI-compatible server, through the official client."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from illocute.errors import IllocuteError, first_line, needs_extra

with needs_extra("llm", "A language model as teacher"):
    import openai
    from httpx2 import URL, Headers, InvalidURL, Request

KEY_VARIABLE = "ILLOCUTE_API_KEY"
"""Our own, so that a key that is set for one service never goes to another."""
RETRIES = 5
MOST_TOKENS = 2048
"""Room for a model that reasons before it answers."""
_OPTIONAL = {
    "response_format": ("response_format", "schema", "grammar"),
    "temperature": ("temperature",),
    "max_tokens": ("max_tokens",),
}
"""Parameters that some servers refuse, and the words by which their errors name them."""
_REFUSALS = (400, 413, 422)


class Completion(NamedTuple):
    content: str
    refusal: str = ""
    """Why the server would not take this request, such as a filter or a text that is too long."""


class ChatServer:
    """The client waits as `Retry-After` says, and tries again after a passing fault."""

    def __init__(self, address: str) -> None:
        self._url = _checked(address)
        self.address = str(self._url).rstrip("/")
        self._unsupported: set[str] = set()
        self.has_answered = False
        self._client = openai.OpenAI(
            base_url=self.address,
            api_key="unused",
            max_retries=RETRIES,
            http_client=openai.DefaultHttpxClient(
                trust_env=False,
                follow_redirects=False,
                event_hooks={"request": [self._set_headers]},
            ),
        )

    def _set_headers(self, request: Request) -> None:
        """Only these: the client adds an account's headers from the environment."""
        headers = {"Host": self._url.netloc.decode(), "Accept": "application/json"}
        for name in ("Content-Type", "Content-Length", "User-Agent"):
            if name in request.headers:
                headers[name] = request.headers[name]
        request.headers = Headers(
            headers | ({"Authorization": f"Bearer {_key()}"} if _key() else {})
        )

    def only_model(self) -> str:
        with self._faults():
            names = sorted(model.id for model in self._client.models.list().data)
        if len(names) != 1:
            listed = ", ".join(names[:20]) + ", ..." * (len(names) > 20)
            raise self.error(f"name a model with --llm; the server has {listed or 'none'}")
        return names[0]

    def complete(self, model: str, messages: list[Any], schema: dict[str, Any]) -> Completion:
        """Until its first answer, a parameter that the server refuses is dropped for good."""
        held = {"name": "label", "strict": True, "schema": schema}
        wanted: dict[str, Any] = {
            "response_format": {"type": "json_schema", "json_schema": held},
            "temperature": 0,
            "max_tokens": MOST_TOKENS,
        }
        sent = {name: value for name, value in wanted.items() if name not in self._unsupported}
        with self._faults():
            try:
                reply = self._client.chat.completions.create(model=model, messages=messages, **sent)
            except openai.APIStatusError as error:
                if error.status_code not in _REFUSALS:
                    raise
                named = {x for x in sent if any(word in str(error) for word in _OPTIONAL[x])}
                if self.has_answered or not named:
                    return Completion("", _said(error))
                self._unsupported |= named
                return self.complete(model, messages, schema)
            content = reply.choices[0].message.content
        self.has_answered = True
        return Completion(content if isinstance(content, str) else "")

    def error(self, cause: str) -> IllocuteError:
        """Some servers quote the key in their errors."""
        cause = cause.replace(_key(), "[key]") if _key() else cause
        return IllocuteError(f"{self.address}: {cause[:500]}")

    @contextmanager
    def _faults(self) -> Iterator[None]:
        if not (_key().isascii() and _key().isprintable()):
            raise IllocuteError(f"{KEY_VARIABLE} holds characters that no key has")
        try:
            yield
        except openai.APIStatusError as error:
            raise self.error(f"{_advice(error)} ({error.status_code}: {_said(error)})") from None
        except openai.APIConnectionError as error:
            raise self.error(f"no answer: {first_line(error.__cause__ or error)}") from None
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
            raise self.error("the answer is not that of an OpenAI-compatible server") from None


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _checked(address: str) -> URL:
    """No error repeats the address, which may hold a secret."""
    try:
        url = URL(address.strip())
    except InvalidURL:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise IllocuteError("a language model's address looks like http://localhost:8080/v1")
    if url.userinfo or url.query or url.fragment:
        raise IllocuteError(f"the address takes no password or query; put a key in {KEY_VARIABLE}")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return url.copy_with(path=path or "/v1")


def _said(error: openai.APIStatusError) -> str:
    message = error.body.get("message") if isinstance(error.body, dict) else None
    return message if isinstance(message, str) else first_line(error)


def _advice(error: openai.APIStatusError) -> str:
    headers = error.response.headers
    if error.response.is_redirect:
        return f"it redirects to {headers.get('location')}, and texts go only where you say"
    if error.status_code in (401, 403):
        return f"it refuses the key in {KEY_VARIABLE}" if _key() else f"set {KEY_VARIABLE} to a key"
    if error.status_code == 404:
        return "it has no such model or path; an address usually ends in /v1"
    wait = f", and says Retry-After: {headers['retry-after']}" if "retry-after" in headers else ""
    return f"the server fails{wait}; the answers so far are saved, so run this again later"
