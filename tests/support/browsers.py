"""The browser that the pages are tested in."""

import shutil

import pytest

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
HTML = '<img src=x onerror="document.title=1"><b>Hej</b> &amp;'

needs_browser = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the path")
