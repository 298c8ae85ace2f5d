"""Many skills in one catalog, each asked its own requests."""

from collections import Counter
from dataclasses import replace
from itertools import count

import pytest

from skillgrid.simulator.default_script import default_script, load
from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.simulator.reading import catalog_in, request_in, role_of
from tests.support.client import codes, eventually, problem
from tests.support.samples import CLAUDE, GPT, JUDGE, skill_md, task
from tests.support.scripts import calls_to, is_model, script

PATH = "/v1/collisions"
TOPICS = ("tea", "coffee", "bikes")


def add_skill(api, name, requests=3, description=None, **files):
    """Store a skill whose requests start with its name."""
    skill = api.skill(skill_md(name, description or f"Knows about {name}."), **files)
    probes = [{"prompt": f"{name} question {n}", "should_trigger": True} for n in range(requests)]
    api.suite(skill, [*probes, {"prompt": "Never asked", "should_trigger": False}])
    return skill


def routes(choose=lambda call, owner: owner):
    """A model that loads the skill which `choose` names, given the one that the request is for."""

    def target(call):
        name = choose(call, request_in(call).split()[0])
        if isinstance(name, Refusal | Completion):
            return name
        return load(call, next(each for each in catalog_in(call) if each.name == name))

    return script(target, assistant=default_script)


def who(pairs):
    return [(pair["expected"], pair["taken_by"], pair["trials"]) for pair in pairs]


@pytest.fixture
def skills(api):
    return [add_skill(api, topic)["id"] for topic in TOPICS]


@pytest.mark.both_databases
def test_one_call_a_trial_shows_who_took_whose_requests_on_each_model(api, simulator, skills):
    simulator.script = routes(
        lambda call, owner: "coffee" if owner == "tea" and is_model(call, GPT) else owner
    )
    body = {"skills": skills, "models": [GPT, CLAUDE], "repeats": 1}
    key = {"Idempotency-Key": "once"}

    job = api.wait_for_job(api.ok("POST", PATH, json=body, headers=key))

    found = job["result"]
    assert (job["status"], found["conclusion"]) == ("completed", "collisions")
    assert who(found["pairs"]) == [("tea", "coffee", 3)]
    [pair] = found["pairs"]
    assert (pair["target"], pair["share"]["value"], pair["share"]["cases"]) == (GPT, 1, 3)
    assert 0.25 < pair["share"]["low"] < 0.35
    assert [each["prompt"] for each in pair["requests"]] == [f"tea question {n}" for n in range(3)]
    assert api.ok("GET", f"/v1/trials/{pair['requests'][0]['trial_id']}")["taken_by"] == "coffee"
    assert [each["never_win"] for each in found["targets"]] == [["tea"], []]
    assert codes(found["next_steps"]) == ["generate_probes", "optimize"]
    assert found["next_steps"][1]["request"]["body"]["competitors"] == [skills[1]]
    assert found["next_steps"][1]["mends"] == [
        {"target": GPT, "expected": "tea", "taken_by": "coffee"}
    ]

    assert len(simulator.calls) == job["estimate"]["expected_calls"] == 9 * 2
    assert job["progress"]["finished"] == job["progress"]["total"] == 18
    assert job["cost_usd"] == pytest.approx(simulator.ledger.total_usd)
    assert api.ok("POST", PATH, json=body, headers=key)["id"] == job["id"]
    # The released client cannot read a page that has this type of job.
    assert (api.items("/v1/jobs"), len(api.items("/v1/jobs", type="collisions"))) == ([], 1)


def test_the_catalog_favours_no_skill(api, simulator):
    skills = [add_skill(api, "tea", 1, **{"notes.md": "Notes."}), add_skill(api, "coffee", 1)]
    simulator.script = routes(lambda call, _: catalog_in(call)[0].name)

    found = api.job(PATH, skills=[each["slug"] for each in skills], models=[GPT])["result"]

    # A model that takes whatever is listed first gives each skill half of every request.
    assert [each["won"]["value"] for each in found["targets"][0]["skills"]] == [0.5, 0.5]
    assert sorted(who(found["pairs"])) == [("coffee", "tea", 1), ("tea", "coffee", 1)]
    assert len({(call.system, *call.tools) for call in simulator.calls}) == 2


