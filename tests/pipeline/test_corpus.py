import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from illocute._util.sampling import linked, partition
from tests.support.parses import ASKS, TELLS, sentence


def write(records):
    Path("a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return records


def read(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


@pytest.fixture
def records():
    labels = ["tell"] * 7 + ["ask"] * 2 + ["order"]
    return write([{"text": f"t {n}", "label": labels[n % 10], "talk": n // 20} for n in range(200)])


@pytest.mark.parametrize("action", [["shuffle"], ["sample", "-n", 9], ["balance"]], ids=str)
def test_the_seed_decides(run, records, action):
    same, again, other = (run("corpus", *action, "a.jsonl", "--seed", s).out for s in (1, 1, 2))
    assert same == again != other
    assert set(same.splitlines()) <= set(Path("a.jsonl").read_text().splitlines())


def test_sample_keeps_the_order(run, refused, records):
    run("corpus", "sample", "a.jsonl", "--share", 0.1, "-o", "b.jsonl")
    assert len(read("b.jsonl")) == 20
    assert read("b.jsonl") == [record for record in records if record in read("b.jsonl")]
    assert "201 records from 200" in refused("corpus", "sample", "a.jsonl", "-n", 201)


@pytest.mark.parametrize(
    ("name", "head", "parts"),
    [
        ("a.txt", "", ["ett\n", "=två\n", "\n"]),
        ("a.csv", "\ufeffTitel\r\nid; Text\r\n", ['1;"a\r\nb"\r\n', "2;-c\r\n", "3;d;\r\n"]),
        ("a.conllu", "", ["# newpar\n" + sentence(ASKS), sentence(TELLS)]),
    ],
)
def test_records_keep_their_exact_form(run, name, head, parts):
    Path(name).write_bytes((head + "".join(parts)).encode())
    assert run("corpus", "merge", name, name).out == head + "".join(parts) * 2
    shuffled = run("corpus", "shuffle", name).out
    assert shuffled.startswith(head) and sorted(shuffled) == sorted(head + "".join(parts))
    assert all(part in shuffled for part in parts)


def test_dedupe_knows_that_a_mark_can_change_the_act(run):
    texts = ["Han går.", " Han  ga\u030ar. ", "Han går?", "han går", "", "", "😀", "😢"]
    write([{"text": text, "label": str(n)} for n, text in enumerate(texts)])
    result = run("corpus", "dedupe", "a.jsonl", "-o", "b.jsonl")
    assert [r["label"] for r in read("b.jsonl")] == list("0234567")
    assert "1 had another label" in result.err
    run("corpus", "dedupe", "a.jsonl", "--loose", "-o", "b.jsonl")
    assert [r["label"] for r in read("b.jsonl")] == list("04567")


@pytest.mark.parametrize(("flags", "count"), [([], 20), (["--up"], 140), (["-n", 30], 30)])
def test_balance(run, records, flags, count):
    write([*records, {"text": "no label"}])
    run("corpus", "balance", "a.jsonl", "-o", "b.jsonl", *flags)
    kept = read("b.jsonl")
    assert Counter(r["label"] for r in kept) == dict.fromkeys(["tell", "ask", "order"], count)
    assert len({r["text"] for r in kept}) == sum(min(count, n) for n in (140, 40, 20))


def test_split_is_stratified_with_no_text_on_both_sides(run, records):
    write(records + [r | {"text": r["text"].upper() + "!"} for r in records])
    run("corpus", "split", "a.jsonl", "-o", "x.jsonl", "y.jsonl", "--shares", 3, 1)
    assert Counter(r["label"] for r in read("y.jsonl")) == {"tell": 70, "ask": 20, "order": 10}
    train, test = ({r["text"][2:].rstrip("!") for r in read(f"{n}.jsonl")} for n in "xy")
    assert not train & test and len(train | test) == 200


def test_split_by_group_joins_groups_that_share_a_text(run, records):
    write([*records, {"text": "same", "talk": 0}, {"text": "Same", "talk": 9}])
    for seed in range(5):
        outputs = ("-o", "x.jsonl", "y.jsonl", "--shares", 1, 1)
        run("corpus", "split", "a.jsonl", "--group", "Talk", "--seed", seed, *outputs)
        train, test = ({r["talk"] for r in read(f"{name}.jsonl")} for name in "xy")
        assert not train & test and len(train) == 5 and (0 in train) == (9 in train)


def test_a_text_in_every_group_needs_a_decision(run, refused, records):
    write(records + [{"text": "yeah", "talk": n} for n in range(10)])
    command = ("corpus", "split", "a.jsonl", "--group", "talk", "-o", "x.jsonl", "y.jsonl")
    assert "--drop-shared" in refused(*command) and not Path("x.jsonl").exists()
    assert "wrote 160 and 42" in run(*command, "--drop-shared").err


def test_merge_joins_formats_and_names(run):
    Path("a.csv").write_text("Sentence;label\n-a;x\n")
    Path("b.jsonl").write_text('{"text": "=b", "speech_act": "y", "n": 1.10}\n')
    Path("c.tsv").write_text("id\ttext\n7\tc\n")
    assert run("corpus", "merge", "a.csv", "b.jsonl").out.splitlines() == [
        '{"Sentence":"-a","label":"x"}',
        '{"Sentence":"=b","label":"y","n":1.10}',
    ]
    merged = run("corpus", "merge", "a.csv", "c.tsv", "--to", "tsv").out
    assert merged == "Sentence\tlabel\tid\n'-a\tx\t\nc\t\t7\n"
    assert run("corpus", "merge", "b.jsonl", "--to", "csv").out.endswith("'=b,y,1.10\n")
    assert run("corpus", "merge", "a.csv", "--to", "3i4k").out == "x\t-a\n"
    assert run("corpus", "merge", "c.tsv", "--to", "text").out == "c\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shuffle", "-o", "a.jsonl"], "overwrite an input"),
        (["split", "-o", "x.jsonl", "./x.jsonl"], "the same file"),
        (["split", "-o", "x.jsonl", "no/y.jsonl"], "cannot write"),
        (["split", "-o", "x.jsonl"], "two or more"),
        (["split", "-o", "x.jsonl", "y.jsonl", "--group", "topic"], "'topic'"),
        (["split", "-o", "x.jsonl", "y.jsonl", "--shares", 9999, 1], "too few"),
        (["balance", "--label-column", "act"], "no label column"),
    ],
)
def test_refusals_leave_nothing_behind(refused, records, arguments, message):
    assert message in refused("corpus", arguments[0], "a.jsonl", *arguments[1:])
    assert list(Path().iterdir()) == [Path("a.jsonl")] and read("a.jsonl") == records


def test_empty_input(run):
    assert run("corpus", "dedupe")[:2] == run("corpus", "shuffle")[:2] == (0, "")


@given(st.lists(st.tuples(*[st.integers(0, 15)] * 3), min_size=1), st.integers(0, 9))
def test_rows_with_a_key_in_common_stay_together(rows, seed):
    first, second, labels = np.transpose(rows)
    parts = partition(linked(first, second), labels, [2, 1, 1], seed)
    for keys in (first, second):
        assert len(set(zip(keys, parts, strict=True))) == len(set(keys))
