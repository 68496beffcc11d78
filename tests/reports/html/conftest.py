import pytest

from tests.support.browser import browser_page
from tests.support.timeline_page import TimelinePage


@pytest.fixture(scope="module")
def tab():
    with browser_page(has_touch=True) as page:
        page.set_default_timeout(20_000)
        yield page


@pytest.fixture
def opened(tab):
    """Opens a report. The test fails on a script error, a dialog, a request, or an image made of a name."""
    trouble = []
    listeners = {
        "dialog": lambda dialog: (trouble.append(dialog.message), dialog.dismiss()),
        "pageerror": lambda error: trouble.append(error.stack),
        "request": lambda request: request.url.startswith("file:") or trouble.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_report(path, *, width=1280, color_scheme="light"):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(media="screen", color_scheme=color_scheme)
        tab.goto(path.as_uri())
        tab.evaluate("scrollTo(0, 0)")
        return TimelinePage(tab)

    yield open_report
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []
    assert tab.locator("img").count() == 0
