import numpy as np
import pytest

from illocute import IllocuteError
from illocute.annotation.curve import learning_curve
from illocute.data.scheme import Label, Scheme
from illocute.data.utterances import Utterances
from illocute.training import active
from illocute.training.active import ActiveLearner
from illocute.training.pool import Pool, candidates, word_limit
from illocute.training.strategies import STRATEGIES
from illocute.training.uncertainty import most_doubted

SCHEME = Scheme("test", (Label("tell"), Label("ask"), Label("thank")))
FRAGMENTS = Scheme(
    "fragments", (Label("none"), Label("ack", antecedent=True), Label("answer", antecedent=True))
)


def words(count, seed=0):
    letters = np.random.default_rng(seed).choice(list("abdefgiklmnoprstuv"), (count, 6))
    return ["".join(word) for word in letters]


@pytest.fixture(scope="module")
def skewed():
    """One text in a hundred gives thanks."""
    kinds = [("{} is {}.", "tell")] * 60 + [("is {} {}?", "ask")] * 39 + [("thanks {} {}", "thank")]
    pairs = zip(kinds * 20, words(2000), words(2000, 1), strict=True)
    return {form.format(*two): label for (form, label), *two in pairs}


def asked(gold, strategy, seed=0):
    texts, truth = list(gold), list(gold.values())
    learner, labels = ActiveLearner(texts, SCHEME, strategy, seed=seed), {}
    batch = [0, 60, 99]
    for _ in range(4):
        assert labels.keys().isdisjoint(batch)
        labels |= {row: truth[row] for row in batch}
        learner.teach(labels)
        batch = learner.select(15)
    return learner, labels


@pytest.mark.parametrize("strategy", ["margin", "entropy"])
def test_doubt_reaches_the_rare_class(skewed, strategy):
    learner, labels = asked(skewed, strategy)
    assert list(labels.values()).count("thank") > 7
    assert list(asked(skewed, "random")[1].values()).count("thank") < 5
    assert np.mean(np.equal(learner.predict(range(2000)), list(skewed.values()))) > 0.97


def test_a_rare_class_that_is_never_predicted_offers_the_texts_that_it_nearly_wins():
    rows = [[0.5, 0.49, 0.01], [0.9, 0.08, 0.02], [0.6, 0.01, 0.39], [0.01, 0.7, 0.29]]
    assert most_doubted(np.array(rows), np.array([40, 40, 0])).tolist()[:2] == [2, 3]


def test_a_seed_fixes_the_choice(skewed):
    assert (
        asked(skewed, "random", 1)[1] == asked(skewed, "random", 1)[1] != asked(skewed, "random")[1]
    )


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_text_is_offered_once(strategy, monkeypatch):
    monkeypatch.setattr(active, "SHORTLIST", 12)
    texts = [*words(40), "", " "]
    learner, labels = ActiveLearner(texts + [text.upper() for text in texts], SCHEME, strategy), {}
    while batch := learner.select(7, without=[0]):
        assert labels.keys().isdisjoint(batch)
        labels |= {row: ("tell", "ask", "unsure")[row % 3] for row in batch}
        learner.teach(labels)
    assert sorted(labels) == list(range(1, 40))


def test_a_batch_avoids_near_duplicates():
    alike = [f"please send me the report for the whole of last week, {word}" for word in words(60)]
    batch = ActiveLearner(alike + words(10, 1), SCHEME).select(11)
    assert sum(row < 60 for row in batch) == 1


def test_a_start_model_guides_from_no_labels_and_yields_to_them(sv):
    texts = [
        "Vad kostar bilen?",
        "Stäng dörren nu.",
        "Tåget går klockan fem.",
        "Vilken härlig dag!",
    ]
    assert ActiveLearner(texts, sv.scheme).predict([0]) == [None]
    learner = ActiveLearner(texts, sv.scheme, start=sv)
    assert learner.predict(range(4)) == sv.tag(texts).labels
    others = [f"Vad kostar {word}?" for word in words(30)]
    learner = ActiveLearner(others + texts, sv.scheme, start=sv)
    learner.teach(dict.fromkeys(range(30), "directive"))
    assert learner.predict([30]) == ["directive"]


