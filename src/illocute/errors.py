"""The errors and warnings that users see."""

import re
import sys
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_collected: ContextVar[dict[str, None] | None] = ContextVar("warnings", default=None)


class IllocuteError(Exception):
    """A fault in what the user gave us. The message names the place and the cause."""

    def __str__(self) -> str:
        """One line, even if it quotes a value with line breaks or terminal codes in it."""
        return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], super().__str__())


class OverwriteError(IllocuteError):
    """An output that would replace something that the run reads."""


class InputError(IllocuteError):
    """A file that cannot be read as it stands."""

    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(f"{file}: {cause}" if line is None else f"{file}, line {line}: {cause}")
        self.file, self.line, self.cause = file, line, cause

    def __reduce__(self) -> tuple[type, tuple[str, int | None, str]]:
        return type(self), (self.file, self.line, self.cause)


class IllocuteWarning(UserWarning):
    """Something that the user must know of a run that goes on, such as what was passed over."""


def warn(message: str) -> None:
    """A command prints each distinct message once, on standard error."""
    line = str(IllocuteError(message))
    if (collected := _collected.get()) is None:
        warnings.warn(line, IllocuteWarning, stacklevel=1)
    else:
        collected[line] = None


@contextmanager
def collecting_warnings() -> Iterator[Collection[str]]:
    """Gather this thread's distinct warnings, for a server to send to whoever caused them."""
    collected: dict[str, None] = {}
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


@contextmanager
def printing_warnings() -> Iterator[None]:
    """Show each of our warnings once, as a plain line, whatever the filters of the process."""
    # Python forgets what it has shown whenever a library changes a filter.
    with warnings.catch_warnings(action="always", category=IllocuteWarning):
        usual, shown = warnings.showwarning, set[str]()

        def show(message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
            if category is not IllocuteWarning:
                usual(message, category, *place, **more)
            elif str(message) not in shown:
                shown.add(str(message))
                print(f"illocute: {message}", file=sys.stderr)

        warnings.showwarning = show
        yield


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a missing import into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise IllocuteError(
            f"{purpose} needs the package '{error.name}', which comes with the '{extra}' extra. "
            f'In your copy of illocute, run: pip install ".[{extra}]"'
        ) from error


def first_line(error: BaseException) -> str:
    """What another library's error says, cut to fit inside one of our messages."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
