"""Speakers and turns in transcripts, chats and Word files."""

from pathlib import Path

import docx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from illocute.errors import IllocuteWarning, collecting_warnings
from illocute.formats import documents, streams
from illocute.formats.transcript import records_in
from tests.support.specimens import column, put, records, tagged

AS_TRANSCRIPT = ("--format", "transcript")
ASKED, ANSWERED = "Shall we meet at 10:30? Note: bring cake", "Yeah."
TALK = [("Ann Smith", ASKED), ("Bo Lee", ANSWERED)]
LAYOUTS = {
    "typed": "Ann Smith: {}\nBo Lee：{}\n",
    "name above": "Ann Smith:\n{}\n\nBo Lee:\n{}\n",
    "log": "2027-01-02 10:15:03 Ann Smith: {}\n[10:16 AM] Bo Lee: {}\n",
    "meet": "00:00:00\n\nAnn Smith: {}\n\n00:05:00\n\nBo Lee: {}\n",
    "spans": "00:00:01 --> 00:00:03\nAnn Smith: {}\n\n00:00:04 --> 00:00:05\nBo Lee: {}\n",
    "tabs": "Ann Smith\t{}\nBo Lee\t{}\n",
    "otter": "Ann Smith  0:03\n{}\n\nBo Lee  1:00:05\n{}\n",
    "teams": "Ann Smith   0:03\n{}\nBo Lee   0:05\n{}\n",
    "one space": "Ann Smith 00:03\n{}\nBo Lee 00:05\n{}\n",
    "older teams": "0:0:0.0 --> 0:0:3.50\nAnn Smith\n{}\n0:0:4.0 --> 0:0:5.0\nBo Lee\n{}\n",
    "rev": "Ann Smith (00:03):\n{}\n\nBo Lee (00:05):\n{}\n",
    "dash": "Ann Smith - 00:03\n{}\nBo Lee - 00:05\n{}\n",
    "time first": "00:00:03 Ann Smith\n{}\n[00:00:05] Bo Lee\n{}\n",
    "zoom captions": "[Ann Smith] 10:00:01\n{}\n\n[Bo Lee] 10:00:05\n{}\n",
    "zoom chat": "10:00:01 From Ann Smith to Everyone:\n\t{}\n"
    "2027-01-02 10:00:05 From Bo Lee To Ann Smith(Direct Message):\n\t{}\n",
    "older zoom chat": "10:00:01\t From  Ann Smith : {}\n"
    "10:00:05\t From Bo Lee  to  Ann Smith (Privately) : {}\n",
    "zoom cloud chat": "00:00:01\tAnn Smith:\t{}\n00:00:05\tBo Lee:\t{}\n",
}
STAMPS = [
    "02/01/2027, 10:15 -",
    "1/2/27, 9:15\u202fPM -",
    "2027-01-02 10:15 -",
    "02.01.27, 10:15 -",
    "2/1/27 9:15 p.\xa0m. -",
    "2.1.2027 klo 10.15 -",
    "2027. 1. 2. 오후 3:04 -",
    "2027/1/2 下午3:04 -",
    "٢\u200f/١\u200f/٢٠٢٧، ٣:٠٤ م -",
    "[02/01/2027, 10:15:03]",
    "[1/2/27, 9:15:03\u202fAM]",
    "[2027-01-02 10:15:03]",
    "[2.1.2027 klo 14.08.18]",
    "[10:15, 02/01/2027]",
]


def said(rows):
    return [(row.get("speaker"), row["text"]) for row in rows]


@pytest.mark.filterwarnings("ignore:.*passed over")
@pytest.mark.parametrize("size", [9, 1 << 18])
@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_same_turns(run, monkeypatch, name, size):
    monkeypatch.setattr(streams, "CHUNK_BYTES", size)
    content = LAYOUTS[name].format(ASKED, ANSWERED).replace("\n", "\r\n")
    rows = records(run, put("a.txt", content), *AS_TRANSCRIPT, "--encoding", "utf-8")
    assert said(rows) == TALK and rows == records_in(content)
    assert said(records(run, tagged(run, "a.txt", "b.txt", *AS_TRANSCRIPT), *AS_TRANSCRIPT)) == TALK


