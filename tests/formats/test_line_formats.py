import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

QUESTION = "Vad kostar bilen?"
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


def records(output):
    return [json.loads(line) for line in output.split("\n")[:-1]]


@pytest.fixture
def tag_jsonl(run):
    return lambda content, *more: run(
        "tag", "-m", "sv", "--format", "jsonl", *more, stdin=content.encode()
    )


def test_plain_lines_become_records(run, sv):
    output = run("tag", "-m", "sv", stdin=f'{QUESTION}\n\n"a"\\\tb'.encode()).out
    first, empty, odd = records(output)
    score = pytest.approx(sv.tag([QUESTION])[0].score, abs=6e-5)
    assert first == {"text": QUESTION, "speech_act": "question", "speech_act_score": score}
    assert empty == {"text": "", "speech_act": None, "speech_act_score": None}
    assert odd["text"] == '"a"\\\tb'


def test_text_output_has_a_label_and_a_tab(run):
    run("tag", "-m", "sv", "-o", "out.txt", stdin=f"{QUESTION}\n\n".encode())
    assert (
        Path("out.txt").read_text("utf-8") == f"question\t{QUESTION}\tspeech_act_score=0.9965\n\t\n"
    )


def test_running_text(run):
    content = "Tåget går klockan\nåtta. Vad kostar bilen? Åh, vad härligt!\n\nEn rubrik\n\n\n"
    output = run("tag", "-m", "sv", "--split", stdin=content.encode()).out
    expected = ["Tåget går klockan åtta.", QUESTION, "Åh, vad härligt!", "En rubrik"]
    assert [record["text"] for record in records(output)] == expected


def test_json_is_kept_byte_for_byte(tag_jsonl):
    line = '{"id": 1.10, "n": 1e999,  "m": {"text": 5, "speech_act": 1}, "text": "Vad d\\u00e5?"'
    assert tag_jsonl(line + "}\n").out.startswith(line + ',"speech_act":"question",')


def test_the_first_label_survives_any_number_of_taggings(tag_jsonl):
    once = tag_jsonl(f'{{"speech_act": "mine", "n": 1.10, "text": "{QUESTION}"}}').out
    assert once.startswith('{"speech_act_gold":"mine","n":1.10,')
    assert records(once)[0]["speech_act"] == "question"
    assert tag_jsonl(once).out == once


def test_untidy_json_lines(tag_jsonl):
    content = f'\n {{"Text": "{QUESTION}"}} \r\n\n{{"text": null}}\n{{"audio": "a.wav"}}'
    assert [record["speech_act"] for record in records(tag_jsonl(content).out)] == [
        "question",
        None,
        None,
    ]
    other = tag_jsonl(f'{{"text": "Hej!", "body": "{QUESTION}"}}', "--text-column", "body")
    assert records(other.out)[0]["speech_act"] == "question"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    st.lists(st.fixed_dictionaries({"more": JSON_VALUES, "text": st.text()}), max_size=4),
    st.booleans(),
)
def test_any_record_comes_back(tag_jsonl, sv, given_records, escaped):
    content = "".join(json.dumps(record, ensure_ascii=escaped) + "\n" for record in given_records)
    tagged = records(tag_jsonl(content).out)
    assert [record.pop("speech_act") for record in tagged] == sv.tag(given_records).labels
    assert [{"more": record["more"], "text": record["text"]} for record in tagged] == given_records


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a"', "not a JSON object"),
        ('["a"]', "not a JSON object"),
        ('{"text": "a"} {"text": "b"}', "not a JSON object"),
        ('{"text": "a", "b": {}\n, "c": 1}', "not a JSON object"),
        ('{"note": "a"}', "found 'note'"),
        ('{"body": "a", "comment": "b"}', "found 'body', 'comment'"),
        ('{"text": 5}', "must be a string"),
        ('{"text": "\\ud83d"}', "not a JSON object"),
        pytest.param(
            '{"text": "a", "b": ' + "[" * 99_999 + "]" * 99_999 + "}", "too deeply", id="deep"
        ),
    ],
)
def test_malformed_json(refused, line, cause):
    Path("in.jsonl").write_text(f'{{"text": "a"}}\n{line}\n')
    message = refused("tag", "in.jsonl", "-m", "sv")
    assert "in.jsonl, line 2" in message and cause in message


def test_3i4k(run, refused):
    Path("in.txt").write_bytes("1\t거실 불 좀 꺼 줘\r\n0\t사과".encode())
    command = ("tag", "-m", "ko", "--format", "3i4k")
    first, _ = records(run(*command, "in.txt").out)
    assert (first["speech_act_gold"], first["speech_act"]) == ("statement", "command")
    run(*command, "in.txt", "-o", "out.txt")
    marks = f"speech_act_score={first['speech_act_score']}\tspeech_act_gold=1"
    assert Path("out.txt").read_text("utf-8").startswith(f"3\t거실 불 좀 꺼 줘\t{marks}\n")
    assert records(run(*command, "out.txt").out)[0] == first
    assert "line 2: expected a label, a tab" in refused(*command, stdin=b"1\ta\n2 b\n")


def test_several_files_of_different_formats(run):
    Path("a.txt").write_text("Ett\n")
    Path("b.csv").write_text("id,text\n7,Två\n", "utf-8")
    output = records(run("tag", "a.txt", "b.csv", "-m", "sv").out)
    assert [(record.get("id"), record["text"]) for record in output] == [
        (None, "Ett"),
        ("7", "Två"),
    ]


@pytest.mark.parametrize("text", ['Sa hon "hej\\n" då?\\', 'En\t"flik"\x1b\\'])
def test_lines_are_escaped_for_json(run, text):
    output = run("tag", "-m", "sv", stdin=f"{text}\r\n\r\n{text}".encode()).out
    assert [record["text"] for record in records(output)] == [text, "", text]
