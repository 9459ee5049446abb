"""The errors that users see."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class IllocuteError(Exception):
    """A fault in what the user gave us. The message names the place and the cause."""

    def __str__(self) -> str:
        """One line, even if it quotes a value with line breaks or terminal codes in it."""
        return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], super().__str__())


class InputError(IllocuteError):
    """A file that cannot be read as it stands."""

    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(f"{file}: {cause}" if line is None else f"{file}, line {line}: {cause}")
        self.file, self.line, self.cause = file, line, cause

    def __reduce__(self) -> tuple[type, tuple[str, int | None, str]]:
        return type(self), (self.file, self.line, self.cause)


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
