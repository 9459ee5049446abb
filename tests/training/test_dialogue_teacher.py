import numpy as np
import pytest

from illocute.data.scheme import Scheme
from illocute.data.utterances import Turns, Utterances
from illocute.formats.examples import read_examples
from illocute.training.learners import dialogue_teacher
from illocute.training.learners.dialogue_encoder import DialogueEncoder, _rows
from illocute.training.learners.dialogue_windows import Window, batches
from illocute.training.settings import TeacherSettings
from illocute.training.shards import DialogueShard
from tests.support.talks import records, write

LENGTHS = Scheme.infer("lengths", ["long", "short"])


@pytest.fixture
def taught(encoder, word_order, tmp_path):
    """Examples in the toy encoder's words, and a function that gives two teachers of them."""
    known = sorted({word for text, _ in word_order for word in text.split() if word.isalpha()})
    words = {"is": known[0], "there": known[1], "yeah.": known[2]}
    rows = [
        row | {"text": " ".join(words.get(word, word) for word in row["text"].split())}
        for row in records(60)
    ]
    examples = read_examples(write("talk.jsonl", rows))
    shard = DialogueShard.of(examples)
    long = np.array([" " in text for text in shard.texts])
    shard = shard._replace(targets=np.c_[shard.targets, long, ~long].astype(np.float32))
    settings = TeacherSettings(str(encoder), epochs=8, rate=1e-3, batch=40)
    schemes = [examples.scheme, LENGTHS]
    return examples, lambda: dialogue_teacher.teachers(shard, schemes, settings, tmp_path)


@pytest.fixture(autouse=True)
def short_rows(monkeypatch):
    """The toy encoder has only 40 positions."""
    monkeypatch.setattr("illocute.training.learners.dialogue_encoder.ROW_TOKENS", 20)


def test_one_encoder_learns_two_tag_sets_and_keeps_its_work(taught, monkeypatch):
    examples, teachers = taught
    acts, lengths = teachers()
    turns, _, backs = examples.in_context
    found = acts.tag(turns)
    assert np.mean(found.indices == examples.labels) > 0.9
    assert np.mean(found.antecedents == backs) > 0.9

    monkeypatch.setattr(DialogueEncoder, "forward", None)
    long = np.array(lengths.tag(turns).labels) == "long"
    assert np.mean(long == [" " in turn.text for turn in turns]) > 0.95
    assert np.array_equal(teachers()[0].tag(turns).probabilities, found.probabilities)


def test_the_encoder_reads_its_own_dialogue_and_no_other(encoder, word_order):
    network = DialogueEncoder(str(encoder), 3).eval()
    one, other = (text for text, _ in word_order[:2])

    def first(text, dialogue):
        turns = [{"text": one, "dialogue": 0}, {"text": text, "dialogue": dialogue}]
        return network(Utterances.of(turns)).logits[0].detach().numpy()

    assert np.allclose(first(one, 1), first(f"{other} {other}", 1), atol=1e-5)
    assert not np.allclose(first(one, 0), first(f"{other} {other}", 0), atol=1e-5)


def test_saved_work_is_found_however_speakers_are_numbered():
    def name(*speakers):
        return dialogue_teacher._name(list("abc"), Turns(np.array(speakers), np.ones(3, int)))

    assert name(1, 2, 1) == name(2, 1, 2) != name(1, 2, 3)


def test_rows_hold_each_token_once_and_cut_no_turn():
    offsets = np.r_[0, np.random.default_rng(0).integers(1, 19, 200).cumsum()]
    rows = _rows(offsets)
    assert rows[rows >= 0].tolist() == list(range(offsets[-1]))
    assert set(rows[:, 0]) <= set(offsets)


def test_short_dialogues_make_batches_as_large_as_long_ones_do():
    lone = [Window(row, row, row + 1, row + 1) for row in range(100)]
    long = [Window(0, row, row + 25, 100) for row in range(0, 100, 25)]
    assert batches(lone, 50) == [lone[:50], lone[50:]]
    assert batches(long, 50) == [long[:2], long[2:]]
