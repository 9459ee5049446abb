import csv
import io
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from illocute.annotation.assignment import Assigner
from illocute.annotation.creation import create
from illocute.data.scheme import Label, Scheme
from illocute.formats import streams
from tests.reports.support import (
    ACTS,
    estimate,
    forum,
    holds,
    labelled,
    read,
    report,
    share_of,
    write,
)
from tests.support.projects import give
from tests.support.voices import hummed

LARGE, SMALL = forum("a", 4000, [0.8, 0.2, 0], 0.95), forum("b", 400, [0.2, 0.2, 0.6], 0.3)
CORPUS = LARGE + SMALL
SCHEME = Scheme("acts", tuple(map(Label, ACTS.tolist())))


@pytest.fixture
def corpus():
    return write("corpus.csv", CORPUS)


def filled(name, corpus=CORPUS):
    rows = read(name)
    for row in rows:
        row["speech_act"] = corpus[int(row["audit_record"]) - 1]["truth"]
    return write(name, rows)


def test_an_audit_corrects_a_biased_model(run, corpus):
    write("sample.csv", labelled(CORPUS[::11], "text"))
    rows = csv.DictReader(io.StringIO(run("stats", corpus, "--audit=sample.csv", "--to=csv").out))
    order, truth = next(row for row in rows if row["label"] == "order"), share_of("order", CORPUS)
    assert float(order["corrected_low"]) < truth < float(order["corrected_high"])
    assert float(order["corrected_high"]) < float(order["low"]) and order["audited"] == "400"


def test_the_drawn_sample_is_blind_even_and_shuffled(run, corpus):
    run("corpus", "audit", corpus, "-n", 900, "--by", "site", "-o", "sample.csv")
    rows = read("sample.csv")
    assert list(rows[0]) == [
        "audit_record",
        "text",
        "speech_act",
        "audit_stratum",
        "audit_stratum_size",
    ]
    assert not any(row["speech_act"] for row in rows)
    assert Counter(row["audit_stratum_size"] for row in rows) == {"4000": 500, "400": 400}
    assert {row["text"][0] for row in rows[:20]} == {"a", "b"}
    assert all(CORPUS[int(row["audit_record"]) - 1]["text"] == row["text"] for row in rows)


def test_the_draw_does_not_depend_on_the_blocks(run, corpus, monkeypatch):
    whole = run("corpus", "audit", corpus, "--by", "site").out
    monkeypatch.setattr(streams, "CHUNK_BYTES", 2000)
    assert run("corpus", "audit", corpus, "--by", "site").out == whole


def test_a_drawn_turn_has_the_one_before_it_and_its_recording(run):
    turns = [("1", "Ann", "Who?"), ("1", "Bo", "Kim."), ("2", "Bo", "Hi.")]
    fields = ("dialogue", "speaker", "text")
    clip = {"audio": hummed("a.wav", "fall")}
    write("talk.csv", [dict(zip(fields, turn, strict=True)) | clip for turn in turns])
    Path("out").mkdir()
    run("corpus", "audit", "talk.csv", "-n", 3, "-o", "out/sample.csv")
    rows = read("out/sample.csv")
    assert {x["text"]: x["previous"] for x in rows} == {"Who?": "", "Kim.": "Ann: Who?", "Hi.": ""}
    assert rows[0]["audio"] == "../a.wav"


def test_strata_are_weighted_without_by_and_when_half_labelled(run, corpus):
    run("corpus", "audit", corpus, "-n", 800, "--by", "site", "-o", "sample.csv")
    rows = read(filled("sample.csv"))
    for row in [row for row in rows if row["text"][0] == "a"][250:]:
        row["speech_act"] = ""
    found = report(run, corpus, "--audit", write("sample.csv", rows))
    assert holds(estimate(found["whole"], "order"), share_of("order", CORPUS), 0.07)
    assert "150 more rows have no label" in found["note"]


def test_groups_that_were_sampled_unequally_by_hand_are_weighted(run, corpus):
    write("sample.csv", labelled(LARGE[:300] + SMALL[:300], "text"))
    found = report(run, corpus, "--audit=sample.csv", "--by=site")
    for group, rows in zip([found["whole"], *found["groups"]], (CORPUS, LARGE, SMALL), strict=True):
        assert holds(estimate(group, "order"), share_of("order", rows), 0.15)
    gap = next(x for x in found["differences"] if x["label"] == "tell")
    assert holds(gap, share_of("tell", SMALL) - share_of("tell", LARGE), 0.15)


