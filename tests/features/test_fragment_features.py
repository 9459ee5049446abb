import pytest

from illocute.data.utterances import Utterance
from illocute.features.fragments import baseline, extended
from illocute.training.fragment_classifiers import decision_tree, described, svm


def parsed(speaker, words):
    """From words written as form/tag/head/relation."""
    cells = [word.split("/") for word in words.split()]
    tokens = "".join(
        f"{number}\t{form}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"
        for number, (form, tag, head, relation) in enumerate(cells, 1)
    )
    return Utterance(" ".join(cell[0] for cell in cells), tokens, speaker=speaker)


ASKS = parsed(
    "A", "Did/AUX/4/aux n't/PART/4/neg Kim/PROPN/4/nsubj leave/VERB/0/ROOT ?/PUNCT/4/punct"
)
WHO = parsed("A", "Who/PRON/2/nsubj left/VERB/0/ROOT ?/PUNCT/2/punct")
BROKEN = parsed("A", "Kim/PROPN/2/nsubj took/VERB/0/ROOT the/DET/2/dobj")
ECHO = parsed("B", "Kim/PROPN/0/ROOT ?/PUNCT/1/punct")
NO = parsed("B", "No/INTJ/3/intj ,/PUNCT/3/punct Sam/PROPN/0/ROOT ./PUNCT/3/punct")
PLACE = parsed("A", "On/ADP/0/ROOT Monday/PROPN/1/pobj")


def test_there_are_9_and_32_features():
    (few,), (all_,) = (described([(ECHO, ASKS)], features) for features in (baseline, extended))
    assert (len(few), len(all_)) == (9, 32) and few.items() <= all_.items()


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ((ECHO, ASKS), {"question": True, "repeated": 1, "local_alignment": 6, "common_words": 1}),
        ((NO, ASKS), {"no_and_phrase": True, "antecedent_SQ": True, "antecedent_negation": True}),
        ((NO, WHO), {"polarity": "no", "antecedent_SBARQ": True, "same_speaker": "False"}),
        ((PLACE, BROKEN), {"first_phrase": "PP", "antecedent_finished": False, "length": 2}),
        ((Utterance(""), BROKEN), {"first_phrase": "none", "same_speaker": "unknown"}),
    ],
)
def test_feature_values(pair, expected):
    (found,) = described([pair], extended)
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize("classifier", [decision_tree, svm])
def test_classifiers_learn_from_the_features(classifier):
    known = described([(ECHO, ASKS), (NO, ASKS), (PLACE, BROKEN)] * 3, extended)
    fitted = classifier().fit(known, ["CE", "HelpReject", "BareModPh"] * 3)
    assert fitted.predict(known[:3]).tolist() == ["CE", "HelpReject", "BareModPh"]