@pytest.mark.parametrize(
    ("comes_back", "conclusion"), [(True, "collisions"), (False, "none_found")]
)
def test_one_stray_trial_counts_only_if_it_comes_back(
    api, simulator, skills, comes_back, conclusion
):
    asked = count()

    def choose(call, owner):
        if request_in(call) != "tea question 1":
            return owner
        number = next(asked)
        return "bikes" if number == 0 or (comes_back and number % 2) else owner

    simulator.script = routes(choose)

    job = api.job(PATH, skills=skills, models=[GPT], repeats=1)

    found = job["result"]
    assert found["conclusion"] == conclusion
    [pair] = found["pairs" if comes_back else "strays"]
    assert who([pair]) == [("tea", "bikes", 1)]
    assert pair["second_look"] == {"trials": 5 if comes_back else 0, "graded": 10}
    assert len(simulator.calls) == job["progress"]["total"] == 9 + 10


def test_ties_are_still_found_when_many_pairs_are_in_doubt(api, simulator):
    names = [f"skill{n}" for n in range(8)]
    skills = [add_skill(api, name, 1)["id"] for name in names]
    asked = Counter()

    def choose(_, owner):
        asked[owner] += 1
        return names[names.index(owner) - 1] if asked[owner] % 2 else owner

    simulator.script = routes(choose)

    found = api.job(PATH, skills=skills, models=[GPT], repeats=1)["result"]

    assert [pair["second_look"] for pair in found["pairs"]] == [{"trials": 15, "graded": 30}] * 8


def test_a_task_that_forbids_loading_the_skill_is_not_its_request(api, simulator, skills):
    near_miss = task({"type": "tool_not_called", "tool": "Skill"}, prompt="tea question")
    api.suite(api.skill(skill_md("pdf")), [near_miss, task("It helps", prompt="pdf question")])
    simulator.script = routes()

    found = api.job(PATH, skills=[skills[0], "pdf"], models=[GPT], repeats=1)["result"]

    assert (found["pairs"], len(found["skills"][0]["request_keys"])) == ([], 1)


@pytest.mark.parametrize("lost", ["one skill's trials", "the second look"])
def test_faults_are_no_sign_that_all_is_well(api, simulator, skills, lost):
    asked = Counter()

    def choose(call, owner):
        asked[request_in(call)] += 1
        if lost == "one skill's trials":
            return Refusal(400) if owner == "tea" else owner
        if request_in(call) != "tea question 1":
            return owner
        return "bikes" if asked["tea question 1"] == 1 else Refusal(400)

    simulator.script = routes(choose)

    found = api.job(PATH, skills=skills, models=[GPT], repeats=1)["result"]

    assert (found["conclusion"], found["pairs"]) == ("inconclusive", [])
    assert (found["targets"][0]["never_win"], found["next_steps"]) == ([], [])


def test_requests_are_probes_else_eval_prompts_else_generated(api, simulator):
    tea, coffee = add_skill(api, "tea", 1), api.skill(skill_md("coffee", "Roasts beans."))
    bikes = api.skill(skill_md("bikes", "Mends punctured bicycle tyres."))
    api.suite(tea, [task("Good", prompt="An eval of a skill that has probes")], "evals")
    api.suite(coffee, [task("Good", prompt=p) for p in ("Roast my beans", "/coffee now")], "evals")
    simulator.script = default_script

    job = api.job(
        PATH, skills=["tea", "coffee", "bikes"], models=[GPT], repeats=1, assistant_model=JUDGE
    )

    found = job["result"]
    sources = {
        each["slug"]: (each["source"], len(each["request_keys"])) for each in found["skills"]
    }
    assert sources == {"tea": ("probes", 1), "coffee": ("evals", 1), "bikes": ("generated", 5)}
    assert "bikes are model-labelled" in found["warnings"][0]
    assert [line["expected_calls"] for line in job["estimate"]["breakdown"]] == [7, 1]
    assert [len(calls_to(simulator, role)) for role in ("target", "assistant")] == [7, 1]
    assert api.items(f"/v1/skills/{bikes['id']}/suites") == []
    # Nothing took tea's one probe, which is no collision but is in the headline.
    assert (found["conclusion"], found["targets"][0]["never_win"]) == ("none_found", ["tea"])
    assert "1 skill never won" in found["summary"]


