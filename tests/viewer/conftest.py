import os
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

from skillgrid.simulator.default_script import default_script

expect.set_options(timeout=30_000)

# Picked in the page, as bringing axe's whole report out of it takes longer than making it.
_SERIOUS_VIOLATIONS = """async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"] });
    return violations
        .filter((each) => ["serious", "critical"].includes(each.impact))
        .map((each) => [each.id, each.nodes[0].html]);
}"""
# A grid's cells may need scrolling to. A button that does something may not.
_CONTROLS_OFF_SCREEN = """() => [...document.querySelectorAll("button:not(.cell)")]
    .filter((each) => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth)
    .map((each) => each.textContent)"""


# Not for the session: while Playwright runs, no other test here could start an event loop.
@pytest.fixture(scope="module")
def browser(chromium, fork_server, migrated_folder):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, api, simulator):
    """The test fails if a script breaks, the policy is broken, or anything is fetched from afar."""
    simulator.script, home, trouble = default_script, str(api.base_url).rstrip("/"), []
    with browser.new_context(base_url=home, viewport={"width": 1200, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("console", lambda said: "Policy" in said.text and trouble.append(said.text))
        page.on(
            "request", lambda r: r.url.startswith((home, "blob:", "file:")) or trouble.append(r.url)
        )
        yield page
    assert trouble == []


@pytest.fixture
def look(page):
    """Checks the page with axe, and on a phone.

    SCREENSHOTS names a folder to save it in. Then axe checks both widths, in light and in dark.
    """
    folder = os.environ.get("SCREENSHOTS")

    def at(name, scheme="light"):
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE_SCRIPT)
        for each in ("dark", "light") if folder else (scheme,):
            page.emulate_media(color_scheme=each)
            for width in (375, 1200):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width, name
                if folder:
                    page.screenshot(path=Path(folder, f"{name}-{width}-{each}.png"), full_page=True)
                assert page.evaluate(_CONTROLS_OFF_SCREEN) == [], name
                if folder or width == 1200:
                    assert page.evaluate(_SERIOUS_VIOLATIONS) == [], name

    return at
