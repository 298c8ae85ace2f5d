"""Running a folder or a zip."""

from playwright.sync_api import expect

from tests.support.samples import skill_md


def test_a_skill_can_be_dropped_or_picked_as_a_folder(page, api, tmp_path):
    page.goto("/ui/new")
    dropped = page.evaluate_handle(
        "text => { const t = new DataTransfer();"
        " t.items.add(new File([text], 'SKILL.md')); return t }",
        skill_md("dropped"),
    )
    page.get_by_label("Paste SKILL.md").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.get_by_label("Paste SKILL.md")).to_have_value(skill_md("dropped"))

    (folder := tmp_path / "picked").mkdir()
    for name, text in {"SKILL.md": skill_md("picked"), "notes.md": "Thé", ".env": "KEY=1"}.items():
        (folder / name).write_text(text)
    with page.expect_request(lambda request: request.url.endswith("/v1/skills")) as sent:
        page.locator("[webkitdirectory]").set_input_files(folder)

    expect(page.get_by_text("It has 1 other file")).to_be_visible()
    assert sorted(sent.value.post_data_json["files"]) == ["SKILL.md", "notes.md"]