@pytest.mark.parametrize("stamp", STAMPS)
def test_whatsapp(stamp):
    lines = [
        f"{stamp} Messages and calls are end-to-end encrypted.",
        f"{stamp} Ann Smith: To buy\n\nMilk: two\nEggs: ten\nTea: one",
        f'{stamp} Ann changed the subject to "Trip: May"',
        f"{stamp} \u202a+46 70 123 45 67\u202c: 👍 <This message was edited>",
        f"{stamp} mum ❤: <Media omitted>",
        f"\u200e{stamp} mum ❤: \u200eimage omitted",
        f"{stamp} mum ❤: a.se (my site)",
        f'{stamp} Kim "K" Lee: ok',
    ]
    with pytest.warns(IllocuteWarning, match="chat: passed over lines 1, 7, 9, 10:"):
        rows = records_in("\n".join(lines), "chat")
    assert said(rows) == [
        ("Ann Smith", "To buy Milk: two Eggs: ten Tea: one"),
        ("+46 70 123 45 67", "👍"),
        ("mum ❤", "a.se (my site)"),
        ('Kim "K" Lee', "ok"),
    ]


NAMES = ["민수", "田中", "Иван Петров", "محمد علي", "राम", "สมชาย", "Åsa", "user", "Speaker 2", "Q"]
NAMES += ["Anna van der Berg", "Ann (she/her)", "Old man", "Dr. O'Neil", "SPEAKER_00"]
NAMES += ["P2 (F, 34)", "?"]
LEAD_INS = ["Note", "NOTE", "OK", "P.S.", "Here is the thing", "He said", "For example", "Obs"]
LEAD_INS += ["Well, Ann", "注意", "他说", "Примечание", "We need three things", "Step 1"]
LEAD_INS += ["Really", "Honestly", "Anyway", "Hinweis", "Nämligen", "Übrigens"]


def cues(*texts):
    return "".join(f"00:00:{n:02},000 --> 00:00:{n:02},900\n{t}\n\n" for n, t in enumerate(texts))


@pytest.mark.parametrize("name", NAMES)
def test_a_name_in_any_script(run, name):
    lines, wanted = ["Bo: Hi", f"{name}：a", f"{name}: b"], [("Bo", "Hi"), (name, "a"), (name, "b")]
    assert said(records_in("\n".join(lines[:2]))) == wanted[:2]
    assert said(records(run, put("a.srt", cues(*lines)))) == wanted


@pytest.mark.parametrize("words", LEAD_INS)
def test_other_words_before_a_colon_are_text(run, words):
    lines = ["Bo: Hi", f"{words}: go", "Bo: Hi", f"{words}: go"]
    assert said(records_in("\n".join(lines)))[1::2] == [("Bo", lines[1])] * 2
    assert said(records(run, put("a.srt", cues(*lines))))[1::2] == [(None, lines[1])] * 2


@pytest.mark.parametrize(
    ("line", "speaker"),
    [
        ("Verdict: nobody pays.", None),
        ("Translation: He is broke.", None),
        ("The plan: go home.", None),
        ("Kim: Hello.", "Kim"),
        ("Sally: Hello.", "Sally"),
        ("Kim Lee: yeah", "Kim Lee"),
        ("Dr. José Ruiz, PhD: Yes.", "Dr. José Ruiz, PhD"),
        ("ann's iPad: Hi.", "ann's iPad"),
    ],
)
def test_words_that_stand_once_among_regular_speakers(run, line, speaker):
    lines = ["Ann: Hi.", "Bo: Hi.", "Ann: Well?", "Bo: Fine.", line]
    text = line.partition(": ")[2] if speaker else line
    with collecting_warnings() as warnings:
        assert said(records_in("\n".join(lines)))[-1] == (speaker or "Bo", text)
    assert any("stands only once" in x for x in warnings) == (speaker in ("Kim", "Sally"))
    assert said(records(run, put("a.srt", cues(*lines))))[-1] == (speaker, text)


def test_question_and_answer_can_be_speakers():
    rows = records_in("Question: Why?\nAnswer: So.\n" * 2)
    assert column(rows, "speaker") == ["Question", "Answer"] * 2


