from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.projects import server
from tests.support.voices import hummed
from tests.web.test_annotation_page import HTML, browser, pytestmark  # noqa: F401


@pytest.fixture(scope="module")
def url():
    with server(command="serve") as process:
        yield process.url


@pytest.fixture
def page(browser):  # noqa: F811
    """It may have no error in a script, break no rule of the guards, and ask no other server."""
    page, faults, hosts = browser.new_page(), [], set()
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield page
    page.close()
    assert faults == [] and hosts - {None} == {"127.0.0.1"}


def test_trying_texts_turns_and_a_recording(page, url):
    page.goto(url)
    chips, model = page.locator(".chip"), page.get_by_label("Model")
    expect(chips).to_have_text(["question", "directive", "expressive"])
    page.get_by_label("Utterances").fill(HTML)
    expect(page.locator("#results .text")).to_have_text([HTML])
    model.select_option("en-nsu")
    page.get_by_label("Utterances").fill("A: Where did you put it?\nB: In the kitchen.")
    expect(page.get_by_text("Builds on: A: Where did you put it?")).to_be_visible()
    model.select_option("contour")
    page.get_by_label("Recording").set_input_files(hummed("a.wav", "high_rise"))
    expect(chips).to_have_text(["high rise"])


def test_the_docs_call_the_service(page, url):
    page.goto(url + "docs")
    page.get_by_role("button", name="/tag", exact=False).first.click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"label": "question"')
