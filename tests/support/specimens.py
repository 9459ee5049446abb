"""A small file of each structured format, written for these tests. All hold the same talk."""

import io
import json
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

TEXTS = ["Vad kostar bilen?", "Den kostar tio kronor.", "Köp den nu!"]
LABELS = ["question", "assertion", "directive"]
SPEAKERS = ["Ann", "Bo", "Ann"]
SPANS = [(0.5, 1.5), (1.5, 2.5), (3.0, 4.0)]

OLD_XML = """<?xml version="1.0" encoding="UTF-8"?>
<!-- <sentence id="not one"><w>Nej</w></sentence> -->
<corpus id="bilar">
<thread id="t1" title="Pris &amp; köp">
<text username="Ann" date="2010-01-02">
<paragraph>
<sentence id="s1" note='a > b'>
<w pos="HP" lemma="|vad|">Vad</w>
<w pos="VB">kostar</w>
<ne type="OBJ">
<w pos="NN">bilen</w>
</ne>
<w pos="MAD">?</w>
</sentence>
</paragraph>
</text>
<text username="Bo" date="2011-03-04">
<sentence id="s2">
<w>Den</w>
<w>kostar</w>
<w>tio</w>
<w>kronor</w>
<w>.</w>
</sentence>
</text>
<text username="Ann" date="2011-03-05">
<sentence id="s3" >
<w>K&#246;p</w>
<w>den</w>
<w>nu</w>
<w>!</w>
</sentence>
</text>
</thread>
</corpus>
"""
NEW_XML = r"""<?xml version='1.0' encoding='UTF-8'?>
<text title="Bilar">
  <sentence id="s1" speaker="Ann"><token _tail="\s">Vad</token><token _tail="\s">kostar</token>
    <token>bilen</token><token _tail="\n">?</token></sentence>
  <sentence id="s2" speaker="Bo"><token _tail="\s">Den</token><token _tail="\s">kostar</token>
    <token _tail="\s">tio</token><token>kron</token><token>or</token><token>.</token></sentence>
  <sentence id="s3" speaker="Ann"><token _tail="\s">Köp</token><token _tail="\s">den</token>
    <token>nu</token><token>!</token></sentence>
</text>
"""
VRT = """<!-- #vrt positional-attributes: ref word pos -->
<text title="Pris &amp; köp" username="Ann">
<sentence id="s1">
1\tVad\tHP
<ne type="OBJ">
2\tkostar\tVB
3\tbilen\tNN
</ne>
4\t?\tMAD
</sentence>
</text>
<text username="Bo">
<page n="1">
<sentence id="s2">
1\tDen\tPN
2\tkostar\tVB
</page>
3\ttio\tRG
4\tkronor\tNN
5\t.\tMAD
</sentence>
<sentence id="s3" speaker="Ann">
1\tKöp\tVB
2\tden\tPN
3\tnu\tAB
4\t!\tMAD
</sentence>
</text>
"""
CHAT = """@UTF8
@Begin
@Languages:\tswe
@Participants:\tAnn Mother, Bo Target_Child
@ID:\tswe|test|Ann|||||Mother|||
@ID:\tswe|test|Bo|4;02.||||Target_Child|||
@Media:\ttalk, audio
*Ann:\tVad kostar (.) \x15500_900\x15
\tbilen ? \x15900_1500\x15
%mor:\tpro|vad ?
%spa:\t$i:qn
*Bo:\t&=skrattar Den kostar <tio kronor> [!] . \x151500_2500\x15
@Comment:\tpaus
*Ann:\tKö:p den xxx nu ! [+ bch] \x153000_4000\x15
%com:\tpekar
\tpå bilen
@End
"""


def _annotation(name, value, first=None, parent=None):
    kind = "REF_ANNOTATION" if parent else "ALIGNABLE_ANNOTATION"
    slots = f'TIME_SLOT_REF1="ts{first}" TIME_SLOT_REF2="ts{(first or 0) + 1}"'
    where = f'ANNOTATION_REF="{parent}" LANG_REF="sv"' if parent else slots
    return f"""
        <ANNOTATION>
            <{kind} ANNOTATION_ID="{name}" {where}>
                <ANNOTATION_VALUE>{value}</ANNOTATION_VALUE>
            </{kind}>
        </ANNOTATION>"""


