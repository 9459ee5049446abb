import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from illocute.formats import streams
from illocute.reports import counting, shares
from illocute.reports.groups import year_of
from tests.support.paths import STORED
from tests.support.voices import hummed

TALK = [
    ("one", "Ann", "2018-08-25 15:13", "Is it far?", "ask"),
    ("one", "Bo", "25/8/2018", "Yes.", "tell"),
    ("one", "bo ", "20190102", "It is.", "Tell"),
    ("one", "Ann", "", "Why?", "ask"),
    ("two", "Ann", "1577880000", "yes", "tell"),
    ("two", "Bo", "2020", "Hm.", ""),
    ("two", "Ann", "2020", "Who?", "ask"),
]
FIELDS = ("dialogue", "speaker", "date", "text", "label")
SWEDISH = ["Vad kostar bilen?", "Stäng dörren.", "Bilen är röd.", "Vad fint!", "Det regnar."]


def write(name, rows=TALK, fields=FIELDS):
    records = (json.dumps(dict(zip(fields, row, strict=True))) for row in rows)
    Path(name).write_text("\n".join(records))
    return name


@pytest.fixture
def stats(run):
    def stats(*arguments):
        result = run("stats", *arguments, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    return stats


def counts(summary):
    return {
        tuple(group["values"]): {act["label"]: act["count"] for act in group["acts"]}
        for group in summary["groups"] or [summary["whole"]]
    }


def test_labels_and_speakers_are_counted_whatever_their_case(stats):
    summary = stats(write("talk.jsonl"), "--by", "Speaker")
    assert counts(summary) == {("Ann",): {"ask": 3, "tell": 1}, ("Bo",): {"ask": 0, "tell": 2}}
    assert summary["unlabelled"] == 1
    assert summary["whole"]["acts"][0]["corrected"] is None


def test_groups_are_in_one_order_however_they_are_composed(stats):
    names = ["s10", "A\u030asa", "", "s9", "Åsa"]
    write("a.jsonl", [(name, "Ja", "tell") for name in names], ("speaker", "text", "label"))
    assert list(counts(stats("a.jsonl", "--by=speaker"))) == [("s9",), ("s10",), ("Åsa",), ("",)]


def test_years_come_from_dates_and_cross_with_files(stats):
    found = counts(stats(write("a.jsonl"), write("b.jsonl", TALK[:1]), "--by=file", "--by=year"))
    assert [(*key, sum(acts.values())) for key, acts in found.items()] == [
        ("a.jsonl", "2018", 2),
        ("a.jsonl", "2019", 1),
        ("a.jsonl", "2020", 2),
        ("a.jsonl", "", 1),
        ("b.jsonl", "2018", 1),
    ]


@pytest.mark.parametrize(
    ("date", "year"),
    [
        ("2018-08-25T10:00:00+0200", "2018"),
        ("Wed Oct 10 20:19:24 +1000 2018", "2018"),
        ("20180825151309", "2018"),
        ("1535200000123", "2018"),
        ("1890.0", "1890"),
        ("8/25/18", ""),
        ("43337", ""),
    ],
)
def test_year_of(date, year):
    assert year_of(date) == year


@pytest.mark.parametrize("chunk", [40, 1 << 18])
def test_transitions_stop_at_dialogues_files_and_unlabelled_turns(stats, monkeypatch, chunk):
    monkeypatch.setattr(streams, "CHUNK_BYTES", chunk)
    found = stats(write("a.jsonl"), write("b.jsonl", TALK[-1:]))["transitions"]
    assert [tuple(x.values()) for x in found] == [
        ("ask", "tell", 1, 1.0, 1),
        ("tell", "ask", 1, 0.5, 1),
        ("tell", "tell", 1, 0.5, 0),
    ]


def test_loose_sentences_have_transitions_only_on_request(stats):
    write("loose.jsonl", [row[3:] for row in TALK], FIELDS[3:])
    assert stats("loose.jsonl")["transitions"] == []
    assert len(stats("loose.jsonl", "--show", "transitions")["transitions"]) == 3


def test_typical_examples_recur_or_are_sure(stats):
    rows = [("Unsure", 0.5), ("Sure", 0.9), ("Okay.", 0.6), ("okay", 0.7), ("long " * 30, 1)]
    fields = ("text", "speech_act_score", "speech_act")
    found = stats(write("a.jsonl", [(*row, "tell") for row in rows], fields))["examples"]
    assert [example["text"] for example in found] == ["okay", "Sure", "Unsure"]


def test_every_format_gives_the_same_report(stats, monkeypatch):
    monkeypatch.setattr(counting, "SAMPLE", 2)
    lines = ["Talk, as heard", ";".join(FIELDS).upper(), *map(";".join, TALK), ";;;;"]
    Path("a.csv").write_text("\r\n".join(lines), "utf-16")
    comments = ("".join(f"# {k} = {v}\n" for k, v in zip(FIELDS, x, strict=True)) for x in TALK)
    Path("a.conllu").write_text("\n".join(comments))
    first, *others = (
        stats(file, "--by=year", "--by=speaker") | {"files": None}
        for file in (write("a.jsonl"), "a.csv", "a.conllu")
    )
    assert others == [first, first]


def test_a_model_s_labels_are_called_so_and_are_not_corrected_unasked(run, stats):
    write("raw.jsonl", [(text, "assertion") for text in SWEDISH * 90], ("text", "speech_act"))
    run("tag", "raw.jsonl", "-m", "sv", "-o", "tagged.csv")
    direct, later = stats("raw.jsonl", "-m", "sv"), stats("tagged.csv")
    assert counts(later) == counts(direct) and later["by_model"] == direct["by_model"] == 450
    assert "a model's labels" in later["note"] and later["note"] == direct["note"]
    directive = direct["whole"]["acts"][2]
    assert (directive["corrected"], directive["counted"]["share"]) == (None, 0.2)
    asked = stats("raw.jsonl", "-m", "sv", "--confusions", "sv")
    assert asked["whole"] == stats("tagged.csv", "--confusions", "sv")["whole"]
    assert asked["whole"]["acts"][2]["corrected"]["share"] != 0.2
    gold = stats("tagged.csv", "--label-column", "speech_act_gold")
    assert counts(gold) == {(): {"assertion": 450}} and "taken as true" in gold["note"]
    assert stats("tagged.csv", "--uncorrected")["whole"]["acts"][0]["corrected"] is None


def test_another_models_labels_are_not_corrected_unasked(stats, refused):
    write("a.jsonl", [(SWEDISH[0], "question", 0.6)], ("text", "speech_act", "speech_act_score"))
    assert stats("a.jsonl")["whole"]["acts"][0]["corrected"] is None
    assert stats("a.jsonl", "--confusions", "sv")["whole"]["acts"][1]["corrected"]["share"] > 0.9
    assert "'ask' is not among" in refused("stats", write("b.jsonl"), "--confusions", "sv")


def test_csv_holds_one_table_and_no_formula(run, refused):
    write("a.jsonl", [("=1+1", "@x", "tell")], ("speaker", "text", "label"))
    (row,) = csv.DictReader(io.StringIO(run("stats", "a.jsonl", "--by=speaker", "--to=csv").out))
    assert (row["speaker"], row["count"], row["share"]) == ("'=1+1", "1", "1.0")
    run("stats", "a.jsonl", "--show=examples", "-o", "out.tsv")
    assert Path("out.tsv").read_text().splitlines()[1] == "tell\t'@x\t"
    assert "one table" in refused(
        "stats", "a.jsonl", "--show=shares", "--show=examples", "--to=csv"
    )


def test_the_table_has_all_parts_and_no_escape_codes(run):
    out = run("stats", write("a.jsonl", [*TALK, ("3", "A", "", "\x1b[2J", "odd")]), "--by=year").out
    assert "| 2018   | ask   | 1     | 50.0% (9.5 to 90.5)" in out
    assert "Transitions" in out and "[2J" in out and "\x1b" not in out


@pytest.mark.parametrize("by", ["year", "speaker"])
def test_pages_keep_text_as_text_and_fetch_nothing(run, by):
    html = '"><script>alert(1)</script>'
    rows = [
        ("d", html + str(n % 30), str(2000 + n % 4), html, html * (1 + n % 2)) for n in range(99)
    ]
    assert run("stats", write("a.jsonl", rows), "--by", by, "-o", "a.html").status == 0
    page = Path("a.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and ("Bands are" in page) == (by == "year")
    assert not re.search(r'<script|https?:|src=|href="(?!#|data:)|url\((?!#)', page)


def test_evaluate_writes_a_page_with_its_surest_errors(run):
    rows = [("Vad kostar <b>bilen?", "directive"), ("Hej", "question"), (SWEDISH[1], "directive")]
    write("a.jsonl", rows, ("text", "label"))
    result = run("evaluate", "a.jsonl", "-m", "sv", "--html", "a.html")
    page = Path("a.html").read_text("utf-8")
    assert "Confusion matrix" in result.out and ">50%</text>" in page
    assert page.index("&lt;b&gt;bilen") < page.index(">Hej<") and SWEDISH[1] not in page
    stored = STORED / "student-v1"
    run("evaluate", "a.jsonl", "-m", "sv", "-m", stored, "--html", "a.html")
    assert "minus sv" in Path("a.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.jsonl --by genre", "no record has a value for 'genre'; the fields are 'dialogue'"),
        ("a.jsonl --by year --date-column text", "no record has a date"),
        ("a.jsonl --label-column act", "no label column"),
        ("a.jsonl -m sv --label-column label", "leave -m out"),
        ("a.jsonl -o a.jsonl --to csv", "would overwrite"),
        ("a.jsonl -o a.doc", "--to"),
        ("a.jsonl -o a.pdf --show examples", "no chart of the examples"),
        ("a.jsonl --cluster forum", "--cluster forum: no record has a value"),
        ("a.jsonl --show trends", "needs --by year"),
        ("a.jsonl --width 3", "need an --audit"),
        ("a.jsonl --confusions nothing", "unknown model"),
        ("a.jsonl --confusions a.jsonl", "not a valid file of confusions"),
        ("lines.txt -o out.html", "name a model with -m"),
        ("empty.txt -m sv", "no record has a text"),
        ("many.jsonl --by text", "limit of 600 groups"),
        ("many.jsonl --label-column text", "over 500 different labels"),
    ],
)
def test_refusals(refused, monkeypatch, arguments, cause):
    monkeypatch.setattr(counting, "MAX_GROUPS", 600)
    write("a.jsonl"), write("many.jsonl", [(str(n), "x") for n in range(700)], FIELDS[3:])
    Path("lines.txt").write_text("Hej\n"), Path("empty.txt").write_text("\n")
    assert cause in refused("stats", *arguments.split())
    assert not Path("out.html").exists()


