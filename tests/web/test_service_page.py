import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import illocute
from tests.support.browsers import HTML, needs_browser
from tests.support.paths import STORED
from tests.support.projects import server
from tests.support.voices import hummed

pytestmark = needs_browser


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    stand_in = shutil.copytree(STORED / "student-v1", tmp_path_factory.mktemp("models") / "multi")
    models = (f"--model={name}" for name in ("sv", "en-nsu", "ko", "contour", stand_in))
    with server(*models, "--max-upload=1", command="serve") as process:
        yield process.url


@pytest.fixture
def page(context):
    return context.new_page()


def test_texts_and_transcripts(page, url):
    page.goto(url)
    chips, model = page.locator("#results .chip"), page.get_by_label("Model")
    expect(model).to_have_value("multi")
    model.select_option(label="Swedish: speech acts in writing (sv)")
    expect(chips).to_have_text(["question", "directive", "expressive"])
    expect(page.locator("#results li").first).to_contain_text("Asks for information.")
    page.get_by_label("Explain").check()
    expect(page.locator("#key")).to_be_visible()
    page.get_by_label("Utterances").fill(HTML)
    expect(page.locator("#results .text")).to_have_text([HTML])
    model.select_option("en-nsu")
    page.get_by_label("Utterances").fill(
        "Speaker 1: Where did you put it?\nSpeaker 2: In the kitchen."
    )
    earlier = page.get_by_text("Builds on: Speaker 1: Where did you put it?")
    expect(earlier).to_be_visible()
    page.get_by_role("link", name="API").click()
    page.go_back()
    expect(earlier).to_be_visible()
    expect(model).to_have_value("en-nsu")


def test_a_text_under_the_minimum_score_is_told_so(page):
    model = illocute.load(STORED / "linear-v2")
    model.min_score = 0.99
    model.save("bot")
    with server("--model=bot", command="serve") as process:
        page.goto(process.url)
        page.get_by_label("Utterances").fill("qwerty")
        expect(page.locator("#results li")).to_contain_text("minimum probability of 99%")


def test_recordings_and_their_pitch(page, url):
    page.goto(url)
    chips, model = page.locator("#results .chip"), page.get_by_label("Model")
    model.select_option("ko")
    page.get_by_label("Choose a recording").set_input_files(hummed("a.wav", "high_rise"))
    expect(page.locator("#pitch polyline").first).to_be_visible()
    page.get_by_label("Its words").fill("천천히 가고 있어")
    expect(chips).to_have_text(["question"])
    model.select_option("contour")
    expect(chips).to_have_text(["high rise"])
    page.get_by_role("button", name="Record a sentence").click()
    expect(page.get_by_role("button", name="Stop recording")).to_be_visible()
    page.wait_for_timeout(1500)
    with page.expect_response("**/pitch") as reply:
        page.get_by_role("button", name="Stop recording").click()
    assert reply.value.json()["seconds"] > 0.5


def test_a_file_comes_back_tagged(page, url):
    page.goto(url)
    page.get_by_label("Model").select_option("sv")
    Path("big.txt").write_text("a" * (2 << 20))
    page.get_by_label("Tag a file").set_input_files("big.txt")
    expect(page.get_by_role("alert")).to_contain_text("larger than the limit of 1 MB")
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["text\\nVad kostar bilen?"], "mine.csv"));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }""")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download mine.tagged.csv").click()
    assert "Vad kostar bilen?,question" in Path(download.value.path()).read_text("utf-8")


def test_the_docs_call_the_service(page, url):
    page.goto(url + "docs")
    page.get_by_role("button", name="/tag", exact=False).first.click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"label": "question"')
