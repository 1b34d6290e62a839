import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

CLIPPED = """() => [...document.querySelectorAll("svg text")].filter((text) => {
  const box = text.getBBox(), frame = text.ownerSVGElement.viewBox.baseVal;
  return box.x < -1 || box.x + box.width > frame.width + 1 || box.y + box.height > frame.height + 1;
}).map((text) => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize(
    "name", ["index.html", "a/report.html", "items/report.html", "items/outcomes/1-item-0.html"]
)
def test_no_errors_requests_or_overflow(browser, odd, name, width):
    page, events, url = (
        browser.new_page(viewport={"width": width, "height": 800}),
        [],
        (odd / name).as_uri(),
    )
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda detail: events.append(detail))
    page.on("request", lambda request: request.url == url or events.append(request.url))
    page.goto(url)
    assert events == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(CLIPPED) == []
    assert page.locator("svg:not([aria-label])").count() == 0
    anchors = page.eval_on_selector_all(
        "a[href^='#']", "links => links.map((a) => a.hash.slice(1))"
    )
    assert all(page.locator(f"[id='{anchor}']").count() == 1 for anchor in anchors)


def test_labels_are_text_and_schemes_flip_by_keyboard_without_scripts(browser, odd, labels):
    page = browser.new_context(java_script_enabled=False).new_page()
    page.goto((odd / "a" / "report.html").as_uri())
    text = page.inner_text("main")
    assert [label for label in labels if label not in text] == []
    assert page.locator("script, img").count() == 0
    page.locator(".flip a").nth(1).press("Enter")
    assert 0 < page.locator(".scheme > h4").nth(1).bounding_box()["y"] < 200


def test_the_overview_sorts_and_links(browser, odd):
    page = browser.new_page()
    page.goto((odd / "items" / "report.html").as_uri())
    for _ in range(2):
        page.get_by_role("button", name="Outcome").click()
    page.locator("tbody a").first.click()
    assert page.inner_text("h2.outcome") == "Outcome: item 4"
