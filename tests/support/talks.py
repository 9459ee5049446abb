"""Made-up dialogues in which "yeah" can be labelled only from its context."""

import json
import random
from pathlib import Path

THINGS = ["tea", "rain", "jam", "soup", "snow", "bread", "milk", "cake"]


def exchange(rng):
    """(speaker, text, label, antecedent) for a few turns."""
    one, other = rng.sample("AB", 2)
    thing, pause = rng.choice(THINGS), [(other, "erm", "full", 0)] * rng.randrange(2)
    text, reply, label = rng.choice(
        [
            (f"is there {thing}?", "yeah.", "answer"),
            (f"there is {thing}.", "yeah.", "receipt"),
            (f"there is {thing}.", f"{thing}.", "receipt"),
        ]
    )
    if rng.random() < 0.2:
        return [(one, text, "full", 0), (one, "yeah.", "full", 0)]
    return [(one, text, "full", 0), *pause, (other, reply, label, 1 + len(pause))]


def records(dialogues, seed=0):
    rng = random.Random(seed)
    return [
        {"dialogue": number, "speaker": speaker, "text": text, "speech_act": label}
        | ({"antecedent": back} if back else {})
        for number in range(dialogues)
        for _ in range(4)
        for speaker, text, label, back in exchange(rng)
    ]


def unlabelled(dialogues, seed=0):
    fields = ("dialogue", "speaker", "text")
    return [{name: record[name] for name in fields} for record in records(dialogues, seed)]


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def read(content):
    return [json.loads(line) for line in content.splitlines()]
