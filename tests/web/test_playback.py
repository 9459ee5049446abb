import io
import wave
from urllib.parse import unquote

import av
import numpy as np
import pytest
from starlette.exceptions import HTTPException

from illocute.web.playback import recording_of
from tests.support.projects import assigner_of

RATE, SECONDS = 24_000, 120


def write_mp3(name):
    """Noise and then a sweep, so that the bit rate varies much. Returns the samples."""
    time = np.arange(RATE * SECONDS) / RATE
    sound = 0.5 * np.sin(2 * np.pi * (100 + 4 * time) * time)
    sound[: len(sound) // 2] = np.random.default_rng(0).uniform(-0.5, 0.5, len(sound) // 2)
    with av.open(name, "w") as file:
        track = file.add_stream("libmp3lame", RATE, layout="mono", options={"abr": "1"})
        track.bit_rate = 32_000
        frame = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "fltp", "mono")
        frame.rate = RATE
        sizes = set()
        for packet in [*track.encode(frame), *track.encode(None)]:
            sizes.add(packet.size)
            file.mux(packet)
    assert len(sizes) > 2
    return sound


def test_a_span_of_a_variable_bitrate_mp3_has_the_right_samples():
    sound = write_mp3("talk.mp3")
    spans = [(101.5, 102.5), (119, 125), (130, 131), (5, 4)]
    project = assigner_of([{"audio": "talk.mp3", "start": a, "end": b} for a, b in spans]).project
    response = recording_of(project, 0)
    with wave.open(io.BytesIO(response.body)) as file:
        played = np.frombuffer(file.readframes(-1), np.int16) / 32767
    assert len(played) == RATE and "illocute-remarks" not in response.headers
    assert np.corrcoef(played, sound[round(101.5 * RATE) :][:RATE])[0, 1] > 0.99

    remarks = unquote(recording_of(project, 1).headers["illocute-remarks"])
    assert remarks == "The span ends at 125 s, but talk.mp3 ends at 120.0 s."
    for item, cause in ((2, "the recording ends before 130 s"), (3, "the end, 4, is not after")):
        with pytest.raises(HTTPException, match=f"404: talk.mp3: {cause}"):
            recording_of(project, item)
