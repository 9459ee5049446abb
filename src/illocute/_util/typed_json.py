"""Reading a JSON file that a person wrote, with errors in plain words."""

import json
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

T = TypeVar("T")

_KINDS = {
    "object": "an object in { }",
    "array": "a list in [ ]",
    "str": "a text in quotes",
    "bool": "true or false",
    "int": "a number",
    "float": "a number",
    "null": "null",
}
_SYNTAX = {
    "Expecting ','": "a comma or a closing bracket is missing",
    "Expecting ':'": "a colon is missing",
    "Expecting property": "a name in double quotes must come here, or the comma before it must go",
    "Expecting value": "a value must come here, or the comma before it must go",
    "Illegal trailing": "a comma cannot come before a closing bracket",
    "Invalid control": "a closing quote is missing, or a text has a line break or a tab",
    "Unterminated": "a closing quote is missing",
    "Extra data": "something follows the last bracket",
}


def read_typed(path: Path, kind: type[T]) -> T:
    """Raises a ValueError that names the place and the cause."""
    try:
        return msgspec.convert(json.loads(path.read_text("utf-8-sig")), kind)
    except UnicodeError as error:
        raise ValueError("the file must be saved as UTF-8") from error
    except RecursionError as error:
        raise ValueError("its brackets are nested too deeply") from error
    except json.JSONDecodeError as error:
        causes = (text for start, text in _SYNTAX.items() if error.msg.startswith(start))
        place = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"{place}: this is not JSON: {next(causes, error.msg)}") from error
    except msgspec.ValidationError as error:
        raise ValueError(_reworded(str(error), kind)) from error


def _reworded(message: str, kind: type) -> str:
    cause, _, path = message.removesuffix("`").partition(" - at `$")
    place: list[str] = []
    expected: Any = inspect.type_info(kind)
    for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", path):
        place.insert(0, f"'{name}'" if name else f"entry {int(index) + 1}")
        expected = _fields(expected)[name] if name else expected.item_type
    where = " of ".join(place) or "the file"
    if found := re.fullmatch(r"Object contains unknown field `(.*)", cause, re.DOTALL):
        names = ", ".join(_fields(expected))
        return f"{where} has the unknown key '{found[1].removesuffix('`')}'; the keys are {names}"
    if found := re.fullmatch(r"Object missing required field `(\w+)`?", cause):
        return f"{where} needs the key '{found[1]}'"
    if found := re.fullmatch(r"Expected `(\w+)`, got `(\w+)`?", cause):
        wanted, given = (_KINDS.get(name, name) for name in found.groups())
        keys = f" with the keys {', '.join(_fields(expected))}" * bool(_fields(expected))
        return f"{where} must be {wanted}{keys}, not {given}"
    return f"{where}: {cause}" if place else cause


def _fields(described: Any) -> dict[str, Any]:
    return {field.encode_name: field.type for field in getattr(described, "fields", ())}