def test_a_skill_whose_requests_cannot_be_written_leaves_the_answer_open(api, simulator, skills):
    bare = api.skill(skill_md("bare"))
    route = routes()
    simulator.script = lambda call: Completion("No.") if role_of(call) != "target" else route(call)

    job = api.job(PATH, skills=[*skills, bare["id"]], models=[GPT], repeats=1)

    assert (job["status"], job["result"]["conclusion"]) == ("completed", "inconclusive")
    assert "no requests could be generated for bare" in job["result"]["summary"]
    assert job["progress"]["finished"] == job["progress"]["total"] == 9


def test_namesakes_shared_requests_and_skills_that_no_model_can_choose(api, simulator):
    def store(files, slug=None):
        return api.ok("POST", "/v1/skills", json={"files": files, "slug": slug})

    twins = [store({"SKILL.md": skill_md("tea", f"For {c}.")}, f"{c}:tea") for c in ("uk", "jp")]
    for twin in twins:
        api.suite(twin, [{"prompt": "Steep it", "should_trigger": True}])
    never_chosen = [
        store({"SKILL.md": skill_md("deploy", "Ships.\ndisable-model-invocation: true")}),
        store({"SKILL.md": "---\nname: mute\n---\nBody."}),
        store({"review.prompt.md": "Review it."}),
    ]
    simulator.script = routes(lambda *_: "uk-tea")

    job = api.job(
        PATH, skills=[each["id"] for each in twins + never_chosen], models=[GPT], repeats=1
    )

    found = job["result"]
    assert {each.name for each in catalog_in(simulator.calls[0])} == {"jp-tea", "uk-tea"}
    assert codes(found["left_out"]) == ["users_only", "description_missing", "not_discoverable"]
    assert len(simulator.calls) == 1
    assert [each["skills"] for each in found["shared_requests"]] == [["jp:tea", "uk:tea"]]
    assert who(found["pairs"]) == [("jp:tea", "uk:tea", 1)]
    assert codes(found["next_steps"]) == ["merge_skills"]

    refusal = api.post(PATH, json={"skills": ["uk:tea", "deploy"], "models": [GPT]})
    assert "deploy is left out" in problem(refusal, 422, "too_few_skills")


def test_a_description_that_a_budget_hides_is_named_and_not_reworded(api, simulator):
    names = ["alpha", "beta", "gamma"]
    for name in names:
        add_skill(api, name, 1, description="Long. " * 160)
    simulator.script = routes(lambda *_: "alpha")

    job = api.job(PATH, skills=names, models=[{"model": JUDGE, "client": "claude-code"}], repeats=3)

    found = job["result"]
    losers = {each["program"]: each["name_only"] for each in found["listings"]}
    assert losers == {"claude-code": ["beta", "gamma"], "codex": [], "gemini-cli": []}
    assert [pair["listed_as"] for pair in found["pairs"]] == ["name_only"] * 2
    assert codes(found["next_steps"]) == ["make_room"]


def test_a_cancelled_search_keeps_what_it_found(api, simulator, skills):
    route = routes(lambda _, owner: "coffee" if owner == "bikes" else owner)
    simulator.script = lambda call: replace(
        route(call), delay_seconds=0 if "bikes" in request_in(call) else 30
    )
    job = api.ok("POST", PATH, json={"skills": skills, "models": [GPT], "repeats": 1})
    eventually(lambda: api.ok("GET", f"/v1/jobs/{job['id']}")["progress"]["finished"] == 3)

    api.ok("POST", f"/v1/jobs/{job['id']}/cancel")

    job = api.wait_for_job(job)
    assert (job["status"], who(job["result"]["pairs"])) == ("cancelled", [("bikes", "coffee", 3)])
    assert "There may be more" in job["result"]["summary"]


def test_what_cannot_work_is_refused_before_any_call(api, simulator, skills):
    def post(**fields):
        return api.post(PATH, json={"skills": skills, "models": [GPT]} | fields)

    problem(post(budget_usd=0.0001), 402, "cost_confirmation_required")
    problem(post(skills=[*skills, "absent"]), 404, "skill_not_found")
    problem(post(skills=[{"id": "tea", "suite_ids": ["absent"]}, "bikes"]), 404, "suite_not_found")
    problem(post(models=[{"model": GPT, "client": "inline"}]), 422, "client_without_catalog")
    assert "SKILLGRID_MAX_TRIALS" in problem(post(repeats=10**9), 422, "limit_exceeded")
    bare = [{"id": each, "suite_ids": []} for each in skills]
    problem(post(skills=bare, generated_requests=0), 422, "no_cases")
    assert simulator.calls == []
