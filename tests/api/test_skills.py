from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from zipfile import ZipFile

import pytest

from tests.support.client import problem
from tests.support.samples import DESCRIPTION, skill_md
from tests.support.scripts import calls_to


def post(api, **body):
    return api.ok("POST", "/v1/skills", json=body)


@pytest.mark.both_databases
def test_the_same_content_is_the_same_version_and_becomes_current_again(api):
    first = post(api, content=skill_md())
    second = post(api, content=skill_md(body="Boil."))
    again = post(api, files={"SKILL.md": skill_md().replace("\n", "\r\n"), "evals/a.json": "[]"})

    assert (first["name"], first["description"], first["warnings"]) == (
        "tea-timer",
        DESCRIPTION,
        [],
    )
    assert [(s["id"], s["version"]) for s in (first, second, again)] == [
        (first["id"], n) for n in (1, 2, 1)
    ]
    assert api.ok("GET", f"/v1/skills/{first['id']}")["version"] == 1
    assert post(api, content=skill_md(body="Simmer."))["version"] == 3
    assert [v["version"] for v in api.items(f"/v1/skills/{first['id']}/versions")] == [3, 2, 1]
    assert api.ok("GET", f"/v1/skills/{first['id']}/versions/2")["content"] == skill_md(
        body="Boil."
    )


def test_markdown_can_be_posted_as_it_was_saved(api):
    saved = skill_md().replace("\n", "\r\n").encode("utf-16")

    skill = api.ok("POST", "/v1/skills", content=saved, headers={"Content-Type": "text/markdown"})

    assert skill | {"warnings": []} == post(api, content=skill_md())


@pytest.mark.both_databases
def test_a_slug_keeps_skills_of_one_name_apart(api):
    ours, theirs = post(api, content=skill_md()), post(api, content=skill_md(), slug="their-tea")

    assert ours["id"] != theirs["id"]
    assert [skill["id"] for skill in api.items("/v1/skills", slug="their-tea")] == [theirs["id"]]


def test_a_run_adds_to_the_skill_and_can_name_an_old_version(api, simulator):
    skill = post(api, content=skill_md(body="The first body."))
    inline = api.run(skill={"content": skill_md(body="The second body.")})

    old = api.run(skill={"id": skill["id"], "version": 1})

    assert (inline["skill_id"], inline["version"], old["version"]) == (skill["id"], 2, 1)
    assert "The first body." in calls_to(simulator, "target")[-1].tool_results[0]
    assert api.run(skill={"id": skill["id"]})["version"] == 2
    problem(api.try_run(skill={"id": skill["id"], "version": 3}), 404, "version_not_found")
    problem(api.try_run(skill={"id": "skill_0"}), 404, "skill_not_found")


@pytest.mark.both_databases
def test_posts_that_arrive_together_get_one_skill_and_their_own_versions(api):
    with ThreadPoolExecutor(8) as pool:
        skills = list(
            pool.map(lambda n: post(api, content=skill_md(body=f"Body {n % 4}")), range(8))
        )

    assert len({skill["id"] for skill in skills}) == 1
    assert sorted(skill["version"] for skill in skills) == [1, 1, 2, 2, 3, 3, 4, 4]


@pytest.mark.both_databases
def test_lists_come_a_page_at_a_time(api):
    names = [post(api, content=skill_md(f"skill-{n}"))["name"] for n in range(5)]

    first = api.ok("GET", "/v1/skills", params={"limit": 3})
    post(api, content=skill_md("latecomer"))
    second = api.ok("GET", "/v1/skills", params={"limit": 10**6, "cursor": first["next_cursor"]})

    assert [skill["name"] for skill in first["items"] + second["items"]] == names[::-1]
    assert second["next_cursor"] is None
    refiltered = api.get("/v1/skills", params={"cursor": first["next_cursor"], "slug": "x"})
    problem(refiltered, 422, "invalid_cursor")


def test_mending_only_the_first_bytes_mends_the_version(api):
    marked, mended, again = (api.skill(start + skill_md()) for start in ("\ufeff", "", "\ufeff"))

    zipped = api.get(f"/v1/skills/{marked['id']}/versions/1/download").content
    assert ZipFile(BytesIO(zipped)).read("tea-timer/SKILL.md") == skill_md().encode()
    assert [(s["version"], len(s["warnings"])) for s in (marked, mended, again)] == [
        (1, 1),
        (1, 0),
        (1, 0),
    ]
