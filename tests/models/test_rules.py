import json
from pathlib import Path

import pytest
import torch
import transformers

import illocute
from tests.support.parses import ASKS, ORDERS, TELLS, record, sentence

RULES = [
    {"speech_act": "directive", "blocks": ["FIN_VERB_IMP"], "strict": True},
    {"speech_act": "question", "blocks": ["FIN_VERB", "QUESTION_MARK"]},
    {"speech_act": "assertion", "blocks": ["SUBJECT", "FIN_VERB"]},
]


def rule_file(rules=RULES, encoding="utf-8", **fields):
    Path("rules.json").write_text(json.dumps({**fields, "rules": rules}, indent=4), encoding)
    return "rules.json"


def test_a_bare_list_of_rules_has_a_scheme_a_default_and_a_sentiment_step():
    model = illocute.load(rule_file())
    glad = {"sentiment_label": "Positive"}
    items = [record(ASKS, **glad), record(TELLS), record(TELLS, **glad), record(ORDERS), ""]
    predictions = model.tag(items, explain=True)
    assert predictions.labels == ["question", "assertion", "expressive", "assertion", None]
    assert [p.explanation for p in predictions[2:]] == [
        "blocks [SUBJECT FIN_VERB PERIOD]; rule 3 [SUBJECT FIN_VERB]: assertion; "
        "sentiment Positive: expressive",
        "blocks [FIN_VERB_IMP EXCLAMATION_MARK]; no rule, so the default: assertion",
        None,
    ]
    assert (predictions.probabilities.argmax(1) == predictions.indices)[:4].all()
    assert len(model.tag([])) == 0


def test_a_file_can_set_its_own_labels_words_default_and_sentiment_step():
    words = {"interrogative_pronouns": ["hon"], "interrogative_adverbs": [], "second_person": []}
    rules = [{"speech_act": "odd", "blocks": ["int pron"], "score": 0.7}]
    fields = {"language": "xx", "words": words, "default": "even", "sentiment": {"even": "warm"}}
    model = illocute.load(rule_file(rules, **fields))
    items = [record(TELLS), record(ASKS), record(ASKS, sentiment_label="negative")]
    assert model.tag(items).labels == ["odd", "even", "warm"]
    assert model.tag(items)[0].score == pytest.approx(0.7)
    with pytest.raises(illocute.IllocuteError, match=r"item 1: it has no parse.*--parser"):
        model.tag([items[0], "raw text"])
    with pytest.raises(illocute.IllocuteError, match=r"item 0: it has no sentiment_label"):
        model.tag([record(ASKS, sentiment_label="")])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_rule_file_as_an_editor_saves_it(encoding):
    assert illocute.load(rule_file(encoding=encoding)).tag([record(ASKS)]).labels == ["question"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"speech_act": "question", "blocks": ["FINVERB"]}, "rule 4: unknown block 'FINVERB'"),
        ({"speech_act": "question", "blocks": ["X"]}, "QUESTION_MARK, PERIOD, EXCLAMATION_MARK"),
        ({"speech_act": "qestion", "blocks": []}, "rule 4: unknown label 'qestion'"),
        ({"speech_act": "question", "block": []}, "`block`"),
        ({"speech_act": "question", "blocks": [], "score": 7}, "rules[3].score"),
    ],
)
def test_mistakes_in_a_rule_file(refused, rule, message):
    error = refused("tag", "-m", rule_file([*RULES, rule]))
    assert "rules.json: " in error and message in error


def test_broken_json_is_placed_by_line(refused):
    Path("rules.json").write_text('{"rules": [\n{"speech_act": "a", "blocks": []}\n{}]}')
    assert "line 3" in refused("tag", "-m", "rules.json")


@pytest.mark.parametrize("via", ["conllu", "jsonl", "csv"])
def test_parses_and_sentiment_are_read_from_any_format(run, via):
    Path("a.conllu").write_text(
        sentence(ASKS) + sentence(TELLS, sentiment_label="negative"), "utf-8"
    )
    run("corpus", "merge", "a.conllu", "-o", f"b.{via}")
    result = run("tag", f"b.{via}", "-m", rule_file(), "--parser", "unused", "--to", "text")
    assert [line.split()[0] for line in result.out.splitlines()] == ["question", "expressive"]


def test_broken_tree_names_file_line_and_id(refused):
    broken = sentence(TELLS.replace("/0/", "/1/"), sent_id="fb-12")
    Path("a.conllu").write_text(sentence(ASKS) + broken, "utf-8")
    message = refused("tag", "a.conllu", "-m", rule_file(), "-o", "out.conllu")
    assert "a.conllu, line 8: sentence 'fb-12': no root" in message
    assert not Path("out.conllu").exists()


