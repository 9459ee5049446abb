import json
from collections import Counter
from pathlib import Path

import pytest

from illocute.pipeline.converting import convert_files

TEXTS = ["Who rang?", "Your sister.", "Where is she?", "Your sister.", "Kim?", "Yes."]
BACKS = [None, 1, None, 1, 2, 1]


def write(name, field, dialogues=1):
    records = [
        {"id": 6 * number + at, "dialogue": number, "text": text, "label": "xy"[bool(back)]}
        | ({field: back} if back else {})
        for number in range(dialogues)
        for at, (text, back) in enumerate(zip(TEXTS, BACKS, strict=True))
    ]
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return records


def read(name):
    return list(map(json.loads, Path(name).read_text().splitlines()))


@pytest.mark.parametrize("field", ["antecedent", "antecedent_gold"])
@pytest.mark.parametrize(
    "action",
    [
        "dedupe",
        "shuffle",
        "sample -n 4",
        "balance --up",
        "split --shares 1 1",
        "filter --where label=y --alone",
    ],
)
def test_an_antecedent_is_the_same_turn_or_is_gone(run, action, field):
    write("a.jsonl", field)
    name, *options = action.split()
    outputs = ["b.jsonl", "c.jsonl"][: 1 + (name == "split")]
    result = run("corpus", name, "a.jsonl", *options, "-o", *outputs)
    assert result.status == 0
    for records in map(read, outputs):
        for place, record in enumerate(records):
            back = BACKS[record["id"]]
            earlier = [other["id"] for other in records[:place]]
            if back and record["id"] - back in earlier:
                assert earlier[-record[field]] == record["id"] - back
            else:
                assert field not in record
                assert not back or "removed antecedents" in result.err


def test_shuffling_keeps_dialogues_with_antecedents_whole(run):
    records = write("a.jsonl", "antecedent", dialogues=5)
    run("corpus", "shuffle", "a.jsonl", "-o", "b.jsonl")
    shuffled = read("b.jsonl")
    assert shuffled != records
    assert sorted(shuffled, key=lambda record: record["dialogue"]) == records


def test_an_antecedent_never_points_into_the_file_before(run):
    Path("a.jsonl").write_text('{"text":"a","antecedent":1}\n')
    lines = run("corpus", "merge", "a.jsonl", "a.jsonl").out.splitlines()
    assert lines == ['{"text":"a","antecedent":1}', '{"text":"a"}']


def test_a_format_without_room_for_antecedents_is_named(run):
    write("a.jsonl", "antecedent")
    assert "no room for the antecedents" in run("convert", "a.jsonl", "--to", "3i4k").err


@pytest.mark.parametrize("labels", [("1", "2"), ("mine", "yours")])
def test_labelled_lines_are_split_by_their_texts(run, labels):
    Path("a.txt").write_text("".join(f"{x}\tsaid {n}\n" for n in range(10) for x in labels))
    run("corpus", "split", "a.txt", "-o", "b.txt", "c.txt")
    one, other = ({*Path(name).read_text().split()[2::3]} for name in ("b.txt", "c.txt"))
    assert len(one) + len(other) == len(one | other) == 10


def test_convert_files_takes_one_path_a_folder_and_bad_records(recwarn):
    Path("in").mkdir()
    Path("in/a.jsonl").write_text('{"text": "a"}\nbad\n')
    Path("in/notes.pdf").write_text("")
    convert_files(Path("in"), "out/", output_format="csv", set_aside=Path("bad.jsonl"))
    assert Path("out/a.csv").read_text("utf-8-sig") == "text\na\n"
    assert read("bad.jsonl")[0]["line"] == 2
    assert any("notes.pdf" in str(warning.message) for warning in recwarn)


def test_a_sample_takes_whole_dialogues_and_the_start_of_one(run):
    records = write("a.jsonl", "antecedent", dialogues=5)
    run("corpus", "sample", "a.jsonl", "-n", "14", "-o", "b.jsonl")
    assert all(record in records for record in read("b.jsonl"))
    assert sorted(Counter(x["dialogue"] for x in read("b.jsonl")).values()) == [2, 6, 6]
    run("corpus", "sample", "a.jsonl", "-n", "14", "--alone", "-o", "b.jsonl")
    assert len({record["dialogue"] for record in read("b.jsonl")}) > 3


@pytest.mark.parametrize("field", ["antecedent", "speaker"])
def test_a_split_keeps_dialogues_whole(run, field):
    records = write("a.jsonl", field, dialogues=5)
    result = run("corpus", "split", "a.jsonl", "-o", "b.jsonl", "c.jsonl")
    assert "some texts are in several parts: 5" in result.err
    assert len(read("c.jsonl")) == 6 and len({x["dialogue"] for x in read("c.jsonl")}) == 1
    assert sorted(read("b.jsonl") + read("c.jsonl"), key=lambda x: x["id"]) == records
    run("corpus", "split", "a.jsonl", "--alone", "-o", "b.jsonl", "c.jsonl")
    assert not {x["text"] for x in read("b.jsonl")} & {x["text"] for x in read("c.jsonl")}


def test_a_split_fills_its_parts_though_each_label_stands_once(run):
    Path("a.csv").write_text("text,label\n" + "".join(f"said {x},{x}\n" for x in "abcde"))
    assert "wrote 4 and 1" in run("corpus", "split", "a.csv", "-o", "b.csv", "c.csv").err


@pytest.mark.parametrize("action", ["shuffle", "sample -n 4", "filter --where text=b"])
def test_a_sentence_stays_in_its_conllu_document(run, action):
    word = "1\ta\t_\t_\t_\t_\t_\t_\t_\t_\n\n"
    Path("a.conllu").write_text(
        "".join(
            f"# newdoc id = {name}\n" * (text == "a") + f"# of = {name}\n# text = {text}\n{word}"
            for name in "xyz"
            for text in "abc"
        )
    )
    run("corpus", *action.split(), "a.conllu", "-o", "b.conllu")
    run("convert", "b.conllu", "-o", "b.jsonl")
    assert len(read("b.jsonl")) > 2 and all(x["dialogue"] == x["of"] for x in read("b.jsonl"))


def test_a_mended_table_keeps_its_separator_and_line_ends(run):
    Path("a.csv").write_bytes(b"text;antecedent\r\nWho, then?;\r\nOh;\r\nOh;\r\nKim.;3\r\n")
    run("corpus", "dedupe", "a.csv", "-o", "b.csv")
    assert Path("b.csv").read_bytes() == b"text;antecedent\r\nWho, then?;\r\nOh;\r\nKim.;2\r\n"
