"""Corpora with known true labels, and reports on them."""

import csv
import io
import json
from pathlib import Path

import numpy as np

ACTS = np.array(["tell", "ask", "order"])


def write(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return name


def read(name):
    return list(csv.DictReader(io.StringIO(Path(name).read_text("utf-8-sig"))))


def forum(site, size, shares, accuracy, seed=0):
    """Tagged records, each with its true act in `truth`. The model's errors are all `order`."""
    rng = np.random.default_rng([seed, size])
    true = rng.choice(ACTS, size, p=shares)
    given = np.where(rng.random(size) < accuracy, true, "order")
    return [
        {"text": f"{site} {n}", "site": site, "speech_act": b, "speech_act_score": 0.8, "truth": a}
        for n, (a, b) in enumerate(zip(true, given, strict=True))
    ]


def share_of(act, rows):
    return np.mean([row["truth"] == act for row in rows])


def labelled(rows, *fields):
    return [{name: row[name] for name in fields} | {"label": row["truth"]} for row in rows]


def report(run, *arguments):
    result = run("stats", *arguments, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


def estimate(group, label, kind="corrected"):
    return next(act[kind] for act in group["acts"] if act["label"] == label)


def holds(found, truth, within=1):
    return found["low"] <= truth <= found["high"] and found["high"] - found["low"] < within