def test_a_group_that_was_not_audited_has_no_estimate_and_widens_the_whole(run, corpus):
    write("sample.csv", labelled(LARGE[:400], "text"))
    found = report(run, corpus, "--audit=sample.csv", "--by=site")
    assert estimate(found["groups"][1], "order") is None and not found["differences"]
    assert "in 1 of the 2 groups" in found["note"] and "9% of the corpus" in found["note"]
    assert holds(estimate(found["whole"], "order"), share_of("order", CORPUS))
    assert run("stats", corpus, "--audit=sample.csv", "--by=site", "--to=csv").out.endswith(
        ",,,0\r\n"
    )


def test_a_sample_of_one_dialogue_does_not_speak_for_the_others(run):
    rows = [row | {"dialogue": n // 400} for n, row in enumerate(CORPUS)]
    write("sample.csv", labelled(rows[:400], "text"))
    found = report(run, write("corpus.csv", rows), "--audit=sample.csv")
    assert holds(estimate(found["whole"], "order"), share_of("order", CORPUS))
    assert "from only 1 of the clusters" in found["note"]


def test_rare_and_unknown_acts(run):
    rows = forum("a", 3000, [0.5, 0.5, 0], 0.999)
    rows[0]["truth"] = "thank"
    write("sample.csv", labelled(rows[:90], "text"))
    result = run("stats", write("corpus.csv", rows), "--audit=sample.csv")
    assert "no record of the corpus was given 'thank'" in result.err
    whole = report(run, "corpus.csv", "--audit=sample.csv")["whole"]
    assert holds(estimate(whole, "thank"), 1 / 90) and estimate(whole, "order")["high"] > 3 / 90


def test_a_model_gives_the_same_as_its_tagged_corpus(run):
    texts = ["Vad kostar bilen", "Stäng dörren", "Bilen är röd", "Vad fint"]
    write("raw.csv", [{"text": f"{text} {n}"} for n in range(30) for text in texts])
    run("tag", "raw.csv", "-m", "sv", "-o", "tagged.csv")
    write("sample.csv", [x | {"label": "Fråga"} for x in read("raw.csv")[::3]])
    direct, later = (
        estimate(report(run, *files, "--audit=sample.csv")["whole"], "question")
        for files in (["raw.csv", "-m", "sv"], ["tagged.csv"])
    )
    assert direct == later and direct["share"] > 0.9


@pytest.mark.parametrize("fields", [("id",), ("id", "text"), ("site", "text")])
def test_repeated_texts_are_told_apart(run, fields):
    rows = [row | {"id": f"s{n}", "text": "Yes."} for n, row in enumerate(CORPUS)]
    write("sample.csv", labelled(rows[:100] + rows[-50:], *fields))
    found = report(run, write("corpus.csv", rows), "--audit=sample.csv", "--by=site")
    assert [group["audited"] for group in found["groups"]] == [100, 50]
    assert holds(estimate(found["groups"][1], "order"), share_of("order", SMALL))


def test_rows_that_match_nothing_or_a_record_twice(run, refused, corpus):
    drawn = labelled(CORPUS[::20], "text")
    stray = [{"text": f"other {n}", "label": "ask"} for n in range(99)]
    write("sample.csv", drawn + drawn[:7] + stray[:3])
    result = run("stats", corpus, "--audit=sample.csv")
    assert "line 229: 3 of the sample's 230" in result.err and "left out 7 rows" in result.err
    assert "an audit of 220" in result.out
    write("sample.csv", [{"id": n} | row for n, row in enumerate(drawn[:9] + stray, 1)])
    assert "drawn from these files?" in refused("stats", corpus, "--audit=sample.csv")


def test_a_text_that_a_spreadsheet_changed_is_found_by_its_number(run, corpus):
    run("corpus", "audit", corpus, "-n", 50, "-o", "sample.csv")
    before, rows = report(run, corpus, "--audit", filled("sample.csv")), read("sample.csv")
    rows[0]["text"] = "#NAME?"
    assert report(run, corpus, "--audit", write("sample.csv", rows)) == before


def test_a_model_s_labels_are_never_true(run, refused, corpus):
    drawn = [{k: v for k, v in row.items() if k != "truth"} for row in CORPUS[::11]]
    write("sample.csv", drawn)
    assert "only a model's" in refused("stats", corpus, "--audit=sample.csv")
    assert "only a model's" in refused(
        "stats", corpus, "--audit=sample.csv", "--audit-column=speech_act"
    )
    gold = [a | {"speech_act_gold": b["truth"]} for a, b in zip(drawn, CORPUS[::11], strict=True)]
    write("sample.csv", gold[::2] + [row | {"speech_act_gold": ""} for row in gold[1::2]])
    assert report(run, corpus, "--audit=sample.csv")["whole"]["audited"] == 200
    write(
        "sample.csv",
        [
            x | {"speech_act_gold": ""} if x["speech_act"] == x["speech_act_gold"] else x
            for x in gold
        ],
    )
    assert "only the model's errors" in refused("stats", corpus, "--audit=sample.csv")


def test_a_sample_of_one_predicted_act_is_refused(refused, corpus):
    write("sample.csv", labelled([x for x in CORPUS if x["speech_act"] == "order"], "text"))
    assert "no random sample" in refused("stats", corpus, "--audit=sample.csv")


def test_the_planned_labels_give_the_wanted_width(run, corpus):
    rows = CORPUS[::2] + CORPUS[1::2]
    write("first.csv", labelled(rows[::22], "text"))
    (plan,) = report(run, corpus, "--audit=first.csv", "--width=5")["plan"]
    write(
        "more.csv",
        labelled([x for n, x in enumerate(rows) if n % 22][:: 4200 // plan["more"]], "text"),
    )
    (later,) = report(run, corpus, "--audit=first.csv", "--audit=more.csv")["plan"]
    assert plan["widest"] > 0.065 and later["widest"] == pytest.approx(0.05, abs=0.005)
    assert report(run, corpus, "--audit=first.csv", "--width=0.5")["plan"][0]["more"] is None


def project_of(file, label, count):
    """Label so many items at the start of its pool, and ten at the end."""
    with create(Path("p.sqlite"), [file], SCHEME) as project:
        project.query("PRAGMA synchronous = OFF")
        items = project.query("SELECT item, text FROM pool JOIN items USING (item) ORDER BY place")
        give(
            Assigner(project),
            "A",
            {item: label(text) for item, text in items[:count] + items[-10:]},
        )
    return "p.sqlite"


def test_only_a_project_s_random_items_count(run, corpus):
    truth = {row["text"]: row["truth"] for row in CORPUS}
    whole = report(run, corpus, "--audit", project_of(corpus, truth.get, 60))["whole"]
    assert whole["audited"] == 60 and holds(estimate(whole, "tell"), share_of("tell", CORPUS), 0.3)


def test_a_project_does_not_hide_a_repeated_text(run):
    rows = LARGE[:500] + [LARGE[0] | {"text": "Eh?", "speech_act": "tell", "truth": "ask"}] * 500
    truth = {row["text"]: row["truth"] for row in rows}
    found = report(run, write("c.csv", rows), "--audit", project_of("c.csv", truth.get, 60))
    assert holds(estimate(found["whole"], "ask"), share_of("ask", rows))
    assert "repeats its texts" in found["note"]


def test_a_project_of_a_drawn_sample_counts_whole(run, corpus):
    run("corpus", "audit", corpus, "-n", 60, "--by", "site", "-o", "sample.csv")
    project = project_of("sample.csv", {row["text"]: row["truth"] for row in CORPUS}.get, 50)
    found = report(run, corpus, "--audit", project)["whole"]
    assert found == report(run, corpus, "--audit", filled("sample.csv"))["whole"]
    assert found["audited"] == 60


def test_a_workbook_goes_there_and_back(run, corpus):
    run("corpus", "audit", corpus, "-n", 40, "--by", "site", "-o", "drawn.xlsx")
    run("convert", "drawn.xlsx", "-o", "sample.csv")
    run("convert", filled("sample.csv"), "-o", "sample.xlsx")
    found = [report(run, corpus, "--audit", f"sample.{x}")["whole"] for x in ("csv", "xlsx")]
    assert found[0] == found[1] and found[0]["audited"] == 40


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("stats corpus.csv --audit drawn.csv", "no row has a label yet"),
        ("stats corpus.csv --audit gone.csv", "no such file"),
        ("stats corpus.csv --audit one.csv", "each stratum needs some"),
        ("stats corpus.csv --audit one.csv -o one.csv", "would overwrite"),
        ("stats corpus.csv --audit one.csv --audit-column mine", "--audit-column"),
        ("corpus audit corpus.csv -n 9999", "cannot draw 9,999 records from 4,400"),
        ("corpus audit corpus.csv --by text", "too many for a sample of 300"),
        ("corpus audit corpus.csv -o a.txt", "write CSV or XLSX"),
    ],
)
def test_refusals(run, refused, corpus, arguments, cause):
    run("corpus", "audit", corpus, "-n", 9, "--by", "site", "-o", "drawn.csv")
    first, *others = read("drawn.csv")
    write("one.csv", [first | {"speech_act": "ask"}, *others])
    assert cause in refused(*arguments.split())


def test_an_audit_and_its_page_need_no_extra(corpus):
    write("sample.csv", labelled(CORPUS[::40], "text"))
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['scipy', 'sklearn', 'pyarrow', 'torch']))\n"
        "from illocute.cli import main\n"
        "stats = ['stats', 'corpus.csv', '--audit=sample.csv']\n"
        "assert main(['corpus', 'audit', 'corpus.csv']) == main(stats) == 0\n"
        "assert 'matplotlib' not in sys.modules and main([*stats, '-o', 'a.html']) == 0"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    assert "<svg" in Path("a.html").read_text("utf-8")