_SLOTS = "".join(
    f'\n        <TIME_SLOT TIME_SLOT_ID="ts{n}" TIME_VALUE="{round(time * 1000)}"/>'
    for n, time in enumerate(sum(SPANS, ()), 1)
)
_SCHEMA = (
    'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
    'xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd"'
)
_ANN = _annotation("a1", TEXTS[0], 1) + _annotation("a3", TEXTS[2], 5)
_GLOSS = _annotation("a4", "What does the car cost?", parent="a1")
ELAN = f"""<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT {_SCHEMA} AUTHOR="" DATE="2020-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0">
    <HEADER TIME_UNITS="milliseconds">
        <MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/gone/talk.wav" MIME_TYPE="audio/x-wav"/>
        <PROPERTY NAME="lastUsedAnnotationId">9</PROPERTY>
    </HEADER>
    <TIME_ORDER>{_SLOTS}
    </TIME_ORDER>
    <TIER LINGUISTIC_TYPE_REF="speech" PARTICIPANT="Ann" TIER_ID="A">{_ANN}
    </TIER>
    <TIER LINGUISTIC_TYPE_REF="about" PARENT_REF="A" TIER_ID="A-english">{_GLOSS}
    </TIER>
    <TIER LINGUISTIC_TYPE_REF="speech" TIER_ID="Bo">{_annotation("a2", TEXTS[1], 3)}
    </TIER>
    <TIER LINGUISTIC_TYPE_REF="speech" TIER_ID="Comments">{_annotation("a5", "brus", 3)}
    </TIER>
    <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="speech" TIME_ALIGNABLE="true"/>
    <LINGUISTIC_TYPE CONSTRAINTS="Symbolic_Association" LINGUISTIC_TYPE_ID="about"/>
    <LANGUAGE LANG_ID="sv"/>
    <CONSTRAINT DESCRIPTION="one to one" STEREOTYPE="Symbolic_Association"/>
</ANNOTATION_DOCUMENT>
"""
TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"

0
4
<exists>
4
"IntervalTier"
"Ann"
0
4
4
0
0.5
""
0.5
1.5
"Vad kostar bilen?"
1.5
3
""
3
4
"Köp den nu!"
"IntervalTier"
"Bo"
0
4
3
0
1.5
""
1.5
2.5
"Den kostar tio kronor."
2.5
4
""
"IntervalTier"
"words"
0
4
2
0
5e-05
" ""item [1]"":
xmin = 3"
5e-05
4
"vad"
"TextTier"
"clicks"
0
4
1
1
"a ""b""\"
"""
SRT = """1
00:00:00,500 --> 00:00:01,500
[Ann]: <i>Vad kostar</i>
\x20
bilen?
\t
2
00:00:01,500 --> 00:00:02,500
{\\an8}[Bo]: Den kostar tio kronor.

3
00:00:03,000 --> 00:00:04,000
[Ann]: Köp den nu!"""
VTT = """WEBVTT - bilar

STYLE
::cue { color: red }

first
00:00.500 --> 00:01.500 align:start
\x20
<v.loud Ann>Vad kostar
bilen?</v>

NOTE not said

00:00:01.500 --> 00:00:02.500
<v Bo>Den kostar <c.price>tio</c>&nbsp;kronor.
\x20
third
00:03.000 --> 00:04.000
<v Ann>Köp den nu!
"""
SEGMENTS = [
    {"id": n, "start": start, "end": end, "text": f" {text}", "speaker": who, "tokens": [1, 2]}
    for n, (text, who, (start, end)) in enumerate(zip(TEXTS, SPEAKERS, SPANS, strict=True))
]
WHISPER = json.dumps({"text": " ".join(TEXTS), "segments": SEGMENTS, "language": "sv"})


def _parquet():
    pq.write_table(pa.table({"speaker": SPEAKERS, "text": TEXTS}), made := io.BytesIO())
    return made.getvalue()


def _xlsx():
    book = openpyxl.Workbook()
    for row in (["Ett samtal"], [], ["Speaker", "Text"], *zip(SPEAKERS, TEXTS, strict=True)):
        book.active.append(row)
    book.save(made := io.BytesIO())
    return made.getvalue()


WRITTEN = {
    "old.xml": OLD_XML,
    "new.xml": NEW_XML,
    "talk.vrt": VRT,
    "talk.cha": CHAT,
    "talk.eaf": ELAN,
    "talk.TextGrid": TEXTGRID,
    "talk.srt": SRT,
    "talk.vtt": VTT,
    "talk.json": WHISPER,
}
SPECIMENS = {name: content.encode() for name, content in WRITTEN.items()} | {
    "talk.parquet": _parquet(),
    "talk.xlsx": _xlsx(),
}
TIMED = [name for name in WRITTEN if not name.endswith((".xml", ".vrt"))]
AMENDED = [name for name in SPECIMENS if not name.endswith((".srt", ".vtt", ".json"))]


def put(name, content=None, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(SPECIMENS[path.name] if content is None else content.encode(encoding))
    return name


def records(run, *arguments):
    result = run("convert", *arguments, "--to", "jsonl")
    assert result.status == 0, result.err
    return [json.loads(line) for line in result.out.split("\n")[:-1]]


def column(rows, name):
    return [{key.lower(): value for key, value in row.items()}.get(name) for row in rows]


def tagged(run, source, target, *more, model="sv"):
    result = run("tag", source, "-m", model, "-o", target, *more)
    assert result.status == 0, result.err
    return Path(target)
