"""Signing in, connections and webhooks."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from skillgrid.simulator.exchange import Completion
from tests.support.samples import run_request, skill_md, zipped
from tests.support.scripts import script
from tests.viewer.pages import press, visit


@pytest.fixture
def operate(operator):
    """Runs an operator's command on another thread, as Playwright has this one's event loop."""
    with ThreadPoolExecutor() as other_thread:
        yield lambda *arguments: other_thread.submit(operator, *arguments).result()


def sign_in(page, token, stay=False):
    page.get_by_label("Token").fill(token)
    page.get_by_label("Stay signed in").set_checked(stay)
    press(page, "Sign in")


def test_connections_take_models_and_prices_and_a_ping_is_seen_to_arrive(
    page, look, api, simulator, receiver
):
    page.goto("/ui/settings")
    for name, refusal in (("My Lab", "small letters"), ("lab", "Give a base URL, an API key")):
        page.get_by_label("Name").fill(name)
        press(page, "Connect")
        expect(page.get_by_role("dialog")).to_contain_text(refusal)
        press(page, "OK")
    page.get_by_label("API key").fill("a-canary-key")
    page.get_by_label("Base URL").fill(simulator.url)
    press(page, "Add a model and its price")
    page.get_by_label("Model", exact=True).fill("small")
    page.get_by_label("tokens in").fill("0.5")
    page.get_by_label("tokens out").fill("2")
    press(page, "Connect")
    expect(page.get_by_role("row", name="lab")).to_contain_text("small $0.5 in, $2 out")
    assert "a-canary-key" not in page.content()

    press(page, "Models and prices of lab")
    page.get_by_role("dialog").get_by_label("tokens out").fill("3")
    look("connection", "dark")
    press(page, "Save")
    expect(page.get_by_role("row", name="lab")).to_contain_text("Has a key")
    expect(page.get_by_role("row", name="lab")).to_contain_text("$3 out")
    [model] = api.items("/v1/models", connection="lab")
    assert model["price"]["output_usd_per_million_tokens"] == 3

    page.get_by_label("URL", exact=True).fill(receiver.url)
    press(page, "Add webhook")
    expect(page.get_by_role("dialog")).to_contain_text("whsec_")
    press(page, "Done")
    # However quick the delivery is, the page's first look finds it pending.
    pending = {"type": "ping", "status": "pending", "tries": [], "created_at": "2026-01-01"}
    page.route("**/deliveries?*", lambda route: route.fulfill(json={"items": [pending]}), times=1)
    press(page, "Ping")
    expect(page.get_by_role("dialog")).to_contain_text("delivered")
    press(page, "Close")
    look("settings")

    press(page, f"Remove {receiver.url}")
    press(page, "Remove")
    expect(page.get_by_role("region", name="Webhooks")).to_have_count(0)


@pytest.mark.parametrize("api_settings", [{"server_key_projects": ["tea"]}], ids=["keys"])
def test_a_project_that_signs_in_gets_nothing_of_the_last_ones(page, look, api, operate, simulator):
    tea, coffee = (operate("token", "create", "--project", name) for name in ("tea", "coffee"))
    reader = operate("token", "create", "--project", "tea", "--scope", "read")
    draft = page.get_by_label("Paste SKILL.md")
    page.goto("/ui/new")
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_be_visible()
    look("sign-in")

    sign_in(page, coffee, stay=True)
    draft.fill("Coffee's draft")
    other_tab = page.context.new_page()
    other_tab.goto("/ui/settings")
    press(other_tab, "Sign out")
    other_tab.close()
    sign_in(page, tea)
    expect(draft).to_have_value("")

    draft.fill("Tea's draft")
    simulator.script = script(lambda _: Completion("Hm", delay_seconds=600))
    started = api.post("/v1/runs", json=run_request(), headers={"Authorization": f"Bearer {tea}"})
    page.goto(f"/ui/runs/{started.json()['id']}")
    expect(page.locator(".cell.running").first).to_be_visible()
    operate("token", "revoke", tea)
    expect(page.get_by_role("alert")).to_contain_text("revoked")

    sign_in(page, reader)
    expect(page.locator(".cell.running").first).to_be_visible()
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    expect(page.get_by_role("link", name="New run")).to_have_count(0)
    visit(page, "Settings")
    expect(page.locator("main").get_by_role("button")).to_have_text(["Sign out"])

    operate("token", "revoke", reader)
    page.goto("/ui/new")
    sign_in(page, coffee)
    expect(draft).to_have_value("")

    # A zip that was picked under a revoked token must not go to whoever signs in next.
    next_one = operate("token", "create", "--project", "tea")
    operate("token", "revoke", coffee)
    picked = {"name": "a.zip", "mimeType": "", "buffer": zipped({"SKILL.md": skill_md()})}
    page.locator("[type=file]").first.set_input_files(picked)
    sign_in(page, next_one)
    expect(page.get_by_text("Drop a folder or a zip here")).to_be_visible()


def test_the_description_of_the_api_needs_no_other_host(page, look):
    page.goto("/docs#/Runs/create_estimate")

    expect(page.get_by_role("button", name="Try it out")).to_be_visible()
    look("docs")
