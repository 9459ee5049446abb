import json
from pathlib import Path

import pytest

from illocute.reports.groups import site_of
from tests.reports.support import read, report, write


@pytest.mark.parametrize(
    ("address", "site"),
    [
        ("https://WWW.A.example:8080/t/1?x=//b", "a.example"),
        ("a.example/t/1", "a.example"),
        ("http://[broken", ""),
        ("/t/1", ""),
    ],
)
def test_site_of(address, site):
    assert site_of(address) == site


def groups(run, *arguments):
    result = run("stats", *arguments, "--json")
    assert result.status == 0, result.err
    return [group["values"] for group in json.loads(result.out)["groups"]]


def test_a_field_named_site_comes_before_the_address(run):
    Path("a.csv").write_text("text,label,site,url\nx,a,Lab 1,//a.example\ny,b,,//b.example\n")
    assert groups(run, "a.csv", "--by", "site") == [["b.example"], ["Lab 1"]]


def test_a_folder_of_xml_by_site_and_year(run):
    Path("corpus").mkdir()
    for year in (2009, 2010):
        Path(f"corpus/{year}.xml").write_text(
            f'<corpus><text date="{year}-01-02" url="http://a.example/1">'
            '<sentence speech_act="question"><w>Va</w></sentence></text></corpus>'
        )
    found = groups(run, "corpus", "--by", "site", "--by", "year")
    assert found == [["a.example", "2009"], ["a.example", "2010"]]


@pytest.mark.parametrize(("forums", "lines"), [("ab", 2), ("abcdefg", 0)])
def test_a_few_groups_get_a_line_each_over_the_years(run, forums, lines):
    rows = [f"x,{act},<{f}>,{y}\n" for act in "pq" for f in forums for y in range(2001, 2004)]
    Path("a.csv").write_text("text,label,forum,date\n" + "".join(rows * 10))
    assert run("stats", "a.csv", "--by", "year", "--by", "forum", "-o", "a.html").status == 0
    page = Path("a.html").read_text("utf-8")
    assert page.count("&gt; (n = 60)") == lines and "&lt;b&gt;" in page and "<b>" not in page


GENRES = {
    "corpus/de/forum/a.txt": "Kennt das jemand? Woran kann das liegen?",
    "corpus/de/rezepte/a.txt": "Schäle die Zwiebel. Gib das Mehl dazu. Knete den Teig.",
    "corpus/es/forum/a.txt": "Tengo un problema. ¿Qué debo hacer?",
}


@pytest.fixture
def genres():
    for name, text in GENRES.items():
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text(text, "utf-8")


@pytest.mark.parametrize("tagged", ["tagged/", "tagged.csv"])
def test_folders_of_running_text_are_compared_and_audited(run, genres, tagged):
    run("tag", Path("corpus").absolute(), "--split", "-o", tagged)
    run("corpus", "audit", tagged, "-n", 6, "--by", "folder", "-o", "sample.csv")
    write("sample.csv", [row | {"speech_act": "question"} for row in read("sample.csv")])
    found = report(run, tagged, "--by", "folder", "--audit", "sample.csv")["groups"]
    assert [(*x["values"], x["total"], x["audited"]) for x in found] == [
        ("de/forum", 2, 2),
        ("de/rezepte", 3, 2),
        ("es/forum", 2, 2),
    ]


def test_parts_stay_with_their_own_file(run, genres):
    run("tag", "corpus", "--split", "-o", "tagged.csv")
    assert groups(run, "tagged.csv", "--by", "file") == [[name] for name in GENRES]
    rows = [row | {"speaker": "A", "speech_act": "x"} for row in read("tagged.csv")]
    found = report(run, write("tagged.csv", rows))
    assert found["transitions"][0]["count"] == 4 and "(3 clusters)" in found["intervals"]
    assert run("concordance", "tagged.csv", "--act=x", "--act=x").out.startswith("4 matches")


def test_a_field_named_folder_keeps_its_values(run):
    Path("a.csv").write_text("text,label,Folder\nx,a,mail/in\ny,b,mail/out\n")
    assert groups(run, "a.csv", "--by", "folder") == [["mail/in"], ["mail/out"]]


def test_counting_paragraphs_as_utterances_is_named(run, genres):
    assert "tag --split" in run("stats", "corpus", "-m", "multi").err
    run("tag", "corpus", "--split", "-o", "tagged.csv")
    assert "tag --split" not in run("stats", "tagged.csv").err


def test_the_shares_alone_quote_no_utterance(run):
    Path("a.csv").write_text("text,label\nprivate,a\n")
    assert "private" in run("stats", "a.csv", "--json").out
    assert "private" not in run("stats", "a.csv", "--json", "--show", "shares").out
