"""A folder that is sent to the server runs as `skillgrid run` runs it."""

from tests.support.client import problem
from tests.support.folders import SHARED_CASES, as_texts, repository
from tests.support.samples import GPT, JUDGE, probes, skill_md, write_files, zipped

PATH = "/v1/folders/import"
OF_THE_PLAN = ("skill_id", "version", "suite_id", "kind", "arms", "repeats", "workspace")


def plans_of(api, batch):
    runs = [api.ok("GET", f"/v1/runs/{run_id}") for run_id in batch["run_ids"]]
    return [
        {name: run[name] for name in OF_THE_PLAN}
        | {"cases": api.items(f"/v1/runs/{run['id']}/cases")}
        for run in runs
    ]


def test_a_zip_gives_the_batch_that_the_command_line_gives(api, skillgrid, tmp_path):
    files = as_texts(repository())
    skillgrid("run", write_files(tmp_path / "shop", files), "-m", GPT, "--judge", JUDGE)
    [by_command] = api.items("/v1/batches")

    found = api.ok("POST", PATH, params={"name": "shop"}, content=zipped(files))
    runs = [run | {"models": [GPT], "judge": JUDGE} for run in found["batch"]["runs"]]
    by_upload = api.batch(**found["batch"] | {"runs": runs})

    plans = plans_of(api, by_upload)
    assert plans == plans_of(api, by_command)
    assert [(plan["kind"], plan["repeats"], len(plan["cases"])) for plan in plans] == [
        *(("regression", 1, 1), ("regression", 2, 1)),
        *(("behavioral", 1, 2), ("regression", 1, 1)),
    ]
    assert plans[1]["cases"][0]["files"] == {"data/orders.csv": "tea,1\ntea,2\n"}
    shown = [file["kind"] for each in found["skills"] for file in each["eval_files"]]
    assert shown == [plan["kind"] for plan in plans]
    assert (found["stored"], found["changes"]) == (True, [])
    assert [each["skill"]["slug"] for each in found["skills"]] == ["bare", "coffee", "tea-timer"]
    assert found["broken"][0].startswith("shop/skills/broken/evals/evals.json: It is not valid")


def test_nothing_stored_is_replaced_unasked(api):
    first, second, third = probes(3)
    suite = {"name": "triggers", "cases": [first, second]}
    stored = {"skills": [{"content": skill_md(), "suites": [suite]}]}
    [before] = api.ok("POST", "/v1/skills/import", json=stored)["skills"]
    path = f"/v1/suites/{before['suites'][0]['id']}"
    api.ok("POST", f"{path}/cases", json=third)
    edited = {"runs": 3, "evals": [first | {"should_trigger": False}]}
    files = as_texts({"t/SKILL.md": skill_md(body="New."), "t/evals/triggers.json": edited})

    asked = api.ok("POST", PATH, json={"files": files})

    assert (asked["stored"], asked["batch"]) == (False, None)
    assert asked["changes"] == [
        "tea-timer: the folder's files become the current version, in place of v1, which is kept.",
        "tea-timer, suite triggers: the eval file removes 1 case, changes 1 case, changes its"
        " repeats.",
    ]
    assert api.items("/v1/skills")[0]["version"] == 1
    assert api.ok("GET", path)["case_count"] == 3

    [skill] = api.ok("POST", PATH, json={"files": files}, params={"overwrite": True})["skills"]

    assert skill["skill"]["version"] == 2
    prompts = [case["prompt"] for case in api.items(f"{path}/cases")]
    assert prompts == [first["prompt"], third["prompt"]]


def test_what_is_no_folder_of_skills_is_refused_with_the_cause(api):
    as_zip = {"Content-Type": "application/zip"}
    broken = {"files": {"tea/SKILL.md": skill_md(), "tea/evals/evals.json": '{"evals": [{'}}

    assert "not a zip" in problem(
        api.post(PATH, content="Hi", headers=as_zip), 422, "unreadable_zip"
    )
    problem(api.post(PATH, content="Hi"), 415, "unsupported_media_type")
    problem(api.post(PATH, json={"files": {"../SKILL.md": ""}}), 422, "invalid_request")
    detail = problem(api.post(PATH, json=broken), 422, "unreadable_suite")
    assert detail.startswith("tea/evals/evals.json: It is not valid JSON")
    assert api.items("/v1/skills") == []


def test_a_shared_file_is_read_for_one_skill(api):
    read = api.ok("POST", "/v1/suites/read?skill_name=coffee", content=SHARED_CASES)

    assert [case["prompt"] for case in read["cases"]] == ["How fine a grind?"]
    assert read["suitable_kind"] == "regression"
