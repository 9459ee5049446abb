import base64
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib import font_manager

from illocute.reports.charts.parts import fitted
from illocute.reports.charts.rendering import Chart, rendered
from tests.reports.support import write
from tests.support.paths import STORED
from tests.support.voices import hummed


def groups(*names):
    rows = [{"site": x, "text": "x", "label": act} for x in names for act in ("a", "a", "_b")]
    return write("a.csv", rows)


def texts_in(svg):
    return [x.text for x in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(("form", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_figures_are_written(run, form, start):
    assert run("stats", groups("Åsa", "Юля"), "--by=site", "-o", f"a.{form}").status == 0
    assert Path(f"a.{form}").read_bytes().startswith(start)


def test_names_stay_text_whatever_the_user_s_settings(run, monkeypatch):
    monkeypatch.setitem(matplotlib.rcParams, "text.usetex", True)
    run("stats", groups(r"$5 \or$ <6>", "서울", "a\x01"), "--by=site", "-o", "a.svg")
    wanted = {r"$5 \or$ <6>", "서울", "a\ufffd", "_b", "n = 3", "0%"}
    assert wanted <= set(texts_in(Path("a.svg").read_bytes()))


def test_letters_come_from_installed_fonts_or_are_refused(run, refused, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    assert "has '𝒜'" in refused("stats", groups("𝒜"), "--by=site", "-o", "a.pdf")
    assert not Path("a.pdf").exists()
    monkeypatch.setattr(
        font_manager, "findSystemFonts", lambda: [font_manager.findfont("STIXGeneral")]
    )
    run("stats", "a.csv", "--by=site", "-o", "a.pdf")
    assert b"STIXGeneral" in Path("a.pdf").read_bytes()


def test_long_names_stay_apart():
    names = [f"{'forum/' * 20}{a}{'-' * 200}{b}{'.' * 99}" for a, b in ("ax", "bx", "by")]
    assert len(set(found := fitted(names))) == 3 and max(map(len, found)) < 110


def test_all_bars_have_one_scale(run, monkeypatch):
    drawn = []

    def keep(chart, form):
        return rendered(Chart("", "", lambda: drawn.append(chart.draw()) or drawn[-1]), form)

    monkeypatch.setattr("illocute.reports.charts.rendering.rendered", keep)
    run("stats", groups("a", "b"), "--by=site", "-o", "a.svg")
    first, second = (axes.get_xlim() for axes in drawn[0].axes)
    assert first == second and first[0] == 0


def test_each_chart_of_a_page_can_be_saved(run):
    run("stats", groups("a", "b"), "--by=site", "-o", "a.html")
    page = Path("a.html").read_text("utf-8")
    saved = re.findall(r'download="(.+?)" href="data:image/svg\+xml;base64,(.+?)"', page)
    assert [name for name, _ in saved] == ["shares.svg", "by-site.svg", "differences.svg"]
    assert page.count("<svg") == 3 and "b minus a" in texts_in(base64.b64decode(saved[2][1]))


def test_evaluate_shows_an_error_s_context_and_no_path(run):
    said = [
        ("Ann", "Bilen är röd.", "assertion", ""),
        ("Bo", "Vad kostar den?", "directive", "a.wav"),
    ]
    hummed("a.wav", "fall")
    write("a.csv", [dict(zip(("speaker", "text", "label", "audio"), x, strict=True)) for x in said])
    models = [shutil.copytree(STORED / "student-v1", Path(x, "mine").resolve()) for x in "xy"]
    arguments = ["-msv", *(f"-m{model}" for model in models), "--html=a.html", "--figure=a.svg"]
    assert run("evaluate", Path("a.csv").resolve(), *arguments).status == 0
    page = Path("a.html").read_text("utf-8")
    assert re.search(r'"context">.*Ann.*Bilen är röd.*\s*.*Bo.*Vad kostar den', page)
    assert 'src="data:audio/wav;base64,UklGR' in page and str(Path.cwd()) not in page
    assert {"sv", "mine [2]", "mine [3]"} <= set(texts_in(Path("a.svg").read_bytes()))
