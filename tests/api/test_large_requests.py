"""A request that is far too large is refused by its counts, before any of it is validated."""

import socket

from tests.support.client import problem
from tests.support.samples import run_request, skill_md

JSON = {"Content-Type": "application/json"}
# Each would be refused as invalid, were it looked at.
CASES = [{}] * 10_001
FILES = dict.fromkeys(map(str, range(10_001)), 0)


def test_counts_come_before_validation(api, subtests):
    suites = f"/v1/skills/{api.skill(skill_md())['id']}/suites"
    for path, body, named in [
        (
            "/v1/runs",
            run_request(kind="regression", cases=CASES),
            "10,001 cases, and the limit is 25 (SKILLGRID_MAX_REGRESSION_CASES). A conformance",
        ),
        (
            "/v1/estimates",
            run_request(cases=[*CASES, *[{"should_trigger": True}] * 11]),
            "11 trigger probes, and the limit is 10 (SKILLGRID_MAX_TRIGGER_PROBES)",
        ),
        ("/v1/estimates", run_request(cases=CASES, tags=["a"]), "10,000 (SKILLGRID_MAX_TRIALS)"),
        ("/v1/batches", {"runs": [run_request(kind="lift", cases=CASES)]}, "SKILLGRID_MAX_CASES"),
        ("/v1/collisions", {"models": CASES}, "10,001 models, and the limit is 5"),
        (suites, {"name": "all", "cases": CASES}, "(SKILLGRID_MAX_SUITE_CASES), not 10,001"),
        ("/v1/skills", {"files": FILES}, "10,001 files, and the limit is 10,000"),
        ("/v1/runs", run_request(cases=[{"setup": FILES}]), "SKILLGRID_MAX_JSON_FILES"),
    ]:
        with subtests.test(f"{path}: {named}"):
            assert named in problem(api.post(path, json=body), 422, "limit_exceeded")


def test_values_are_counted_before_parsing(api):
    never_closed = "[" + "[]," * 250_001
    refusal = api.post("/v1/runs", content=never_closed, headers=JSON)
    assert "250,000 keys and values (SKILLGRID_MAX_JSON_VALUES)" in problem(
        refusal, 413, "body_too_large"
    )
    problem(api.post("/v1/runs", content="[" * 300_000, headers=JSON), 422, "body_too_deep")


def test_a_large_body_is_told_only_the_first_bad_item_of_a_list(api):
    def pointers(tags):
        refusal = api.post("/v1/estimates", json=run_request(tags=tags, repeats=0))
        problem(refusal, 422, "invalid_request")
        return [error["pointer"] for error in refusal.json()["errors"]]

    assert pointers([0, 0]) == ["/repeats", "/tags/0", "/tags/1"]
    assert pointers([0] * 3000) == ["/repeats", "/tags/0"]


def test_a_bad_body_does_not_reach_a_route_that_could_do_without_one(api):
    problem(api.post("/v1/runs/none/retry", json={"budget_usd": "a"}), 422, "invalid_request")
    problem(api.post("/v1/runs/none/retry", content="null", headers=JSON), 404, "run_not_found")


def test_endless_headers_are_refused(api):
    with socket.create_connection((api.base_url.host, api.base_url.port), timeout=30) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nName: ".ljust(2**20 + 1, b"a"))
        assert connection.makefile("rb").read().endswith(b"the headers are over 1 MiB.")


def test_a_folder_is_refused_at_the_first_skill_that_it_has_twice(api):
    slug = api.skill(skill_md())["slug"]
    refusal = api.post("/v1/lint/folder", json={"skills": [slug, slug, "never-looked-up"]})
    assert f"{slug!r} is given twice" in problem(refusal, 422, "invalid_request")
