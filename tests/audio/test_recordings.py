import gc
import io
import json
import sys
import wave
from pathlib import Path

import av
import numpy as np
import pytest

from illocute.audio import decoding, recordings
from illocute.audio.recordings import RecordingError, samples
from illocute.data.utterances import Utterance, Utterances
from illocute.formats.examples import read_examples

CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "libmp3lame", "ogg": "libopus", "m4a": "aac"}


def sweep(seconds, rate):
    """A tone that never repeats, so that any shift in time shows."""
    t = np.arange(round(seconds * rate)) / rate
    return (0.4 * np.sin(2 * np.pi * (150 * t + 10 * t**2))).astype(np.float32)


def record(name, sound, rate, layout="mono"):
    with av.open(name, "w") as container:
        track = container.add_stream(CODECS[name.rsplit(".")[-1]], rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.repeat(sound, track.channels)[None], "flt", layout)
        frame.rate, frame.pts = rate, 0
        container.mux([*track.encode(frame), *track.encode(None)])


def hear(audio, **span):
    return samples(Utterance("", audio=audio, **span), 16000)


def likeness(found, wanted):
    return np.corrcoef(found[: len(wanted)], wanted)[0, 1]


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize(("rate", "layout"), [(8000, "mono"), (48000, "stereo")])
def test_each_format_gives_the_same_sound_and_the_same_span(suffix, rate, layout):
    record(name := f"a.{suffix}", sweep(8, rate), rate, layout)
    wanted = sweep(8, 16000)
    assert likeness(hear(name), wanted) > 0.97
    span = hear(name, start=5.25, end="6,5")
    assert abs(len(span) - 20000) <= 1 and likeness(span, wanted[84000:103990]) > 0.97
    assert np.std(span) == pytest.approx(np.std(wanted), rel=0.15)


@pytest.mark.parametrize("suffix", ["flac", "mp3", "ogg", "m4a"])
def test_a_span_is_read_without_the_rest(suffix, monkeypatch):
    record(name := f"a.{suffix}", sweep(100, 8000), 8000)
    decoded, real = [], decoding._samples_in

    def counting(frame):
        decoded.append(frame.samples / frame.rate)
        return real(frame)

    monkeypatch.setattr(decoding, "_samples_in", counting)
    assert len(hear(name, start="1:10", end=71)) == 16000
    assert 1 <= sum(decoded) < 4


def test_arrays_of_any_type_and_layout():
    sound, wanted = sweep(1, 44100), sweep(1, 16000)
    for audio in [
        (sound, 44100),
        (sound.tolist(), 44100.0),
        (np.stack([sound, sound]), np.int64(44100)),
        ((np.stack([sound, sound], 1) * 32767).astype(np.int16), 44100),
        ((sound * 128 + 128).round().astype(np.uint8), 44100),
        {"array": sound, "sampling_rate": 44100},
    ]:
        found = samples(Utterances.of([{"audio": audio}]).detail(0), 16000)
        assert found.dtype == np.float32 and np.abs(found - wanted)[100:-100].max() < 0.02


@pytest.mark.parametrize(
    ("audio", "span", "cause"),
    [
        ("gone.wav", {}, "gone.wav: no such file"),
        (".", {}, "not a file"),
        ("nothing.wav", {}, "nothing.wav: the recording is empty"),
        ("silent.wav", {}, "silent.wav: the recording is silent"),
        ("words.wav", {}, "damaged or in an unknown format"),
        ("list.ffconcat", {}, "damaged or in an unknown format"),
        ("a.wav", {"start": 9}, "ends before 9 s"),
        ("a.wav", {"start": 1, "end": 0.5}, "not after the start"),
        ("a.wav", {"end": "soon"}, "'end' must be a number of seconds"),
        ("a.wav", {"start": -1}, "'start' must be a number of seconds"),
        (np.ones(9), {}, "an array and its sample rate"),
        ((np.ones(9), 0), {}, "a sample rate of 0"),
        ((np.zeros(0), 8000), {}, "empty"),
        ((np.full(900, np.nan), 8000), {}, "not numbers"),
        ((np.full(900, 1e30), 8000), {}, "not numbers"),
        (None, {}, "has no audio"),
    ],
)
def test_a_fault_names_the_record_the_file_and_the_cause(audio, span, cause):
    record("a.wav", sweep(2, 8000), 8000)
    record("silent.wav", np.zeros(8000, np.float32), 8000)
    Path("nothing.wav").touch()
    Path("words.wav").write_text("not a sound\n" * 50)
    Path("list.ffconcat").write_text("ffconcat version 1.0\nfile a.wav\n")
    with pytest.raises(RecordingError, match=f"^in.jsonl, line 3: .*{cause}"):
        hear(audio, file="in.jsonl", line=3, **span)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "m4a"])
