"""Synthetic speech with a chosen final intonation. It needs the program espeak-ng.

recording = Recording.of(say("천천히 가고 있어", "ko+f2"))
write("rising.wav", recording.repitched("high_rise", np.random.default_rng(0)))
"""

import io
import json
import subprocess
import sys
import wave
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self
from unittest import mock

import numpy as np
import soxr

RATE, STEP = 16_000, 0.005
CONTOURS = ("high_rise", "low_rise", "fall_rise", "level", "fall")
VARIANTS = ("m1", "f1", "m2", "f2", "m3", "f3", "m4", "f4", "m5", "f5", "m6", "m7")
"""Speakers of espeak-ng. A voice is a language and one of these, such as `ko+f2`."""
PIPER = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
"""Neural English voices from rhasspy/piper-voices, downloaded when first used."""


def say(text: str, voice: str = "en-us", speed: float = 1.0, language: str = "en") -> np.ndarray:
    """The text as mono samples at RATE. A Piper voice says another `language` with an accent."""
    if voice in PIPER:
        sound, rate = _piper(text, voice, speed, language)
    else:
        spoken = _espeak(text, "-v", voice, "-s", str(round(160 * speed)), "--stdout")
        with wave.open(io.BytesIO(spoken)) as file:
            sound = np.frombuffer(file.readframes(len(spoken)), "<i2") / 32768
            rate = file.getframerate()
    return soxr.resample(sound.astype(np.float32), rate, RATE)


def write(path: str | Path, sound: np.ndarray) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.clip(sound, -1, 1) * 32767).astype("<i2").tobytes())


def _espeak(text: str, *options: str) -> bytes:
    command = ["espeak-ng", "-b", "1", *options]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


@cache
def _piper_voice(name: str) -> tuple[Any, dict[str, Any]]:
    import onnxruntime
    from huggingface_hub import hf_hub_download

    network, config = (
        hf_hub_download("rhasspy/piper-voices", PIPER[name] + s) for s in ("", ".json")
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.set_seed(0)
    return onnxruntime.InferenceSession(network, options), json.loads(Path(config).read_bytes())


def _piper(text: str, name: str, speed: float, language: str) -> tuple[np.ndarray, int]:
    session, config = _piper_voice(name)
    known, scales = config["phoneme_id_map"], config["inference"]
    language = config["espeak"]["voice"] if language == "en" else language
    sounds = " ".join(_espeak(text, "-q", "--ipa", "-v", language).decode().split())
    ids = [i for s in f"^{sounds}." if s in known for i in known[s] + known["_"]] + known["$"]
    inputs = {
        "input": np.array([ids]),
        "input_lengths": np.array([len(ids)]),
        "scales": np.float32([scales["noise_scale"], 1 / speed, scales["noise_w"]]),
    }
    return session.run(None, inputs)[0].ravel(), config["audio"]["sample_rate"]


def ending(contour: str, rng: np.random.Generator) -> list[tuple[float, float]]:
    """The turning points of a plain contour: shares of its length, and semitones from its start."""
    between = rng.uniform
    if contour == "fall_rise":
        low = -between(3, 6)
        return [(0, 0), (between(0.4, 0.6), low), (1, low + between(3.5, 7))]
    spans = {"high_rise": (7, 12), "low_rise": (2.5, 4), "level": (-0.3, 0.3), "fall": (-8, -4)}
    return [(0, 0), (1, between(*spans[contour]))]


@cache
def _world() -> Any:
    """pyworld asks pkg_resources for its own version, and setuptools no longer has that."""
    sys.modules["pkg_resources"], usual = mock.Mock(), sys.modules.get("pkg_resources")
    import pyworld

    del sys.modules["pkg_resources"]
    sys.modules.update({"pkg_resources": usual} if usual else {})
    return pyworld


class Recording(NamedTuple):
    """Speech taken apart by the WORLD vocoder, so that it can be given any pitch."""

    pitch: np.ndarray
    """In hertz, every STEP seconds; 0 where there is no voice."""
    spectrum: np.ndarray
    noise: np.ndarray

    @classmethod
    def of(cls, sound: np.ndarray) -> Self:
        world, sound = _world(), sound.astype(np.float64)
        rough, times = world.dio(sound, RATE, f0_floor=60, frame_period=1000 * STEP)
        pitch = world.stonemask(sound, rough, times, RATE)
        spectrum = world.cheaptrick(sound, pitch, times, RATE)
        noise = world.d4c(sound, pitch, times, RATE)
        power = spectrum.sum(1)
        heard = (noise[:, 1] < 0.5) & (power > power.max() / 1000)
        return cls(pitch * heard, spectrum, noise)

    def repitched(self, contour: str, rng: np.random.Generator) -> np.ndarray:
        """The same words, a little higher or lower, with the contour on their last voiced part."""
        voiced = np.flatnonzero(self.pitch)
        middle = np.median(self.pitch[voiced])
        tones = np.clip(12 * np.log2(self.pitch[voiced] / middle), -5, 5) * rng.uniform(0.2, 0.6)
        length = min(round(rng.uniform(0.28, 0.45) / STEP), len(voiced) * 2 // 3)
        tones[:-length] *= np.minimum(np.arange(len(voiced) - length)[::-1] * STEP / 0.15, 1)
        tones[-length:] = np.interp(np.linspace(0, 1, length), *np.transpose(ending(contour, rng)))
        pitch = np.zeros_like(self.pitch)
        pitch[voiced] = max(middle, 105) * 2 ** ((tones + rng.uniform(-1, 3)) / 12)
        return self.sung(pitch)

    def sung(self, pitch: np.ndarray) -> np.ndarray:
        sound = _world().synthesize(pitch, self.spectrum, self.noise, RATE, 1000 * STEP)
        return (0.7 * sound / np.abs(sound).max()).astype(np.float32)
