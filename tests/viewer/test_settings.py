"""Signing in, connections and webhooks."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.viewer.pages import press, visit


def test_signing_in_and_managing_connections_and_webhooks(page, look, api, operator):
    with ThreadPoolExecutor() as other_thread:  # Playwright has this one's event loop.
        token = other_thread.submit(operator, "token", "create", "--scope", "admin").result()
    page.goto("/ui/settings")
    page.get_by_label("Token").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_be_visible()
    look("sign-in")
    page.get_by_label("Token").fill(token)
    press(page, "Sign in")

    page.get_by_label("Name").fill("mistral")
    page.get_by_label("API key").fill("a-canary-key")
    press(page, "Connect")
    expect(page.get_by_role("row", name="mistral")).to_contain_text("Has a key")
    page.get_by_label("URL", exact=True).fill("http://127.0.0.1:1/hook")
    press(page, "Add webhook")
    expect(page.get_by_role("dialog")).to_contain_text("SKILLGRID_WEBHOOK_ALLOW_PRIVATE")
    press(page, "OK")
    assert "a-canary-key" not in page.content()

    page.goto("/ui/runs/none")
    expect(page.get_by_role("alert")).to_contain_text("There is no run")
    visit(page, "Settings")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_a_webhook_can_be_added_pinged_and_removed(page, look, receiver):
    page.goto("/ui/settings")
    page.get_by_label("URL", exact=True).fill(receiver.url)
    press(page, "Add webhook")
    expect(page.get_by_role("dialog")).to_contain_text("whsec_")
    press(page, "Done")
    press(page, "Ping")
    expect(page.get_by_role("dialog")).to_contain_text("ping")
    receiver.wait_for(1)
    press(page, "Close")
    look("settings")

    press(page, f"Remove {receiver.url}")
    press(page, "Remove")
    expect(page.get_by_role("region", name="Webhooks")).to_have_count(0)