def test_a_time_before_a_text_without_a_name_is_dropped():
    assert said(records_in("[00:00:00.000 --> 00:00:02.000]  Is it open?")) == [("", "Is it open?")]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (LAYOUTS["otter"].format("Hi", "Hi"), "--format transcript"),
        (f"{STAMPS[0]} Ann: Hi\n{STAMPS[0]} Bo: Hi\n", "--format transcript"),
        ("A: Hi\nB: Hi\nA: Well?\n", "--format transcript"),
        ("__label__question Why?\n", "--format 3i4k"),
        ("Come at 10:30.\nNote: it rains.\nParis: a guide\n", None),
    ],
)
def test_plain_lines_that_seem_to_hold_more_get_a_warning(run, content, advice):
    warning = run("convert", put("a.txt", content), "--to=csv").err
    assert advice in warning if advice else not warning


def test_an_odd_name_counts_if_it_recurs():
    rows = records_in("Smith, Ann: a\nGuest on phone: b\nSmith, Ann: c\nGuest on phone: d")
    assert column(rows, "speaker") == ["Smith, Ann", "Guest on phone"] * 2


def test_a_time_in_a_sentence_is_no_heading(run):
    content = (
        "Plans\n\nAnn  0:03\nSee you at 10:30\nMonday 10:30\n\nTranscribed by https://otter.ai\n"
    )
    result = run("stats", put("a.txt", content), *AS_TRANSCRIPT, "-m", "en")
    assert "a.txt: passed over lines 1, 7:" in result.err
    assert [tuple(row.values()) for row in records(run, "a.txt", *AS_TRANSCRIPT)] == [
        ("Ann", "See you at 10:30", "0:03"),
        ("Ann", "Monday 10:30", "0:03"),
    ]


def test_headings_with_single_spaces():
    content = "00:00:03 Speaker 1\nAt 10:30\nBo 0:04\n00:00:05 Speaker 2\nYes"
    with pytest.warns(IllocuteWarning, match="passed over line 3:"):
        assert said(records_in(content)) == [("Speaker 1", "At 10:30"), ("Speaker 2", "Yes")]


@pytest.mark.parametrize("content", ["A: a\nb\nB: c\nd\n", "A  0:01\na\nb\nB  0:02\nc\nd\n"])
def test_chosen_turns_keep_their_speakers(run, content):
    put("a.txt", content)
    result = run("corpus", "filter", "a.txt", *AS_TRANSCRIPT, "--where", "text=d", "-o", "b.txt")
    assert result.status == 0 and said(records_in(Path("b.txt").read_text())) == [("B", "d")]


def test_a_sound_gets_no_label_but_an_overlap_does(run):
    put("a.txt", "A: [laughter]\nB: [yeah]\nA: (0.5)\nB: ((nods))\nA: ?\n")
    rows = records(run, tagged(run, "a.txt", "a.csv", *AS_TRANSCRIPT))
    assert column(rows, "text") == ["[laughter]", "[yeah]", "(0.5)", "((nods))", "?"]
    assert list(map(bool, column(rows, "speech_act"))) == [False, True, False, False, True]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.text(st.sampled_from("A a:：\n\t0[]()-/,.*\u200e"), max_size=40))
@pytest.mark.filterwarnings("ignore::illocute.errors.IllocuteWarning")
def test_any_lines_give_parts_of_themselves(content):
    for layout in ("", "A  0:01\n", "1/2/27, 10:15 - A: a\n"):
        rows = records_in(layout + content)
        assert all(word in layout + content for row in rows for word in row["text"].split())


def word_file(paragraphs=(), rows=(), title=None):
    document = docx.Document()
    if title:
        document.add_heading(title, 0)
    for text in paragraphs:
        document.add_paragraph(text)
    if rows:
        table = document.add_table(0, len(rows[0]))
        for row in rows:
            for cell, text in zip(table.add_row().cells, row, strict=True):
                cell.text = text
    document.save("a.docx")
    return "a.docx"


@pytest.mark.parametrize(
    ("paragraphs", "rows"),
    [
        ([f"{who}:\t{text}" for who, text in TALK], ()),
        (["January 2, 2027, 10:00AM", "5m 3s", *(f"\n{w}   0:03\n{t}" for w, t in TALK)], ()),
        (["Recorded at home"], [("Time", "Speaker", "Text"), *(("0:01", *x) for x in TALK)]),
        ((), [("1", "00:01", f"{who}:", text) for who, text in TALK]),
        ((), TALK),
        ((), [(f"{who}: {text}",) for who, text in TALK]),
        ([f"{who}: {text}" for who, text in TALK], [("Date", "2 May"), ("Location", "Lund")]),
    ],
)
def test_word_files(run, paragraphs, rows):
    result = run("convert", word_file(paragraphs, rows, "Interview: one"), "-o", "a.jsonl")
    assert "a.docx: passed over paragraph" in result.err
    assert said(records(run, "a.jsonl")) == TALK


