"""Compare the pitch tracker with Praat's and with SwiftF0, on the endings of real clips.

It needs the program praat, and the extra audio-v1.
"""

import argparse
import subprocess
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np

from illocute.audio import pitch, pitch_v1, recordings
from illocute.data.utterances import Utterance
from illocute.evaluation.report import table
from recipes.data.speech import write

SCRIPT = """for i from 0 to {last}
sound = Read from file: string$(i) + ".wav"
seconds = Get total duration
To Pitch (ac): 0.008, 65, 15, "no", 0.03, 0.45, 0.01, 0.35, 0.14, 700
line$ = ""
for t from 0 to floor(seconds / 0.016)
tone = Get value at time: t * 0.016, "semitones re 100 Hz", "nearest"
line$ = line$ + " " + fixed$(tone, 2)
endfor
appendInfoLine: line$
endfor"""


def praat(clips: list[np.ndarray]) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        for at, clip in enumerate(clips):
            write(f"{folder}/{at}.wav", clip)
        (script := Path(folder, "pitch.praat")).write_text(SCRIPT.format(last=len(clips) - 1))
        lines = subprocess.check_output(["praat", "--run", script], text=True).splitlines()
    return [np.array(line.replace("--undefined--", "nan").split(), float) for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="with korean/speech/ and prosody/clips/")
    data = parser.parse_args().data
    files = sorted([*data.glob("korean/speech/*.flac"), *data.glob("prosody/clips/*.flac")])[::8]
    clips = [recordings.samples(Utterance("", audio=file), pitch.RATE, 3) for file in files]
    tones = {"Praat": praat(clips)}
    for name, tracker in (("ours", pitch), ("SwiftF0", pitch_v1)):
        tracker.track(clips[0])
        start = time.process_time()
        tracks = list(map(tracker.track, clips))
        spent = (time.process_time() - start) * 3000 * pitch.RATE / sum(map(len, clips))
        print(f"{name}: {spent:.2f} ms for three seconds")
        tones[name] = [np.where(t.voicing >= pitch.SURE, t.tones, np.nan) for t in tracks]
    rows = []
    for one, other in combinations(tones, 2):
        pairs = [
            pair
            for x, y in zip(tones[one], tones[other], strict=True)
            for pair in zip(x, y, strict=False)
        ]
        a, b = np.transpose(pairs)
        gaps = np.abs(a - b)[~np.isnan(a + b)]
        scores = (np.isnan(a) == np.isnan(b)).mean(), (gaps > 3).mean(), np.median(gaps)
        rows.append((f"{one}, {other}", *map(float, scores)))
    print(table([f"{len(clips)} clips", "same voicing", "over 3 semitones apart", "median"], rows))


if __name__ == "__main__":
    main()
