import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from illocute import IllocuteError
from illocute.data.utterances import Utterance
from illocute.features.blocks import BLOCKS, BlockFinder, Sequences, first_match
from illocute.models.rule_based.analysis import languages
from tests.support.parses import ASKS, ORDERS, TELLS, tokens


def blocks(lines, language="sv"):
    finder = BlockFinder(languages()[language].words)
    sequences, unparsed = finder.find([Utterance("", id="s-7")], [lines])
    return None if unparsed else " ".join(sequences.named()[0])


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (TELLS, "SUBJECT FIN_VERB PERIOD"),
        (ASKS, "INT_PRON FIN_VERB SUBJECT_2ND QUESTION_MARK"),
        (ORDERS, "FIN_VERB_IMP EXCLAMATION_MARK"),
        ("NÄR/NÄR/ADVERB/2/advmod är/vara/AUX/0/root/fin", "INT_ADV FIN_VERB"),
        ("Var/vara|var/ADV/2/advmod såld/sälja/VERB/0/root/part", "INT_ADV PART_VERB"),
        ("Ni/_/PRON/2/nsubj:pass sett/se/VERB/0/root/sup", "SUBJECT_2ND SUP_VERB"),
        ("Vem/vem/PRON/2/nsubj katt/katt/NOUN/0/root", "INT_PRON NOUN"),
        ("simma/simma/VERB/2/csubj/inf kul/kul/ADJ/0/root", "SUBJECT ADJECTIVE"),
        ("Vad/vad/PRON/0/root ?/?/PUNCT/1/punct", "QUESTION_MARK"),
        ("Hur/hur/ADV/0/root ?/?/PUNCT/1/punct !/!/PUNCT/1/punct", "ADVERB EXCLAMATION_MARK"),
        ("Tre/tre/NUM/0/root du/du/PRON/3/nsubj ser/se/VERB/1/acl/fin ././PUNCT/3/punct", "NUMBER"),
        ("Åsa/Åsa/PROPN/0/root", "PROPN"),
        ("simma/simma/VERB/0/root/inf", ""),
    ],
)
def test_blocks(words, expected):
    assert blocks(tokens(words)) == blocks(tokens(words).replace("\n", "\r\n")) == expected


def test_word_lists_belong_to_the_language():
    lines = tokens("Why/why/ADV/3/advmod you/you/PRON/3/nsubj left/leave/VERB/0/root/fin")
    assert blocks(lines, "en") == "INT_ADV SUBJECT_2ND FIN_VERB"
    assert blocks(lines, "sv") == "SUBJECT FIN_VERB"


def test_multiword_tokens_empty_nodes_and_comments_are_not_words():
    blank = "\t_" * 9 + "\n"
    lines = f"# text = a\n1-2{blank}{tokens(TELLS)}3.1{blank}\n"
    assert blocks(lines) == "SUBJECT FIN_VERB PERIOD"


def test_tokens_without_heads_are_not_a_parse():
    assert blocks("") is blocks(tokens("a/_/_/_/_ b/_/_/_/_")) is None


@pytest.mark.parametrize(
    ("heads", "cause"),
    [
        ("2 1", "no root"),
        ("0 0", "word 2 is a second root"),
        ("0 3", "head of word 2"),
        ("0 _", "head of word 2"),
        ("0 99999999999999999999", "head of word 2"),
        ("0 2", "circle"),
        ("0 3 4 3", "circle"),
    ],
)
def test_broken_tree_is_reported_by_its_id(heads, cause):
    with pytest.raises(IllocuteError, match=f"sentence 's-7': .*{cause}"):
        blocks(tokens(" ".join(f"a/a/X/{head}/dep" for head in heads.split())))


@given(
    st.lists(st.tuples(st.integers(0, 120), st.integers(0, 4), st.text("\t\n01_|#", max_size=9)))
)
def test_garbled_token_lines_give_blocks_or_a_message(edits):
    lines = tokens(ASKS)
    for at, cut, junk in edits:
        lines = lines[:at] + junk + lines[at + cut :]
    try:
        assert set((blocks(lines) or "").split()) <= set(BLOCKS)
    except IllocuteError as error:
        assert "s-7" in str(error)


SEQUENCE = st.lists(st.sampled_from(BLOCKS[:3]), max_size=4)


@given(st.lists(SEQUENCE), st.lists(st.tuples(SEQUENCE, st.booleans()), max_size=6))
def test_first_rule_whose_blocks_occur_in_order_fires(sentences, rules):
    def fits(sentence, rule, strict):
        rest = iter(sentence)
        return sentence == rule if strict else all(block in rest for block in rule)

    expected = [[*(fits(s, *rule) for rule in rules), True].index(True) for s in sentences]
    patterns, strict = Sequences.of([r for r, _ in rules]), np.array([s for _, s in rules], bool)
    assert first_match(Sequences.of(sentences), patterns, strict).tolist() == expected
