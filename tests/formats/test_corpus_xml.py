import re
from pathlib import Path

import pytest
from lxml import etree

from illocute.formats.corpus_xml import words
from tests.support.specimens import LABELS, OLD_XML, VRT, WRITTEN, column, put, records, tagged

BNC = """<bncDoc xml:id="XY1"><teiHeader><title>Made up</title></teiHeader><stext type="CONVRSN">
<div n="011"><u who="PS1"><s n="1"><w c5="VDB">Do</w><w c5="XX0">n't </w><pause/><mw c5="AV0"><w \
c5="PRF">of </w><w c5="NN1">course</w></mw><c c5="PUN">?</c></s><s n="2"><unclear/></s></u></div>
<div n="012"><u who="PS2">
<s n="3"><w c5="ITJ">Yes</w><c c5="PUN">.</c></s></u></div></stext></bncDoc>"""
BNC_2014 = """<text id="SXYZ"><header><rec_date>2014</rec_date></header><body>
<u n="1" who="S01">is <unclear>that</unclear> <vocal desc="laugh"/> it?</u>
<u n="2" who="S02" trans="overlap">
<w pos="PPH1">it</w>
<w pos="VBZ">'s</w>
<w pos="XX">not</w>
</u></body></text>"""


def said(run, name):
    return [(row["dialogue"], row["speaker"], row["text"]) for row in records(run, name)]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["old.xml", "new.xml", "talk.vrt"])
def test_only_two_attributes_are_added(run, name, end):
    content = WRITTEN[name].replace("\n", end)
    out = tagged(run, put(name, content), f"out.{name}").read_bytes().decode()
    added = r' speech_act="(\w+)" speech_act_score="[\d.]+"'
    assert (re.findall(added, out), re.sub(added, "", out)) == (LABELS, content)


def test_the_elements_around_a_sentence_are_its_fields(run):
    first, second, _ = records(run, put("old.xml"))
    assert first.items() >= {"id": "s1", "note": "a > b", "thread_title": "Pris & köp"}.items()
    assert (second["text_date"], second["dialogue"]) == ("2011-03-04", "t1")
    rows = records(run, put("talk.vrt"))
    assert column(rows, "text_title") == ["Pris & köp", None, None]
    assert column(rows, "page_n") == [None, "1", None]
    assert column(rows, "dialogue") == ["text 1", "text 2", "text 2"]


def test_both_editions_of_the_bnc(run):
    expected = [("011", "PS1", "Don't of course?"), ("011", "PS1", ""), ("012", "PS2", "Yes.")]
    assert said(run, put("a.xml", BNC)) == expected
    expected = [("SXYZ", "S01", "is that it?"), ("SXYZ", "S02", "it's not")]
    assert said(run, put("b.xml", BNC_2014)) == expected


def test_a_declared_encoding_is_followed_and_corrected(run):
    content = '<?xml version="1.0" encoding="ISO-8859-2"?>\n<text><s>Łódź?</s></text>'
    out = tagged(run, put("a.xml", content, "iso-8859-2"), "out.xml")
    assert etree.parse(out).findtext("s") == "Łódź?"


@pytest.mark.parametrize("name", ["a.xml", "a.eaf"])
@pytest.mark.parametrize(
    "doctype",
    [
        '[<!ENTITY e SYSTEM "{}/private.txt">]',
        'SYSTEM "{}/private.dtd"',
        '[<!ENTITY % p SYSTEM "{}/private.dtd">%p;]',
    ],
)
def test_no_other_file_is_read(run, name, doctype):
    put("private.txt", "hemlig"), put("private.dtd", '<!ENTITY e "hemlig">')
    root = "text" if name == "a.xml" else "ANNOTATION_DOCUMENT"
    put(name, f"<!DOCTYPE {root} {doctype.format(Path.cwd())}>\n<{root}><s>a &e;</s></{root}>")
    result = run("convert", name, "--to", "jsonl")
    assert result.status == 1 and "hemlig" not in result.out + result.err
    assert f"{name}, line " in result.err and "external entities" in result.err


