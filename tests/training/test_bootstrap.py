import json
from pathlib import Path

import numpy as np
import pytest

import illocute
from illocute._util.storage import Memo, database
from illocute.data.predictions import Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteWarning
from illocute.formats.examples import Examples
from illocute.models.rule_based.rules import Rules
from illocute.training import labelled_pool
from illocute.training.bootstrap import MIXING
from illocute.training.distillation import Distillation, mix
from illocute.training.labelled_pool import LabelledPool
from illocute.training.learners.base import SoftLearner
from illocute.training.settings import Mixing
from illocute.training.shards import Shard
from tests.support.parses import sentence
from tests.support.paths import STORED
from tests.support.tunes import write_manifest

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
    monkeypatch.setattr(labelled_pool, "SHARD_SIZE", 120)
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


def test_shards_hold_each_text_once_in_a_seeded_order_with_the_gold_repeated():
    scheme = Scheme.infer("parity", "01")
    numbers = np.arange(250) % 101
    said = Predictions(scheme.names, np.eye(2, dtype="f4")[numbers % 2], numbers % 2)
    labelled = [([Utterance(str(n)) for n in numbers], said)]
    gold = Examples(scheme, ["100"], np.array([0]))

    class Recorder(SoftLearner):
        def fit_shards(self, shards, scheme, seed, word_vectors):
            return list(shards)

    def texts(seed):
        with database(None) as scratch:
            pool = LabelledPool(scratch, scheme, labelled, seed, 30, gold=[gold])
            held_out = Shard.of(pool.hold_out(10))
            shards = Distillation(illocute.load("sv"), Recorder(), pool, MIXING).fit(gold, seed)
        assert max(len(shard.texts) for shard in shards) <= 34
        whole = Shard.joined([held_out, *shards])
        assert [int(text) % 2 for text in whole.texts] == whole.targets.argmax(1).tolist()
        return whole.texts

    assert sorted(texts(0)) == sorted([*map(str, range(100)), *["100"] * 10])
    assert texts(0) == texts(0) != texts(1)


def test_a_text_with_many_answers_is_spread_over_the_pool():
    scheme, texts = Scheme.infer("two", "ab"), ["yeah", "no", "so", "mm"] * 50
    shares = np.linspace(0, 1, 200, dtype="f4")
    said = Predictions(scheme.names, np.c_[shares, 1 - shares], np.zeros(200, int))
    with database(None) as scratch:
        pool = LabelledPool(scratch, scheme, [(list(map(Utterance, texts)), said)], 0)
        assert set(pool.hold_out(20).texts) == set(pool.shard(0).texts) == set(texts)


def test_the_language_is_the_new_models(run, unseen):
    assert run(*COMMAND, "--language", "de").status == 0
    assert illocute.load("m").scheme.language == "de"


def test_a_loaded_model_teaches_and_a_label_it_never_gives_is_never_given(sv):
    things = ("bilen", "huset", "boken", "båten", "cykeln")
    texts = [form.format(x) for x in things for form in ("Vad kostar {}?", "Jag har sålt {}.")]
    Path("pool.txt").write_text("\n".join(texts), "utf-8")
    model = illocute.train(teacher=sv, pool="pool.txt", balance="equal")
    assert model.tag(texts).labels == ["question", "assertion"] * 5
    assert not model.tag(["Köp bilen!", "xyz"]).probabilities[:, sv.scheme.find("directive")].any()


def test_a_teacher_that_listens_hears_the_pool():
    Path("clips").mkdir()
    manifest = write_manifest("clips")
    lines = manifest.read_text("utf-8").splitlines()
    rows = [f"{x.split(',')[0]},{'up' if 'question' in x else 'down'}" for x in lines[1:]]
    manifest.write_text("\n".join(["audio,text", *rows, "gone.wav,up"]))
    with pytest.warns(IllocuteWarning, match="gone.wav|1 recording could not be heard"):
        model = illocute.train(teacher=STORED / "prosody-v1", pool=manifest)
    assert model.tag(["up", "down"]).labels == ["question", "statement"]


def test_true_and_soft_labels_mix():
    true, soft = np.array([[2, 0], [0, 0]]), np.full((2, 2), 0.5)
    mixed = mix(true, soft, true.sum(1, keepdims=True), Mixing(0.5, unlabelled_weight=0.2))
    assert np.allclose(mixed, [[1.5, 0.5], [0.1, 0.1]])


def test_damaged_work_file_is_named():
    Path("labels.sqlite").write_text("not a database" * 99)
    with (
        pytest.raises(illocute.IllocuteError, match=r"labels\.sqlite"),
        database(Path("labels.sqlite")) as connection,
    ):
        Memo(connection, 2)