@given(st.integers(0, 500), st.integers(1, 500))
def test_counted_intervals_are_wilsons(some, others):
    expected = binomtest(some, some + others).proportion_ci(method="wilson")
    assert shares.counted(np.array([some, others]))[0, 1:] == pytest.approx(expected, abs=1e-9)


CONFUSIONS = np.array([[850, 50, 100], [30, 160, 10], [10, 5, 85]])
RATES = CONFUSIONS / CONFUSIONS.sum(1, keepdims=True)


def test_correction_finds_the_true_shares_and_ignores_other_groups():
    true = np.array([[0.9, 0.08, 0.02], [0.2, 0.2, 0.6]])
    seen = (true @ RATES * 1e6).round()
    found = shares.corrected(seen, CONFUSIONS)
    assert found[..., 0] == pytest.approx(true, abs=0.003)
    assert shares.corrected(seen[1:], CONFUSIONS)[0] == pytest.approx(found[1], abs=1e-5)


def test_corrected_intervals_cover_the_truth():
    rng, true, covered = np.random.default_rng(0), np.array([0.7, 0.25, 0.05]), []
    for seed in range(60):
        measured = rng.multinomial(CONFUSIONS.sum(1), RATES)
        _, low, high = shares.corrected(rng.multinomial(2000, [true @ RATES]), measured, seed)[0].T
        covered += [*(low <= true) & (true <= high)]
    assert 0.9 < np.mean(covered) < 1


