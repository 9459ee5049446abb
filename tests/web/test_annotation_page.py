"""The page in a real browser."""

import wave
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import pytest
from playwright.sync_api import expect

from illocute.annotation.adjudication import final_labels
from illocute.annotation.project import Project
from illocute.data.scheme import Scheme
from tests.support.browsers import HTML, needs_browser
from tests.support.projects import FRAGMENTS, assigner_of, give, records_in, server, write_records

pytestmark = needs_browser


@pytest.fixture
def visit(context):
    def visit(url, name=None):
        page = context.new_page()
        page.goto(url)
        if name:
            page.get_by_label("Your name").fill(name)
            page.keyboard.press("Enter")
        expect(page.locator(".own")).to_be_attached()
        return page

    return visit


def shown(page):
    return page.locator(".own .text").text_content()


def press(page, key):
    """Press a key that leaves this item, and return its text."""
    text, card = shown(page), page.query_selector(".item")
    page.keyboard.press(key)
    page.wait_for_function("card => !card.isConnected", arg=card, polling=10)
    return text


def export(page):
    page.get_by_role("link", name="Progress", exact=True).click()
    page.get_by_label("with Other and Unsure").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert download.value.suggested_filename == "corpus.jsonl"
    return records_in(Path(download.value.path()).read_text("utf-8"))


def test_label_undo_restart_and_export(visit):
    texts = [f"{HTML} {number} 안녕" for number in range(70)]
    with server(write_records(texts), "--scheme=sv") as process:
        page = visit(process.url, "<i>A</i>")
        expect(page.locator("aside")).to_contain_text("Asks for information.")
        labels = {press(page, key): x for key, x in (("2", "question"), ("u", "unsure"))}
        assert set(labels) < set(texts) and not page.locator("main img, main b, header i").count()
        press(page, "s")
        mistaken = press(page, "1")
        press(page, "z")
        assert shown(page) == mistaken
        labels[press(page, "4")] = "expressive"
        process.kill()
        process.wait()
        waiting = shown(page)
        page.keyboard.press("3")
        expect(page.get_by_role("alert")).to_contain_text("Not saved")

    with server("corpus.jsonl", port=urlsplit(process.url).port):
        labels[waiting] = "directive"
        assert press(page, "3") == waiting
        page.reload()
        expect(page.locator(".meter")).to_contain_text("4 of 50")

        stale = visit(process.url)  # a second tab on the same item
        both = press(page, "1")
        assert press(stale, "2") == both
        expect(stale.get_by_role("alert")).to_contain_text("in another tab")
        labels[both] = "assertion"

        page.get_by_role("link", name="My labels").click()
        page.get_by_role("searchbox").fill(waiting.upper())
        expect(page.locator(".entry")).to_have_count(1)
        page.locator(".entry").click()
        labels[press(page, "o")] = "other"
        expect(page.locator(".entry .chip")).to_have_text("other")

        page.get_by_role("link", name="Label", exact=True).click()
        labels |= {press(page, "1"): "assertion" for _ in range(45)}
        expect(page.get_by_role("heading", name="Round done")).to_be_visible()
        page.keyboard.press("1")  # the pause takes no label
        page.keyboard.press("Enter")
        expect(page.locator(".meter")).to_contain_text("Round 2")
        assert {record["text"]: record["speech_act"] for record in export(page)} == labels
        expect(page.locator("svg circle").first).to_be_visible()


