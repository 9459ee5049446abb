"""An item's recording, for the page to play. Spans are cut here: browsers seek inexactly in MP3."""

import io
import math
import wave
from pathlib import Path

from fastapi import Response
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException

from illocute.annotation.project import Project
from illocute.audio.recordings import SLACK, RecordingError, wav_of
from illocute.data.utterances import Utterance
from illocute.web.replies import with_remarks

LONGEST_SPAN = 600
"""Seconds."""
MEDIA_TYPES = {
    ".wav": "audio/wav",
    ".flac": "audio/flac",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".oga": "audio/ogg",
    ".opus": "audio/ogg",
    ".webm": "audio/webm",
}
"""A corpus can name any file as its audio, so only these are sent without being decoded."""


def recording_of(project: Project, item: int) -> Response:
    stored, start, end = next(project.rows("audio, start, end", [item]), (None, 0, None))
    if not stored:
        raise HTTPException(404, "this item has no recording")
    path = project.path_of(stored)
    if not (start or end) and path.suffix.lower() in MEDIA_TYPES and path.is_file():
        return FileResponse(path, media_type=MEDIA_TYPES[path.suffix.lower()])
    try:
        return _span(path, start, end, stored)
    except RecordingError as error:
        raise HTTPException(404, error.fault.replace(str(path), stored)) from error


def _span(path: Path, start: float, end: float | None, name: str) -> Response:
    stop = min(end or math.inf, start + LONGEST_SPAN)
    sound = wav_of(Utterance("", audio=str(path), start=start, end=stop))
    with wave.open(io.BytesIO(sound)) as file:
        reached = start + file.getnframes() / file.getframerate()
    remarks = []
    if end and reached < stop - SLACK:
        remarks = [f"The span ends at {end:g} s, but {name} ends at {reached:.1f} s."]
    elif stop != end and reached >= stop - SLACK:
        remarks = [f"Only the first {LONGEST_SPAN // 60} minutes of a span are played."]
    return with_remarks(Response(sound, media_type="audio/wav"), remarks)
