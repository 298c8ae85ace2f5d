"""Running a folder from the viewer."""

import re
from io import BytesIO
from zipfile import BadZipFile, ZipFile

import pytest
from playwright.sync_api import expect

from tests.support.folders import as_texts, repository
from tests.support.samples import GPT, JUDGE, probes, skill_md, write_files, zipped
from tests.viewer.pages import MARKUP, press

# A real drop cannot be scripted, so this stands in for the entries that a browser gives.
DROP = """(card, tree) => {
    const entry = (fullPath, content) => ({
        fullPath,
        name: fullPath.split("/").pop(),
        isDirectory: typeof content !== "string",
        file: (give) => give(new File([content], fullPath.split("/").pop())),
        createReader() {
            if (fullPath.endsWith("node_modules")) throw new Error("It was walked");
            const left = Object.entries(content).map(([n, c]) => entry(`${fullPath}/${n}`, c));
            return { readEntries: (give) => give(left.splice(0, 1)) };
        },
    });
    const items = [{ webkitGetAsEntry: () => entry("/green", tree) }];
    const dataTransfer = { items, types: ["Files"] };
    card.dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
}"""
# Playwright is not shown a body that is a Blob.
KEEP_LAST_BLOB = """() => {
    const send = fetch;
    window.fetch = (path, options) => {
        const { body } = options;
        const read = async () => [...new Uint8Array(await body.arrayBuffer())];
        if (body instanceof Blob) window.lastBlob = read;
        return send(path, options);
    };
}"""


def test_a_picked_folder_runs_as_a_batch_and_only_what_it_needs_is_sent(page, api, look, tmp_path):
    sent = {}
    page.on("request", lambda r: "folders/import" in r.url and sent.update(r.post_data_json))
    page.goto("/ui/folder")
    expect(page.get_by_text("Drop a folder or a zip here")).to_be_visible()
    look("folder-picking")

    folder = write_files(tmp_path / "shop", repository(f"Total the orders. {MARKUP}"))
    write_files(folder, {"skills/tea-timer/id_rsa": "a key", "deploy.pem": "canary"})
    page.locator("input[webkitdirectory]").set_input_files(folder)
    expect(page.get_by_role("dialog").locator("li")).to_have_text(["shop/skills/tea-timer/id_rsa"])
    assert "shop/skills/tea-timer/id_rsa" not in sent["files"]
    press(page, "Send them")

    expect(page.get_by_role("heading", name="shop", exact=True)).to_be_visible()
    assert {"shop/data/orders.csv", "shop/.claude/skills/bare/SKILL.md"} < sent["files"].keys()
    assert not [path for path in sent["files"] if "canary" in (tmp_path / path).read_text()]
    assert {"shop/.git", "shop/node_modules"} < set(sent["other_paths"])
    expect(page.locator(".error")).to_contain_text("shop/skills/broken/evals/evals.json: It is not")
    expect(page.locator(".folder-skill").last).to_contain_text("It has no eval file")
    expect(page.get_by_role("button", name="Assess it")).to_be_visible()

    page.get_by_label("Model", exact=True).fill(GPT)
    page.keyboard.press("Enter")
    page.get_by_label("Judge").fill(JUDGE)
    page.get_by_label("Skip checks that cannot be graded").check()
    page.get_by_label("shop/skills/tea-timer/evals/triggers.json").uncheck()
    page.reload()

    expect(page.get_by_text("3 runs, in one batch.")).to_be_visible()
    tasks = page.locator(".folder-file", has_text="evals/evals.json")
    expect(tasks).to_contain_text("Runs as regression · 2 repeats")
    tasks.get_by_text("Show the cases").click()
    expect(tasks.locator("tbody")).to_contain_text(MARKUP)
    expect(tasks.locator("tbody")).to_contain_text("data/orders.csv")
    look("folder")

    with page.expect_request("**/v1/batches") as start:
        press(page, "Start the runs")

    assert all(run["skip_ungraded_checks"] for run in start.value.post_data_json["runs"])
    page.wait_for_url(re.compile("/ui/batches/batch_"))
    [batch] = api.items("/v1/batches")
    assert [(run["skill"], run["suite"]) for run in batch["runs"]] == [
        ("coffee", "promptfooconfig.yaml"),
        ("tea-timer", "evals"),
        ("tea-timer", "promptfooconfig.yaml"),
    ]
    assert api.wait(batch)["estimate"]["trials"] == 4


def test_a_zip_asks_before_it_replaces_and_a_drop_says_what_is_wrong(page, api):
    api.ok("POST", "/v1/skills", json={"content": skill_md(body="Older.")})
    files = {".env": "KEY=1", "SKILL.md": skill_md(), "evals/triggers.json": probes(11)}
    data = zipped(as_texts(files | {".git/config": "[remote]"}))
    page.goto("/ui/folder")
    page.evaluate(KEEP_LAST_BLOB)

    tree = {"node_modules": {}, "docs": {"README.md": "No skill."}}
    page.locator(".folder-drop").evaluate(DROP, tree)

    expect(page.get_by_role("alert")).to_contain_text("green: The folder has no SKILL.md")

    zip_file = {"name": "tea.zip", "mimeType": "application/zip", "buffer": data}
    page.locator("input[accept]").set_input_files(zip_file)
    expect(page.get_by_role("dialog")).to_contain_text("in place of v1, which is kept")
    assert api.items("/v1/skills")[0]["version"] == 1
    with ZipFile(BytesIO(bytes(page.evaluate("lastBlob()")))) as sent:
        assert sent.read("SKILL.md").decode() == skill_md()
        for secret in (".env", ".git/config"):
            with pytest.raises(BadZipFile):
                sent.read(secret)
    press(page, "Update")

    expect(page.locator(".folder-skill")).to_contain_text("v2 · tea")
    expect(page.locator(".folder-file")).to_contain_text("Runs as trigger")
