import json
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from illocute.evaluation.agreement import Rated, agree, majority


def of_columns(*columns):
    rows = enumerate(zip(*columns, strict=True))
    items = [Rated(str(at), "", [None if x == "." else x for x in row]) for at, row in rows]
    return agree([f"r{at}" for at in range(len(columns))], items)


def write(name, rows, header="id,text,label"):
    Path(name).write_text("\n".join([header, *rows]) + "\n", "utf-8")
    return name


@pytest.fixture
def figures(run):
    def figures(*arguments):
        result = run("agree", *arguments, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    return figures


@pytest.mark.parametrize("seed", range(3))
def test_cohens_kappa_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    one = rng.choice(list("abc"), 200, p=[0.6, 0.3, 0.1])
    other = np.where(rng.random(200) < 0.6, one, rng.choice(list("bcd"), 200))
    result = of_columns(one.tolist(), other.tolist())
    assert result.measure == "cohen"
    assert result.kappa == pytest.approx(cohen_kappa_score(one, other))
    low, high = result.intervals["kappa"]
    assert result.kappa - 0.15 < low < result.kappa < high < result.kappa + 0.15


def test_three_labellers_by_hand():
    # Pairs agree in 1, 1/3, 1 and 1/3 of cases; the labels' shares are a half each.
    result = of_columns("aabb", "aabb", "abba")
    assert (result.measure, result.kappa) == ("fleiss", pytest.approx(1 / 3))
    assert result.alpha == pytest.approx(1 - (1 / 3) / (6 / 11))
    assert [pair.kappa for pair in result.pairs] == pytest.approx([1, 0, 0])
    assert [item.id for item in result.disagreements] == ["1", "3"]


def test_alpha_with_missing_labels_is_the_krippendorff_packages():
    result = of_columns("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    assert result.alpha == pytest.approx(0.7434, abs=1e-4)
    assert (result.count, result.complete, result.unmatched) == (11, 8, 1)


def test_undefined_figures_are_none():
    same = of_columns("aaa", "aaa")
    assert (same.kappa, same.alpha, same.observed) == (None, None, 1)
    never_all = of_columns("ab..", "abab", "..ab")
    assert (never_all.kappa, never_all.intervals["kappa"], never_all.alpha) == (None, None, 1)


def test_majority():
    assert [majority(votes) for votes in ("aab", "ab", "aabc", "a", "")] == [
        "a",
        None,
        "a",
        "a",
        None,
    ]


def test_items_match_by_id_across_formats_orders_and_spellings(figures):
    write("a.csv", ["1,Hej,Yes Answer", "2,Va,no", "3,Nu,no", "4,Så,no", "5,Bara här,no"])
    records = [(4, "Så", "yes-answer"), (2, "Va", "NO "), (1, "Hej", "yes_answer"), (3, "Nu", "no")]
    lines = (json.dumps({"id": i, "text": text, "speech_act": x}) for i, text, x in records)
    Path("b.jsonl").write_text("\n".join(lines))
    found = figures("a.csv", "b.jsonl")
    assert (found["kappa"], found["count"], found["unmatched"]) == (0.5, 4, 1)
    assert [item["id"] for item in found["disagreements"]] == ["4"]


def test_files_need_only_ids_or_only_texts(figures):
    write("a.csv", ["1,ja,x", "2,nej,y", "3,ja,y"])
    write("ids.csv", ["3;y", "2.0;y", "1;x"], "ID;Label")
    write("texts.csv", ["nej,y", "ja,x", "ja,y"], "text,label")
    Path("ids.jsonl").write_text('{"id": 1, "speech_act": "x"}\n{"id": 2, "speech_act": "y"}')
    assert figures("a.csv", "ids.jsonl")["kappa"] == 1
    assert figures("a.csv", "ids.csv")["count"] == 3
    assert figures("a.csv", "ids.csv")["kappa"] == figures("a.csv", "texts.csv")["kappa"] == 1


def test_a_tagged_file_is_compared_by_its_answers(figures):
    write("a.csv", ["1,a,x", "2,b,y"])
    write(
        "b.csv",
        ["1,a,x,y,0.9", "2,b,y,x,0.9"],
        "id,text,speech_act_gold,speech_act,speech_act_score",
    )
    assert figures("a.csv", "b.csv")["kappa"] == -1


def test_the_swedish_authors_files(figures):
    def session(name, *labels):
        blocks = (
            f"# sent_id = {at}\n# text = Mening {at}.\n# speech_act = {label}\n\n"
            for at, label in enumerate(labels)
        )
        Path(name).write_text("".join(blocks), "utf-8")
        return name

    first = session("a.✏️", "question", "assertion", "none", "unknown", "unknown")
    second = session("b.txt", "question", "assertion", "other", "none", "question")
    found = figures(first, second)
    assert (found["count"], found["observed"]) == (5, 0.6)
    Path("c.✏️").write_text(re.sub("# sent_id.*\n", "", Path(first).read_text()))
    assert figures("c.✏️", second)["kappa"] == found["kappa"]
    found = figures(first, second, "--usable")
    assert (found["count"], found["kappa"]) == (2, 1)


def test_merge_gives_ties_no_label(run):
    header = "id,text,speech_act,antecedent"
    write("a.csv", ["1,=a,x,", "2,b,x,1", "3,c,x,"], header)
    write("b.csv", ["1,=a,x,", "2,b,y,", "3,c,y,", "4,d,y,"], header)
    write("c.csv", ["1,=a,y,", "2,b,x,1", "3,c,z,"], header)
    result = run("agree", "a.csv", "b.csv", "c.csv", "--merge", "all.csv")
    assert "1 are tied" in result.err and "Fleiss' kappa" in result.out
    merged = Path("all.csv").read_text().split()
    assert merged == [header, "1,'=a,x,", "2,b,x,1", "3,c,,", "4,d,y,"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["1,a,x", "1,a,y"], "b.csv, line 3: the id '1' has another label or text at line 2"),
        (["1,a,x", ",b,y"], "b.csv, line 3: this record has no id"),
        (["1,c,x", "2,d,y"], "most ids stand for different texts"),
        (["8,a,x"], "no item has a label from two of a.csv, b.csv"),
        ([], "b.csv: there are no records"),
    ],
)
def test_refusals(refused, rows, cause):
    assert cause in refused("agree", write("a.csv", ["1,a,x", "2,b,y"]), write("b.csv", rows))


def test_wrong_arguments(refused):
    write("a.csv", ["1,a,x", "2,b,y"])
    assert "two or more files" in refused("agree", "a.csv")
    assert "b.csv: no such file" in refused("agree", "a.csv", "b.csv")
    assert "overwrite an input" in refused("agree", "a.csv", "a.csv", "--merge", "a.csv")