def test_word_s_tracked_changes_are_accepted(run):
    document = docx.Document()
    paragraph = document.add_paragraph("Ann: It is ")
    for kind, text in (("del", "shut"), ("ins", "open")):
        change = docx.oxml.OxmlElement(f"w:{kind}")
        change.append(paragraph.add_run(text)._r)
        paragraph._p.append(change)
    document.save("a.docx")
    assert said(records(run, "a.docx")) == [("Ann", "It is open")]


def test_a_bad_or_large_word_file_is_refused(refused, monkeypatch):
    assert "b.docx: cannot be read as a .docx" in refused(
        "convert", put("b.docx", "hej"), "--to=csv"
    )
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 100_000)
    assert "a.docx: unpacked, it is larger" in refused("convert", word_file(["A: a"]), "--to=csv")


@pytest.mark.parametrize("word", ["Verdict", "Diagnosis", "Conclusion", "Assessment"])
def test_a_noun_before_a_sentence_is_no_speaker(word):
    lines = ["Ann: Hi.", "Bo: Hi.", "Ann: Well?", "Bo: Fine.", f"{word}: Nobody was hurt."]
    assert said(records_in("\n".join(lines)))[-1] == ("Bo", lines[-1])


def test_a_lone_word_among_names_in_capitals_is_text():
    lines = ["ANN: Hi.", "B: Hi.", "ANN: Well?", "B: Fine.", "Urteil: Keiner.", "MAN (off): Hi."]
    assert said(records_in("\n".join(lines)))[-2:] == [("B", lines[-2]), ("MAN (off)", "Hi.")]


def test_a_name_that_only_ends_as_an_adverb_does():
    assert column(records_in("Charly: Hi.\nBo: Hi.\n" * 3), "speaker") == ["Charly", "Bo"] * 3


def test_prose_with_a_colon_keeps_its_paragraphs(run):
    lines = ["It rained."] * 9 + ["Keywords: Rain."]
    assert said(records(run, word_file(lines))) == [("", line) for line in lines]


@pytest.mark.parametrize(
    ("content", "turns"),
    [
        ("01 A: so\n02    and 2\n03 B: yes\n", [("A", "so"), ("A", "and 2"), ("B", "yes")]),
        ("A: Why? #00:00:03-1#\nB: [00:00:04] So. [00:00:05]\n", [("A", "Why?"), ("B", "So.")]),
        ("[00:00:01] Is it open?\n[00:00:03] Yes\n", [("", "Is it open?"), ("", "Yes")]),
    ],
)
def test_line_numbers_and_time_stamps_are_no_words(content, turns):
    assert said(records_in(content)) == turns


def test_an_unknown_layout_gets_a_warning(run):
    result = run("convert", put("a.txt", "<ann> hi\n<bo> hi\n"), *AS_TRANSCRIPT, "--to=csv")
    assert "a.txt: found no speakers" in result.err


def test_webex_names_and_two_dashes_on_a_line(run):
    put("a.vtt", 'WEBVTT\n\n1 "Ann Smith" (123)\n00:01.000 --> 00:02.000\nWell. - Or not.\n')
    assert said(records(run, "a.vtt")) == [("Ann Smith", "Well. - Or not.")]
    assert column(records(run, put("a.srt", cues("- Who? - Me."))), "text") == ["Who?", "Me."]


@pytest.mark.parametrize("model", ["sv", "en"])
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx", "parquet", "conllu", "xml"])
def test_a_sound_gets_no_label_after_a_conversion(run, suffix, model):
    texts = ["[BLANK_AUDIO]", "(door slams)", "♪♪", "Why?"]
    run("convert", put("a.srt", cues(*texts)), "-o", f"a.{suffix}")
    rows = records(run, tagged(run, f"a.{suffix}", f"b.{suffix}", model=model))
    assert column(rows, "text") == texts
    assert [bool(row.get("speech_act")) for row in rows] == [False, False, False, True]
