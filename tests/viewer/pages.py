"""What a user does in a page."""

from tests.support.samples import GPT, skill_md

MARKUP = "<img src=x onerror=alert(1)><b id=hit>"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def visit(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def states(page):
    return [
        each.split()[-1]
        for each in page.locator(".grid .cell").evaluate_all("all => all.map(c => c.className)")
    ]


def fill_in(page, model=GPT):
    page.goto("/ui/new")
    page.get_by_label("Paste SKILL.md").fill(skill_md(name="Tea Timer"))
    press(page, "Add a probe")
    page.get_by_label("Prompt 1").fill("Steeping times for my tea?")
    page.get_by_label("Model", exact=True).fill(model)
    page.keyboard.press("Enter")
