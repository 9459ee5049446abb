"""Speech to text with a Whisper model, cut into utterances."""

import re
import threading
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from illocute._util.progress import progress
from illocute.audio import pauses, recordings
from illocute.audio.pitch import NO_VOICE, RATE
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError, first_line, needs_extra

DEFAULT = "openai/whisper-small"
TOKENS_A_SECOND = 16
"""More than anybody says. The limit ends a recogniser's endless repetition."""
_NOISE = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*")
"""How Whisper writes what is not speech: [Music], (laughs)."""


class Segment(NamedTuple):
    text: str
    start: float
    end: float


class Recogniser:
    """A Whisper model, loaded when it is first needed. Threads take turns to use it."""

    def __init__(self, name: str | None = None) -> None:
        self.name, self._turn = name or DEFAULT, threading.Lock()

    def load(self) -> None:
        """Load it now, so that a fault shows at once."""
        _ = self._loaded

    def utterances(self, file: str, language: str) -> Iterator[Segment]:
        """Each segment of speech between pauses. Silence never reaches the recogniser."""
        with needs_extra("asr", "transcribing a recording"):
            import swift_f0  # noqa: F401
            import transformers  # noqa: F401
        whole, found = Utterance("", file=file, audio=file), False
        with self._turn, progress("transcribing", "utterances") as advance:
            for first, sound in pauses.segments(recordings.stream(whole, RATE)):
                start, end, found = first / RATE, (first + len(sound)) / RATE, True
                yield Segment(self._text(sound, language), round(start, 2), round(end, 2))
                advance(1)
        with recordings.naming_record(whole):
            if not found:
                raise recordings.SoundError(NO_VOICE)

    def _text(self, sound: np.ndarray, language: str) -> str:
        processor, network = self._loaded
        inputs = processor(sound, sampling_rate=RATE, return_tensors="pt").input_features
        known = getattr(network.generation_config, "lang_to_id", None) or ()
        code = language.lower().partition("-")[0]
        options = {"language": code, "task": "transcribe"} if f"<|{code}|>" in known else {}
        limit = min(16 + len(sound) * TOKENS_A_SECOND // RATE, 440)
        tokens = network.generate(inputs.to(network.device), max_new_tokens=limit, **options)
        text = processor.batch_decode(tokens, skip_special_tokens=True)[0]
        return " ".join(_NOISE.sub(" ", text).split())

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        with needs_extra("asr", "transcribing a recording"):
            import torch
            import transformers

            from illocute._util.hardware import best_device
        path = Path(self.name).expanduser()
        if not path.is_dir() and (self.name.count("/") != 1 or self.name[0] in "./~"):
            raise IllocuteError(f"{self.name}: no such folder, nor a name like {DEFAULT}")
        source = str(path) if path.is_dir() else self.name
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            processor = transformers.WhisperProcessor.from_pretrained(source)
            network = transformers.WhisperForConditionalGeneration.from_pretrained(
                source, dtype=torch.float32, use_safetensors=True
            )
        except Exception as error:  # transformers raises many unrelated types
            cause = first_line(error)
            raise IllocuteError(f"{self.name}: cannot load the recogniser: {cause}") from error
        return processor, network.to(best_device())