@given(st.lists(st.sampled_from([0, 0, 1, 7, 10**7]), min_size=12, max_size=12))
def test_any_confusions_give_shares_inside_their_intervals(numbers):
    table = np.reshape(numbers, (4, 3))
    share, low, high = shares.corrected(table[:1] + np.array([1, 0, 0]), table[1:])[0].T
    assert share.sum() == pytest.approx(1, abs=1e-4)
    assert ((low >= 0) & (low <= share) & (share <= high) & (high <= 1 + 1e-6)).all()


def test_a_mix_of_true_labels_and_a_model_s_is_named(stats):
    rows = [("a", "question.", None), ("b", "question", 0.6), ("c", "question", 0.7)]
    found = stats(write("a.jsonl", rows, ("text", "speech_act", "speech_act_score")))
    assert counts(found) == {(): {"question": 3}}
    assert found["note"] == "2 labels are a model's, with its errors; 1 are taken as true."


@pytest.mark.parametrize(("model", "label"), [("ko", "question"), ("contour", "high_rise")])
def test_recordings_are_heard_as_by_tag(run, stats, model, label):
    clips = [hummed("a.wav", "high_rise"), hummed("b.wav", "fall"), "gone.wav"]
    write("a.jsonl", [("천천히 가고 있어", clip) for clip in clips], ("text", "audio"))
    run("tag", "a.jsonl", "-m", model, "-o", "tagged.jsonl")
    direct = {k: n for k, n in counts(stats("a.jsonl", "-m", model))[()].items() if n}
    assert direct == counts(stats("tagged.jsonl"))[()] and direct[label] == 1
    assert "1 recording could not be heard" in run("stats", "a.jsonl", "-m", model).err


def test_a_folder_of_recordings_is_counted(stats):
    Path("clips").mkdir()
    hummed("clips/a.wav", "fall"), hummed("clips/b.wav", "fall")
    assert counts(stats("clips", "-m", "contour"))[()]["fall"] == 2
