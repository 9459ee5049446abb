import json
from pathlib import Path

import pytest

from illocute.reports.groups import site_of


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
