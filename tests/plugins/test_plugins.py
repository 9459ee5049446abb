import os
import pickle
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import spacy
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from spacy.tokens import DocBin

import illocute.plugins.spacy
from illocute import IllocuteError
from illocute.errors import IllocuteWarning
from illocute.plugins import frames
from illocute.plugins.frames import tag_frame
from illocute.plugins.sklearn import SpeechActClassifier, SpeechActFeatures
from tests.support.paths import ROOT

SPARV = os.environ.get("ILLOCUTE_SPARV") or shutil.which("sparv")
TEXTS = ["Vad kostar bilen?", "Stäng dörren.", "Bilen är röd."]
LABELS = ["question", "directive", "assertion"]
TABLES = {
    "pandas": lambda columns: pd.DataFrame(columns).rename(lambda row: -row // 2),
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "polars": pl.DataFrame,
    "arrow": lambda columns: pa.concat_tables(pa.table(columns).slice(*x) for x in ([0, 1], [1])),
}


def plain(table):
    if isinstance(table, pd.DataFrame):
        return pa.Table.from_pandas(table, preserve_index=False).to_pydict()
    return pa.table(table).to_pydict()


@pytest.fixture(params=TABLES)
def table(request):
    return TABLES[request.param]


def test_a_table_gets_the_answers_and_keeps_its_own(sv, table):
    given = table({"Sentence": [None, *TEXTS, ""], "speech_act": list("abcde")})
    tagged = tag_frame(sv, given, scores=True)
    found, expected = plain(tagged), sv.tag([None, *TEXTS, ""])
    assert type(tagged) is type(given) and plain(given)["speech_act"] == list("abcde")
    assert found["speech_act"] == [None, *LABELS, None]
    assert found["speech_act_score"] == [x.score for x in expected]
    assert found["speech_act_score_question"] == [x.scores.get("question") for x in expected]
    assert plain(tag_frame(sv, tagged))["speech_act_gold"] == list("abcde")


def test_a_model_s_answers_in_a_table_never_become_true_or_stay_stale(nsu, en, table):
    talk = table({"text": ["Somebody rang.", "Who?"], "speaker": ["A", "B"]})
    first = tag_frame(nsu, talk)
    assert plain(first)["antecedent"][1] == 1
    with pytest.warns(IllocuteWarning, match="speech_act_replaced"):
        second = plain(tag_frame(en, first))
    assert {"antecedent", "antecedent_gold", "speech_act_gold"}.isdisjoint(second)
    assert second["speech_act_replaced"][1] == "Sluice (1 back)"


def test_pandas_missing_value_is_an_empty_cell(en, ko):
    assert en.tag(pd.Series(["Is it?", None], dtype="string")).labels == ["question", None]
    record = dict.fromkeys(["speaker", "dialogue", "audio", "start", "id"], pd.NA)
    for model in (en, ko):
        assert model.tag({"text": "네", **record})[0] == model.tag("네")[0]
        assert model.tag({"text": pd.NA, **record}).audio_errors == []


def test_a_column_is_enough(sv, table):
    column = table({"said": TEXTS})["said"]
    assert plain(tag_frame(sv, column))["speech_act"] == sv.tag(column).labels == LABELS


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([*TEXTS, None], dtype="category"),
        pd.Series([*TEXTS, None], dtype="string[pyarrow]"),
        pl.Series([*TEXTS, None], dtype=pl.Categorical),
        pa.array([*TEXTS, None]).dictionary_encode(),
        pa.array([*TEXTS, None], pa.large_string()),
    ],
)
def test_other_types_of_text(sv, column):
    assert plain(tag_frame(sv, column))["speech_act"] == [*LABELS, None]


def test_odd_tables(sv, table):
    assert plain(tag_frame(sv, table({"text": TEXTS})[:0]))["speech_act"] == []
    with pytest.raises(IllocuteError, match="no column 'text' among a, b"):
        tag_frame(sv, table({"a": TEXTS, "b": TEXTS}))
    with pytest.raises(IllocuteError, match="row 0: a text must be a string"):
        tag_frame(sv, table({"a": [1, 2]}))
    with pytest.raises(IllocuteError, match="not dict"):
        tag_frame(sv, {"text": TEXTS})


def test_spacy_labels_documents_and_sentences(sv):
    nlp = spacy.blank("sv")
    nlp.add_pipe("illocute")
    assert [doc._.speech_act for doc in nlp.pipe(["", *TEXTS], batch_size=2)] == [None, *LABELS]
    nlp.add_pipe("sentencizer", first=True)
    kept = DocBin(docs=[nlp(" ".join(TEXTS))], store_user_data=True).to_bytes()
    (doc,) = DocBin().from_bytes(kept).get_docs(nlp.vocab)
    assert [sentence._.speech_act for sentence in doc.sents] == LABELS
    assert next(doc.sents)._.speech_act_scores == sv.tag(TEXTS)[0].scores


def test_a_saved_spacy_pipeline_needs_no_import_and_no_model_folder():
    shutil.copytree(ROOT / "tests/stored/student-v1", "mine")
    nlp = spacy.blank("en")
    nlp.add_pipe("illocute", config={"model": "mine"})
    nlp.to_disk("pipeline"), shutil.rmtree("mine"), spacy.load("pipeline").to_disk("pipeline")
    points = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    Path("here-1.dist-info").mkdir()  # so that the test needs no install
    Path("here-1.dist-info/entry_points.txt").write_text(
        f"[spacy_factories]\nillocute = {points['spacy_factories']['illocute']}"
    )
    code = "import spacy; print(*(d._.speech_act for d in spacy.load('pipeline').pipe(['can we swim'], n_process=2)))"  # noqa: E501
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "ask\n"


