import json
from pathlib import Path

import numpy as np
import pytest

import illocute
from illocute._util.storage import Memo, database
from illocute.models.rule_based.rules import Rules
from illocute.training import labelled_pool
from illocute.training.labelled_pool import LabelledPool
from illocute.training.lessons import Lesson
from tests.support.parses import sentence

pytestmark = pytest.mark.usefixtures("short_training")
COMMAND = ("bootstrap", "pool.conllu", "--teacher", "rules.json", "-o", "m")


def write_rules(label):
    rules = [{"speech_act": label, "blocks": ["FIN_VERB", "SUBJECT"]}]
    other = "tell" if label == "ask" else "ask"
    Path("rules.json").write_text(json.dumps({"language": "en", "default": other, "rules": rules}))


@pytest.fixture
def unseen(word_order):
    """Write a parsed pool and rules that label it rightly, and return other texts."""
    parses = {
        "tell": "{}/x/PRON/2/nsubj {}/x/AUX/0/root/fin {}/x/VERB/2/xcomp",
        "ask": "{}/x/AUX/0/root/fin {}/x/PRON/1/nsubj {}/x/VERB/1/xcomp",
    }
    rows = [row for row in word_order if row not in word_order[::15]]
    pool = (sentence(parses[label].format(*text.split())) for text, label in rows)
    Path("pool.conllu").write_text("".join(pool))
    write_rules("ask")
    return dict(word_order[::15])


@pytest.fixture
def asked(monkeypatch):
    """The texts that the rules have labelled. They are interrupted once, at their third batch."""
    texts, calls, predict = [], [], Rules.predict

    def counting(self, batch, explain=False):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        texts.extend(batch.texts)
        return predict(self, batch, explain)

    monkeypatch.setattr(Rules, "predict", counting)
    return texts


def test_resumes_without_labelling_twice_and_learns_in_parts(run, unseen, asked, monkeypatch):
    monkeypatch.setattr(labelled_pool, "LESSON_TEXTS", 120)
    assert run(*COMMAND).status == 130 and 0 < len(asked) < 336 and not Path("m").exists()
    result = run(*COMMAND)
    assert result.status == 0 and "teacher's labels" in result.err
    assert len(asked) == len(set(asked)) == 336
    assert illocute.load("m").tag(unseen.keys()).labels == list(unseen.values())
    assert sorted(path.name for path in Path().iterdir()) == ["m", "pool.conllu", "rules.json"]


def test_labels_of_an_edited_teacher_are_not_reused(run, unseen):
    run(*COMMAND, "--work", "kept")
    write_rules("tell")
    run(*COMMAND[:-1], "opposite", "--work", "kept")
    first, second = (illocute.load(name).tag(unseen.keys()).indices for name in ("m", "opposite"))
    assert (first != second).all()


def test_without_true_labels_the_student_is_as_sure_as_its_teacher(run, unseen):
    run(*COMMAND)
    told = [text for text, label in unseen.items() if label == "tell"]  # by the default, at 0.75
    assert illocute.load("m").tag(told).confidences.mean() == pytest.approx(0.75, abs=0.1)


def test_gold_labels_overrule_the_teacher(run, unseen, word_order):
    rows = [f"{text},ask" for text, _ in word_order if text.endswith("sing")]
    Path("gold.csv").write_text("\n".join(["text,label", *rows]))
    assert run(*COMMAND, "--gold", "gold.csv").status == 0
    model = illocute.load("m")
    assert model.tag(["we can sing", "we can read"]).labels == ["ask", "tell"]
    assert "and 54 labelled texts" in model.card


@pytest.mark.parametrize(
    "options", [["frozen"], ["encoder", "--epochs", 12, "--rate", 0.003]], ids=lambda o: o[0]
)
def test_encoders_can_be_the_student(run, unseen, encoder, options):
    result = run(*COMMAND, "--encoder", encoder, "--kind", *options)
    assert result.status == 0, result.err
    model = illocute.load("m")
    assert model.kind == "encoder" and np.allclose(model.tag(["we can"]).probabilities.sum(), 1)
    if options[0] == "encoder":  # an untrained, frozen encoder can hardly see word order
        assert model.tag(unseen.keys()).labels == list(unseen.values())


def test_empty_pool_is_refused(refused):
    Path("pool.txt").write_text("\n \n")
    assert "no unlabelled text" in refused("bootstrap", "pool.txt", "-m", "sv", "-o", "m")
    assert not Path("m").exists()


def test_lessons_hold_each_text_once_in_a_seeded_order(monkeypatch):
    monkeypatch.setattr(labelled_pool, "LESSON_TEXTS", 30)
    gold = Lesson(["gold"], np.ones((1, 1), np.float32))

    def texts(seed):
        rows = ((str(n % 101), np.float32([n % 101])) for n in range(250))
        with database(None) as scratch:
            pool = LabelledPool(scratch, rows, gold, {"100"}, seed)
            lessons = [pool.hold_out(10), *pool]
        assert max(len(lesson.texts) for lesson in lessons) <= 34
        pairs = [pair for lesson in lessons for pair in zip(*lesson, strict=True)]
        assert all(text == "gold" or int(text) == target for text, (target,) in pairs)
        return [text for text, _ in pairs]

    assert sorted(texts(0)) == sorted([*map(str, range(100)), *["gold"] * 10])
    assert texts(0) == texts(0) != texts(1)


def test_damaged_work_file_is_named():
    Path("labels.sqlite").write_text("not a database" * 99)
    with (
        pytest.raises(illocute.IllocuteError, match=r"labels\.sqlite"),
        database(Path("labels.sqlite")) as connection,
    ):
        Memo(connection, 2)
