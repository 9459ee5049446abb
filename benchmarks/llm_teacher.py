"""Score a language model as teacher or, with no address, the rounds against a random choice.

For the rounds, a stand-in server on loopback answers with the true labels.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import illocute
from illocute.data.normalisation import tidy
from illocute.evaluation.report import table
from illocute.formats.examples import Examples
from illocute.training import querying
from tests.support.chat_server import chat_server


def teacher_scores(options: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory() as work:
        teacher = illocute.LanguageModel(
            options.address, options.scheme, name=options.llm, examples=options.examples, work=work
        )
        test = illocute.read(options.test, teacher.scheme)
        given = teacher.tag(test.texts).indices
    row = [teacher.name, len(test), int((given >= 0).sum()), float((given == test.labels).mean())]
    return table(["teacher", "texts", "answers that are labels", "accuracy"], [row])


def student_accuracy(pool: Examples, test: Examples, budget: int, seed: int) -> float:
    truth = dict(
        zip(map(tidy, pool.texts), (pool.scheme.names[x] for x in pool.labels), strict=True)
    )
    with tempfile.TemporaryDirectory() as work, chat_server(truth.get) as server:
        file = Path(work, "pool.txt")
        file.write_text("\n".join(truth), "utf-8")
        teacher = illocute.LanguageModel(server.address, pool.scheme, budget=budget, work=work)
        model = illocute.train(teacher=teacher, pool=file, seed=seed)
    return illocute.evaluate(model, test).accuracy


def round_scores(options: argparse.Namespace) -> str:
    pool, rows = illocute.read(options.examples, options.scheme), []
    test = illocute.read(options.test, pool.scheme)
    for rounds in (querying.ROUNDS, 1):
        querying.ROUNDS = rounds
        scores = [student_accuracy(pool, test, options.budget, seed) for seed in range(3)]
        rows.append([rounds, float(np.mean(scores)), min(scores), max(scores)])
    return table(["rounds", "the student's mean accuracy", "least", "most"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", help="a labelled file to score on")
    parser.add_argument("--address")
    parser.add_argument("--llm")
    parser.add_argument("--scheme")
    parser.add_argument("--examples", help="for the prompt; with no address, the labelled pool")
    parser.add_argument("--budget", type=int, default=500)
    arguments = parser.parse_args()
    print((teacher_scores if arguments.address else round_scores)(arguments))