def test_internal_entities_are_read_within_limits(run, refused):
    put("a.xml", '<!DOCTYPE t [<!ENTITY e "hej">]><t><s>&e; då</s></t>')
    assert column(records(run, "a.xml"), "text") == ["hej då"]
    growth = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    put("a.xml", f'<!DOCTYPE t [<!ENTITY e0 "hej">{growth}]><t><s>&e9;</s></t>')
    assert "a.xml" in refused("tag", "a.xml", "-m", "sv")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", OLD_XML.replace("tio", "t\x01o"), "line 21: cannot be read as XML"),
        ("a.xml", OLD_XML.removesuffix("</corpus>\n"), "cannot be read as XML"),
        ("a.xml", "<a>" * 300 + "<s>x</s>" + "</a>" * 300, "depth"),
        ("a.xml", "<a><s>x\n<s>y</s></s></a>", "inside another"),
        ("a.xml", "<html><p>Hej</p></html>", "no <sentence>, <s> or <u>"),
        ("a.vrt", VRT.replace("</sentence>\n", "", 1), "line 3: this <sentence> is never closed"),
        ("a.vrt", "Hej\tIN\n", "not VRT"),
    ],
)
def test_a_fault_has_its_place(refused, name, content, message):
    assert message in refused("tag", put(name, content), "-m", "sv", "-o", "out.jsonl")
    assert not Path("out.jsonl").exists()


def test_a_long_corpus_keeps_its_lines_and_not_its_tree(run, refused, monkeypatch):
    posts = "".join(f'<text n="{n}">\n<s>\n<c>Hej</c>\n</s>\n</text>\n' for n in range(20_000))
    sizes, text = [], words._of_tokens

    def measured(sentence, tails):
        sizes.append(len(sentence.getparent().getparent()) if len(sizes) % 999 == 0 else 0)
        return text(sentence, tails)

    put("a.xml", f'<corpus>\n{posts}<s speech_act="x">Hej</s></corpus>')
    monkeypatch.setattr(
        words, "_of_tokens", lambda s, tails: (measured if len(s) else text)(s, tails)
    )
    assert "line 100002: unknown label" in refused("evaluate", "a.xml", "-m", "sv")
    assert max(sizes) < 8_000


@pytest.mark.parametrize("space", ["", ' xmlns="http://www.tei-c.org/ns/1.0"'])
@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('<s><w>Du</w> <w join="right">kommer</w><pc>?</pc></s>', "Du kommer?"),
        ("<s><w>Va</w>\n<pc>?</pc></s>", "Va?"),
        ('<s><pc join="right">"</pc><w>Ja</w><pc join="left">"</pc><w>!</w></s>', '"Ja" !'),
        ('<s><w>del<w norm="de"/><w>el</w></w><name><w>Sur</w></name><pc>.</pc></s>', "del Sur."),
        ("<s><w>Hej</w><note>skratt</note><w>d<hi>å</hi></w>!<!-- x --></s>", "Hej då!"),
        ("<u><seg>Ja.</seg><vocal><desc>Skratt</desc></vocal><seg>Nej?</seg></u>", "Ja. Nej?"),
        ("<s>Kom <choice><sic>hti</sic><corr>hit</corr></choice>!</s>", "Kom hit!"),
        ('<s>Stäng<lb/>dör<lb break="no"/>ren.</s>', "Stäng dörren."),
    ],
)
def test_tei(run, space, content, text):
    put("a.xml", f"<TEI{space}><text>{content}</text></TEI>")
    assert column(records(run, "a.xml"), "text") == [text]


@pytest.mark.parametrize(
    "sentence",
    [
        "<w>Vad</w> <w>nu</w>?",
        "Vad <w>nu</w><punct>?</punct>",
        "<tok>Vad</tok><tok>nu</tok><tok>?</tok>",
        "".join(f"<token><word>{x}</word><lemma>x</lemma></token>" for x in ("Vad", "nu", "?")),
    ],
)
def test_no_word_is_lost_among_tokens(run, sentence):
    assert records(run, put("a.xml", f"<a><s>{sentence}</s></a>"))[0]["text"] == "Vad nu?"


def test_words_in_attributes_get_a_warning(run):
    put("a.xml", '<a><s><t word="Vad"/></s></a>')
    assert "a.xml: no <s> has a text" in run("convert", "a.xml", "--to=csv").err
