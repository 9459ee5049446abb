"""A token for each project that stays the same from one start of its server to the next."""

import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from illocute.errors import warn

SECRET_BYTES = 32


def token_for(project: Path) -> str:
    """It follows from the project's path and a secret file that only this user can read."""
    file = user_state_path("illocute", appauthor=False) / "secret"
    try:
        secret = _secret_in(file)
    except OSError as error:
        warn(f"{file}: {error.strerror}; so the token lasts only until the server stops")
        secret = secrets.token_bytes(SECRET_BYTES)
    return hmac.new(secret, os.fsencode(project.resolve()), "sha256").hexdigest()[:32]


def _secret_in(file: Path) -> bytes:
    with suppress(FileNotFoundError):
        if len(secret := file.read_bytes()) == SECRET_BYTES:
            return secret
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch(0o600)
    file.write_bytes(secret := secrets.token_bytes(SECRET_BYTES))
    return secret