def test_a_spacy_pipeline_keeps_its_model_as_bytes():
    shutil.copytree(ROOT / "tests/stored/student-v1", "mine")
    nlp = spacy.blank("en")
    nlp.add_pipe("illocute", config={"model": "mine"})
    content = nlp.to_bytes()
    shutil.rmtree("mine")
    restored = spacy.blank("en").from_config(nlp.config).from_bytes(content)
    assert restored("can we swim")._.speech_act == "ask"
    assert restored.get_pipe("illocute").to_bytes() == nlp.get_pipe("illocute").to_bytes()


def test_sklearn_trains_in_a_search_and_keeps_the_type_of_the_labels(word_order):
    texts, labels = ["", *(text for text, _ in word_order)], [10] + [10, 9] * (len(word_order) // 2)
    search = GridSearchCV(SpeechActClassifier(), {"balance": [0.5]}, cv=2, scoring="neg_log_loss")
    best = pickle.loads(pickle.dumps(search.fit(pd.Series(texts), labels).best_estimator_))
    assert best.classes_.tolist() == [9, 10] and best.score(texts, labels) > 0.95
    with pytest.raises(NotFittedError):
        clone(best).predict(texts)


def test_sklearn_with_a_ready_model(sv):
    ready = SpeechActClassifier("sv").fit(TEXTS, LABELS)
    probabilities = ready.predict_proba(np.array([*TEXTS, ""]))
    assert ready.classes_.tolist() == sorted(sv.labels) and ready.score(TEXTS, LABELS) == 1
    assert probabilities.sum(1) == pytest.approx(1)
    assert probabilities[0, -1] == pytest.approx(sv.tag(TEXTS)[0].score)
    with pytest.raises(ValueError, match="y has 'q'"):
        ready.fit(TEXTS, ["q"] * 3)


def test_sklearn_features_in_a_pipeline(sv):
    features = make_column_transformer((SpeechActFeatures("sv"), "text"))
    frame, asks = pd.DataFrame({"text": TEXTS * 9}), [True, False, False] * 9
    pipeline = make_pipeline(features.set_output(transform="pandas"), LogisticRegression())
    assert pipeline.fit(frame, asks).predict(frame).tolist() == asks
    assert list(features.transform(frame)) == [f"speechactfeatures__{x}" for x in sv.labels]


@pytest.mark.skipif(not SPARV, reason="needs Sparv, with illocute installed beside it")
def test_sparv_annotates_sentences(sv):
    Path("source").mkdir()
    sentences = "".join(f"<s>{text}</s> " for text in TEXTS)
    Path("source/a.xml").write_text(f"<text>{sentences}</text>", "utf-8")
    Path("config.yaml").write_text(
        "metadata: {id: trial, language: swe}\n"
        "import: {text_annotation: text}\n"
        "xml_import: {elements: [s]}\n"
        "classes: {sentence: s}\n"
        "export:\n  default: [xml_export:preserved_format]\n  annotations:\n"
        "    - <sentence>:illocute_sparv.speech_act\n"
        "    - <sentence>:illocute_sparv.speech_act_score\n"
    )
    here = str(Path.cwd())
    own = {"HOME": here, "XDG_CONFIG_HOME": here, "SPARV_DATADIR": f"{here}/data", "PYTHONPATH": ""}
    for command in (["setup", "--dir", "data"], ["run"]):
        subprocess.run([SPARV, *command], check=True, env=os.environ | own)
    found = ElementTree.parse(next(Path("export").rglob("*.xml"))).findall(".//s")
    assert [sentence.get("speech_act") for sentence in found] == LABELS
    assert float(found[0].get("speech_act_score")) == round(sv.tag(TEXTS)[0].score, 4)


@pytest.mark.parametrize("name", ["en", "en-nsu"])
def test_rows_are_turns_in_order_however_the_table_is_cut(table, name, monkeypatch):
    monkeypatch.setattr(frames, "ROWS_AT_ONCE", 3)
    talk = {"text": ["Where is it?", "In the car.", "Okay.", None] * 3, "who": [1, 2, 1, None] * 3}
    talk["dialogue"], model = ["a"] * 9 + ["b"] * 3, illocute.load(name)
    found = plain(tag_frame(model, table(talk), speaker="who"))
    fields = ("text", "speaker", "dialogue")
    own = model.tag(dict(zip(fields, row, strict=True)) for row in zip(*talk.values(), strict=True))
    assert found["speech_act_score"] == [x.score for x in own]
    assert found.get("antecedent", [None] * 12) == [x.antecedent for x in own]


def test_sklearn_rows_and_spacy_documents_are_not_each_others_context():
    texts, model = ["Where is it?", "In the car."], illocute.load("en-nsu")
    assert model.tag(texts).labels == ["none", "ShortAns"]
    assert SpeechActClassifier("en-nsu").fit(texts).predict(texts).tolist() == ["none", "none"]
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer"), nlp.add_pipe("illocute", config={"model": "en-nsu"})
    found = [[x._.speech_act for x in doc.sents] for doc in nlp.pipe([*texts, " ".join(texts)])]
    assert found == [["none"], ["none"], ["none", "ShortAns"]]


def test_a_model_by_name_leaves_no_scores_of_an_earlier_one():
    once = tag_frame("multi", pl.DataFrame({"text": TEXTS}), scores=True)
    assert tag_frame("sv", once).columns == ["text", "speech_act", "speech_act_score"]