def test_a_file_that_is_cut_short_has_lost_its_ending(suffix):
    record(name := f"a.{suffix}", sweep(4, 16000), 16000)
    Path(name).write_bytes(Path(name).read_bytes()[: Path(name).stat().st_size * 3 // 4])
    with pytest.raises(RecordingError, match="damaged"):
        hear(name)


def test_examples_may_be_recordings_alone_with_paths_relative_to_their_file():
    Path("set").mkdir()
    record("set/a.wav", sweep(2, 8000), 8000)
    Path("set/a.csv").write_text("Clips\n\nAudio;Start;Label\na.wav;0,5;x\na.wav;;y\n;;y\n")
    rows = [{"audio": "a.wav", "end": 1, "label": "x"}, {"text": "so", "label": "y"}]
    Path("set/a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    *heard, read = read_examples(["set/a.csv", "set/a.jsonl"]).utterances
    assert [len(samples(utterance, 8000)) for utterance in heard] == [12000, 16000, 8000]
    assert read.audio is None


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="counts threads as Linux does")
@pytest.mark.parametrize("suffix", CODECS)
def test_decoding_leaves_no_thread_behind(suffix):
    record(name := f"a.{suffix}", sweep(1, 8000), 8000, "stereo")
    hear(name)
    gc.disable()
    try:
        before = len(list(Path("/proc/self/task").iterdir()))
        for _ in range(10):
            hear(name)
        assert len(list(Path("/proc/self/task").iterdir())) <= before
    finally:
        gc.enable()


def test_eight_channels_are_mixed():
    record("a.m4a", sweep(1, 16000), 16000, "7.1")
    assert likeness(hear("a.m4a"), sweep(1, 16000)) > 0.97


@pytest.mark.parametrize("into_last_page", [0, 10, 60])
def test_an_ogg_file_without_its_whole_last_page_is_cut_short(into_last_page):
    record("a.ogg", sweep(5, 16000), 16000)
    content = Path("a.ogg").read_bytes()
    Path("a.ogg").write_bytes(content[: content.rindex(b"OggS") + into_last_page])
    with pytest.raises(RecordingError, match="cut short"):
        hear("a.ogg")
    assert likeness(hear("a.ogg", end=1), sweep(1, 16000)) > 0.97


def test_a_file_s_bytes_are_heard_as_the_file_is():
    record("a.flac", sweep(2, 8000), 8000)
    given = {"bytes": Path("a.flac").read_bytes(), "path": None}
    assert np.array_equal(hear(given, start=1), hear("a.flac", start=1))


@pytest.mark.parametrize("index", ["0", "1"])
def test_a_late_span_of_a_variable_bitrate_mp3_is_exact(index):
    """The bit rate rises halfway, so a place guessed from the file's size is far out."""
    rate, rng = 16000, np.random.default_rng(0)
    sound = np.concatenate([np.zeros(60 * rate), rng.normal(0, 0.1, 60 * rate)]).astype("f4")
    with av.open("a.mp3", "w", options={"write_xing": index}) as container:
        options = {"flags": "+qscale", "global_quality": "472"}
        track = container.add_stream("libmp3lame", rate, options, layout="mono")
        frame = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
        frame.rate, frame.pts = rate, 0
        container.mux(packets := [*track.encode(frame), *track.encode(None)])
    assert packets[-100].size > 2 * packets[100].size

    def played(**span):
        with wave.open(
            io.BytesIO(recordings.wav_of(Utterance("", audio="a.mp3", **span), rate))
        ) as f:
            return np.frombuffer(f.readframes(f.getnframes()), np.int16)

    span = played(start=100, end=102)
    assert len(span) == 2 * rate and likeness(span, played()[100 * rate : 102 * rate]) > 0.999
    with pytest.raises(RecordingError, match="ends before 130 s"):
        played(start=130, end=131)


@pytest.mark.parametrize("span", [{}, {"start": 0.5, "end": 1.25}, {"end": 9}])
def test_a_wav_file_is_read_directly_as_ffmpeg_reads_it(span, monkeypatch):
    record("a.wav", sweep(2, 22050), 22050, "stereo")
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "av", None)
        direct = hear("a.wav", **span)
    monkeypatch.setattr(decoding, "_plain_wav", lambda _: None)
    assert np.allclose(direct, hear("a.wav", **span), atol=1e-6)


def test_a_missing_extra_is_the_fault_of_the_recording_that_needs_it(monkeypatch):
    record("a.flac", sweep(1, 16000), 16000)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(RecordingError, match=r"a\.flac: .*pip install"):
        hear("a.flac")
