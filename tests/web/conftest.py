from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browsers import CHROMIUM
from tests.support.voices import hummed

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    voice = hummed(str(tmp_path_factory.mktemp("microphone") / "voice.wav"), "high_rise")
    microphone = [f"--use-fake-{part}-for-media-stream" for part in ("device", "ui")]
    microphone.append(f"--use-file-for-fake-audio-capture={voice}")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=microphone)


@pytest.fixture
def context(browser):
    """No tab may have an error in a script, break a rule of the guards, or ask another server."""
    context, faults, hosts = browser.new_context(), [], set()
    context.on("weberror", lambda fault: faults.append(fault.error.message))
    context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield context
    context.close()
    assert [fault for fault in faults if "does not answer" not in fault] == []
    assert hosts - {None} == {"127.0.0.1"}
