"""The page in a real browser."""

import shutil
import wave
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.projects import FRAGMENTS, records_in, server, write_records

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
HTML = '<img src=x onerror="document.title=1"><b>Hej</b> &amp;'

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the path")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Open a tab. None may have an error in a script, or ask another server for anything."""
    context, faults, hosts = browser.new_context(), [], set()
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))

    def visit(url, name=None):
        page = context.new_page()
        page.goto(url)
        if name:
            page.get_by_label("Your name").fill(name)
            page.keyboard.press("Enter")
        expect(page.locator(".own")).to_be_attached()
        return page

    yield visit
    context.close()
    assert all("does not answer" in fault.message for fault in faults) and hosts == {"127.0.0.1"}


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
        page.wait_for_function("() => played.paused && played.currentTime > 1.1")
        assert page.evaluate("() => played.currentTime") < 2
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
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360
        press(page, "1")

        page.get_by_role("link", name="Settle").click()
        page.get_by_role("link", name="Settle them").click()
        expect(page.locator(".task .votes")).to_have_text("Aanswer2 backBnone")
        page.get_by_role("option", name=said[0]).click()
        press(page, "2")
        assert [(r.get("speech_act"), r.get("antecedent")) for r in export(page)] == [
            *[(None, None)] * 2,
            ("answer", 2),
        ]