@pytest.fixture
def learnt(run):
    rows = [(TELLS, "assertion", "neutral")] * 30 + [(TELLS, "expressive", "positive")] * 9
    rows += [(ASKS, "question", "neutral")] * 6
    rows += [(ORDERS, "assertion", "neutral")] * 4 + [(ORDERS, "directive", "neutral")] * 3
    content = (
        sentence(words, text=f"text {n}", speech_act=label, sentiment_label=sentiment)
        for n, (words, label, sentiment) in enumerate(rows)
    )
    Path("dev.conllu").write_text("".join(content), "utf-8")
    result = run("train", "dev.conllu", "--kind", "rules", "-o", "m")
    assert result.status == 0, result.err
    return Path("m/rules.json")


def test_learnt_rules_are_longest_first_on_balanced_classes(learnt):
    rules = json.loads(learnt.read_text("utf-8"))["rules"]
    assert [(rule["speech_act"], len(rule["blocks"])) for rule in rules] == [
        ("question", 4),
        ("assertion", 3),
        ("directive", 2),
    ]
    model = illocute.load("m")
    items = [record("Åsa/Åsa/PROPN/0/root"), record(TELLS, sentiment_label="negative")]
    assert model.tag(items).labels == ["assertion", "expressive"]
    assert "52 held-out" in model.card


def test_learnt_rules_can_be_edited_in_place(learnt):
    learnt.write_text(learnt.read_text("utf-8").replace('"question"', '"directive"'), "utf-8")
    for model in ("m", learnt):
        assert illocute.load(model).tag([record(ASKS)]).labels == ["directive"]


def test_cross_validated_rules_beside_a_model(run, learnt):
    result = run("evaluate", "dev.conllu", "-m", "m", "--folds", 3, "--kind", "rules", "--json")
    scores = json.loads(result.out)["models"]
    assert [scores[name]["accuracy"] for name in ("m", "rules, 3 folds")] == [48 / 52] * 2


def classifier(encoder, labels):
    """A Hugging Face classifier that always gives the first of its labels."""
    model = transformers.BertForSequenceClassification.from_pretrained(
        encoder, id2label=dict(enumerate(labels))
    )
    model.classifier.bias.data = torch.tensor([99.0] + [0.0] * (len(labels) - 1))
    model.save_pretrained("feelings")
    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained("feelings")
    return "feelings"


def test_named_sentiment_model_fills_in_only_what_records_lack(encoder):
    model = illocute.load(rule_file(), sentiment=classifier(encoder, ["NEGATIVE", "NEUTRAL", "X"]))
    items = [record(TELLS), record(TELLS, sentiment_label=None)]
    assert model.tag(items).labels == ["assertion", "expressive"]


def test_sentiment_model_needs_a_neutral_class(encoder):
    for name in (classifier(encoder, ["NEGATIVE", "POSITIVE"]), "sv"):
        with pytest.raises(illocute.IllocuteError, match="needs a neutral class"):
            illocute.load(rule_file(), sentiment=name).tag([record(TELLS, sentiment_label="")])


def test_missing_parser_says_how_to_get_it(refused):
    message = refused("tag", "-m", rule_file(), "--parser", "xx_none", stdin=b"Hej.")
    assert "python -m spacy download xx_none" in message


def test_raw_text_through_the_real_parser_and_the_bundled_sentiment(run):
    pytest.importorskip("sv_core_news_md")
    rules = [{"speech_act": "directive", "blocks": ["FIN_VERB_IMP"]}, *RULES]
    texts = {
        "Vad kostar bilen?": "question",
        "Köp en ny.": "directive",
        "Tåget går klockan åtta.": "assertion",
        "Jag älskar den här underbara filmen!": "expressive",
        " ": None,
    }
    model = illocute.load(rule_file(rules))
    assert model.tag(texts.keys()).labels == list(texts.values())
    assert None not in model.tag(["En. Två! Tre?\nFyra\t|", "😀", "ja " * 9999, "\ud800a"]).labels
    Path("a.conllu").write_text(sentence(TELLS, text="Vad kostar bilen?"), "utf-8")
    for flags, label in ([], "assertion"), (["--raw"], "question"):
        assert f"speech_act = {label}" in run("tag", "a.conllu", "-m", "rules.json", *flags).out
