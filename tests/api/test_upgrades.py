"""Stored JSON has a version, and old versions are upgraded as they are read."""

import pytest

from skillgrid.storage.upgrades import UPGRADES
from tests.support.client import problem
from tests.support.samples import skill_md


@pytest.mark.both_databases
def test_rows_are_upgraded_once_from_the_version_that_they_were_stored_at(api, monkeypatch):
    def add(letter):
        return lambda cases: [case | {"tags": [*case["tags"], letter]} for case in cases]

    def new_suite(name):
        return api.suite(skill, [{"prompt": "Tea?", "checks": ["Is kind"]}], name)

    def tags(suite):
        return api.ok("GET", f"/v1/suites/{suite['id']}")["cases"][0]["tags"]

    skill = api.skill(skill_md())
    first = new_suite("first")
    monkeypatch.setitem(UPGRADES, "cases", [add("a")])
    second = new_suite("second")
    monkeypatch.setitem(UPGRADES, "cases", [add("a"), add("b")])
    third = new_suite("third")

    assert [tags(first), tags(second), tags(third)] == [["a", "b"], ["b"], []]


def test_a_row_from_a_newer_release_is_refused_and_not_misread(api, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setitem(UPGRADES, "report", [lambda report: report])
        run = api.run()

    detail = problem(api.get(f"/v1/runs/{run['id']}"), 409, "database_too_new")

    assert "report is at version 2" in detail


def test_a_file_may_have_the_name_of_the_version_field(api):
    setup = {"$version": "7", "$content": "tea"}
    path = f"/v1/skills/{api.skill(skill_md())['id']}/suites"

    suite = api.ok("POST", path, json={"name": "odd", "setup": setup})

    assert api.ok("GET", f"/v1/suites/{suite['id']}")["setup"] == setup