def test_audio_antecedents_checking_and_settling(visit):
    with wave.open("talk.wav", "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(48_000))
    said = ["When do we start?", "Let me have a look at the list on the door.", "At ten."]
    clip = {"audio": "talk.wav", "start": 1, "end": 1.2}
    records = [{"text": x, "speaker": who, **clip} for who, x in zip("ABB", said, strict=True)]
    Path("scheme.json").write_bytes(msgspec.json.encode(FRAGMENTS))
    with server(write_records(records), "--scheme=scheme.json") as process:
        page = visit(process.url, "A")
        page.evaluate("""() => {
            const play = Audio.prototype.play;
            Audio.prototype.play = function () { return play.call((window.played = this)); };
        }""")
        page.keyboard.press("Space")
        page.wait_for_function("() => window.played?.ended")
        assert page.evaluate("() => played.duration") == pytest.approx(0.2, abs=0.001)
        page.keyboard.press("ArrowUp")
        expect(page.get_by_role("option", selected=True)).to_contain_text(said[0])
        press(page, "2")
        expect(page.get_by_role("heading")).to_contain_text(["Nothing is left"])

        page.get_by_title("Label as someone else").click()
        page.get_by_label("Your name").fill("B")
        page.keyboard.press("Enter")
        expect(page.locator("#labeller")).to_have_text("B")
        page.set_viewport_size({"width": 360, "height": 700})
        page.get_by_role("link", name="Check").click()
        expect(page.get_by_role("option", selected=True)).to_contain_text(said[1])
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
        press(page, "1")

        page.get_by_role("link", name="Settle").click()
        page.get_by_role("link", name="Settle them").click()
        expect(page.locator(".task .votes")).to_have_text("Aanswer2 backBnone")
        expect(page.get_by_role("option", selected=True)).to_contain_text(f"{said[0]}chosen by A")
        press(page, "2")
        assert [(r.get("speech_act"), r.get("antecedent")) for r in export(page)] == [
            *[(None, None)] * 2,
            ("answer", 2),
        ]


def double_click(page, target, first_done):
    """The second click comes when the first has brought up something new under the pointer."""
    target.click()
    first_done()
    page.locator(".choice").last.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def test_slips_and_a_server_that_comes_and_goes(visit):
    long = "Det här är en mycket lång mening,\n" + "och den fortsätter " * 45 + "eller hur?"
    assigner = assigner_of([f"{long} {number}" for number in range(70)], Scheme.load("sv"))
    give(assigner, "A", dict.fromkeys(range(60), "assertion"))
    with server("corpus.sqlite") as process:
        page, port = visit(process.url, "A"), urlsplit(process.url).port
        page.set_viewport_size({"width": 680, "height": 760})
        counted = partial(expect(page.locator(".meter")).to_contain_text, "11 of 50")
        double_click(page, page.locator(".choice").first, counted)
        for part in (".own", ".answers", "aside dd >> nth=0"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        assert "\n" in page.locator(".own .text").inner_text()
        expect(page.locator(".near").first).to_be_hidden()

        page.get_by_role("link", name="My labels").click()
        page.get_by_role("button", name="Show more").click()
        row = page.locator(".entry").nth(55)
        double_click(page, row, expect(page.get_by_text("Correcting an earlier")).to_be_visible)
        press(page, "2")
        expect(row).to_be_in_viewport()
        expect(row.locator(".chip")).to_have_text("question")
        page.get_by_role("link", name="Label", exact=True).click()
        waiting = press(page, "z")
        expect(page.get_by_role("alert")).to_contain_text("It is again assertion")
        assert shown(page) == waiting
        assert list(final_labels(assigner.project).values()) == ["assertion"] * 61

        held = []
        page.route("**/api/answer*", lambda route: held.append(route), times=1)
        page.keyboard.press("3")
        expect(page.get_by_text("Saving…")).to_be_visible()
        held[0].continue_()
        expect(page.get_by_text("Saving…")).to_be_hidden()
        stale = visit(process.url)

    page.get_by_role("link", name="My labels").click()
    expect(page.get_by_role("heading", name="The server does not answer")).to_be_visible()
    with server("corpus.sqlite", port=port) as again:
        assert again.url == process.url
        expect(page.locator(".entry")).to_have_count(50)

    with server("corpus.jsonl", "--scheme=sv", "-p", "other.sqlite", port=port) as other:
        page.reload()
        page.get_by_label("Address or token").fill(other.url)
        page.keyboard.press("Enter")
        expect(page.locator("#corpus")).to_have_text("corpus.jsonl")
        stale.keyboard.press("1")
        expect(stale.get_by_role("alert")).to_contain_text("another project")
    assert not Project("other.sqlite").revision


def test_antecedents_are_corrected_alone_and_a_tie_needs_a_choice(visit):
    assigner = assigner_of(["When?", "Hm.", "At ten.", "Sharp."], FRAGMENTS)
    give(assigner, "A", {2: ("answer", 1)})
    give(assigner, "B", {2: ("answer", 1)}, "check")
    with server("corpus.sqlite") as process:
        page = visit(process.url, "A")
        page.get_by_role("link", name="My labels").click()
        page.get_by_role("link", name="1 back: Hm.").click()
        page.get_by_role("option", name="When?").click()
        press(page, "Enter")
        expect(page.locator(".entry")).to_contain_text("2 back: When?")
        export(page)
        expect(page.get_by_role("alert")).to_contain_text("tied antecedents")

        page.get_by_role("link", name="Settle").click()
        page.get_by_role("link", name="Settle them").click()
        expect(page.locator(".voters")).to_have_text(["chosen by A", "chosen by B"])
        page.keyboard.press("2")
        expect(page.get_by_role("alert")).to_contain_text("Choose the antecedent first")
        page.keyboard.press("ArrowUp")
        press(page, "2")
    assert assigner.standing("A", "settle", 2).antecedent == 1