def test_a_label_with_no_examples_is_not_suggested(sv):
    texts = [form.format(word) for word in words(20) for form in ("Vad är {}?", "Det är {}.")]
    learner = ActiveLearner([*texts, "Stäng dörren!", "xyz"], sv.scheme)
    learner.teach({row: ("question", "assertion")[row % 2] for row in range(10)})
    assert set(learner.predict(range(42))) == {"question", "assertion"}


def test_a_start_model_with_other_labels(sv):
    learner = ActiveLearner(["Vem är du?", "Jag bor här.", "Hur gick det?"], SCHEME, start=sv)
    learner.teach({0: "ask", 1: "tell"})
    assert learner.predict([2]) == ["ask"]


def test_fragments_are_short_and_follow_something():
    said = ["When?", "At ten.", "I do not think that we can be there by then.", "At ten.", "Oh."]
    records = [{"text": text, "dialogue": at // 4} for at, text in enumerate(said)]
    turns = Utterances.of(records).details
    assert candidates(turns, FRAGMENTS, word_limit(FRAGMENTS)).tolist() == [1, 3]
    assert candidates(turns, SCHEME, word_limit(SCHEME)).tolist() == [0, 1, 2, 4]


def test_a_fragments_label_can_follow_from_the_turn_before():
    turns = [x for at, word in enumerate(words(40)) for x in (word + ".?"[at % 2], "yeah")]
    learner = ActiveLearner(turns, FRAGMENTS)
    learner.teach({row: ("ack", "answer")[row // 2 % 2] for row in range(1, 40, 2)})
    assert learner.predict(range(41, 80, 2)) == ["ack", "answer"] * 10


def test_odd_texts_and_strategies():
    texts = ["?" * 5000, "한" * 5000, "a " * 5000, "\ud800", "😀", "\u200b"]
    assert len(ActiveLearner(texts, SCHEME).select(9)) == len(texts)
    with pytest.raises(IllocuteError, match="choose from margin, entropy, random"):
        ActiveLearner(texts, SCHEME, "best")


def test_the_curve_tells_a_rise_from_a_plateau(skewed):
    pool, truth = Pool(list(skewed), SCHEME), list(skewed.values())
    labels = {row: truth[row] for row in np.random.default_rng(0).permutation(2000)[:900]}
    random = set(list(labels)[::3])
    curve = learning_curve(pool, labels, random)
    assert (curve.tested, curve.points[-1].labels, curve.trend) == (300, 600, "flat")
    late = dict(sorted(labels.items(), key=lambda pair: pair[1] == "ask"))
    assert learning_curve(pool, late, random).trend == "rising"
    assert curve.needed is None
    assert learning_curve(pool, labels, []).points == learning_curve(pool, {}, []).points == []


def test_a_curve_at_the_top_is_soon_flat_and_until_then_says_what_it_needs(skewed):
    pool = Pool(list(skewed), SCHEME)
    rows = [row for row in np.random.default_rng(0).permutation(2000) if row % 100 != 99]
    truth = list(skewed.values())

    def after(count):
        return learning_curve(pool, {row: truth[row] for row in rows[:count]}, rows[:count:5])

    assert [(after(n).trend, after(n).needed) for n in (0, 100, 150)] == [
        ("unclear", 150),
        ("unclear", 50),
        ("flat", None),
    ]


def test_the_first_suggestions_know_the_meaning_of_words():
    scheme = Scheme("topics", (Label("a"), Label("b")))
    learner = ActiveLearner(["cook dinner", "take the train", "soup recipe", "bus ticket"], scheme)
    learner.teach({0: "a", 1: "b"})
    assert learner.predict([2, 3]) == ["a", "b"]
