"""What is known of a program before a run starts."""

import pytest

from skillgrid.attempts.programs.capacity import programs_at_once
from tests.support.client import problem
from tests.support.programs import inside, loads
from tests.support.samples import CLAUDE, GPT, probes
from tests.support.scripts import agent, script

TRIGGER = {"kind": "trigger", "repeats": 1}


def test_a_missing_program_is_refused_with_its_install_command(serve, simulator, tmp_path):
    api = serve(programs={"codex": str(tmp_path / "codex")})

    detail = problem(api.try_run(models=inside("codex")), 422, "program_unavailable")

    assert "SKILLGRID_PROGRAMS" in detail
    assert "npm install -g @openai/codex" in detail
    assert api.items("/v1/runs") == []


def test_a_program_is_found_on_path(serve, simulator, pinned_programs, monkeypatch):
    monkeypatch.setenv("PATH", str(pinned_programs["claude-code"].parent), prepend=":")

    assert serve().only_trial(models=inside("claude-code"), cases=probes(0, 1), **TRIGGER)[
        "program_version"
    ]


def test_a_program_never_runs_without_a_sandbox(serve, simulator, api_settings):
    api = serve(**api_settings, shell=False)

    detail = problem(api.try_run(models=inside("codex")), 422, "program_unavailable")

    assert "SKILLGRID_SHELL is false" in detail


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"workspace": False}, "program_needs_workspace"),
        ({"workspace": {"shell": False}}, "program_needs_workspace"),
        ({"models": [{"model": GPT, "program": "codex", "client": "inline"}]}, "invalid_request"),
        ({"models": [{"model": GPT, "program": "emacs"}]}, "invalid_request"),
        (
            {"models": [*inside("codex"), {"model": GPT, "client": "inline"}]},
            "client_without_tools",
        ),
    ],
)
def test_what_a_program_cannot_do_is_refused(api, fields, code):
    assert problem(api.try_run(**{"models": inside("codex")} | fields), 422, code)


def test_a_client_that_knows_nothing_of_programs_can_send_a_runs_targets_back(api, simulator):
    [target] = api.run(cases=probes(1), **TRIGGER)["targets"]
    del target["provider"], target["context_tokens"]

    assert api.estimate(models=[target])
    refused = api.try_run(models=[target | {"subscription": True}])
    assert "subscription: unknown field" in problem(refused, 422, "invalid_request")


def test_a_model_that_the_program_would_swap_for_another_is_refused(api, simulator):
    refused = api.try_run(models=inside("gemini-cli", "gemini/gemini-3.5-flash"))

    assert "gemini-3.8-flash" in problem(refused, 422, "program_call_refused")
    assert simulator.calls == []


def test_the_estimate_warns_of_an_unsupported_pair_and_of_a_hidden_description(api):
    models = [*inside("codex"), *inside("codex", CLAUDE), {"model": GPT, "client": "generic"}]

    run = api.run(models=models, cases=probes(0, 1), **TRIGGER)

    assert [(t["label"], t["unsupported"]) for t in run["targets"]] == [
        (f"{GPT} (codex program)", False),
        (CLAUDE, True),
        (f"{GPT} (generic)", False),
    ]
    assert [trial["outcome"] for trial in api.trials(run)] == ["passed"] * 3
    warnings = "\n".join(run["estimate"]["warnings"])
    assert warnings.count("does not support") == 1
    assert warnings.count("nothing of its description") == 2


@pytest.mark.parametrize("program", ["claude-code", "codex"])
def test_the_estimate_knows_the_size_of_the_requests_and_they_are_cached(api, simulator, program):
    simulator.script = script(agent(loads()))

    run = api.run(models=inside(program), cases=probes(3), concurrency=1, **TRIGGER)

    [line] = [line for line in run["estimate"]["breakdown"] if line["role"] == "target"]
    first, *later = billed = simulator.ledger.entries
    assert first.input_tokens > 5000
    assert line["input_tokens"] == pytest.approx(sum(e.input_tokens for e in billed), rel=0.25)
    assert all(entry.cache_read_tokens > first.input_tokens / 2 for entry in later)


def test_trials_are_reused_only_from_the_same_program(api, simulator):
    request = {"cases": probes(0, 1), "reuse": True, **TRIGGER}
    api.run(models=[{"model": GPT, "client": "codex"}], **request)
    assert api.estimate(models=inside("codex"), **request)["reused_trials"] == 0

    api.run(models=inside("codex"), **request)

    assert api.estimate(models=inside("codex"), **request)["reused_trials"] == 1


@pytest.mark.parametrize(
    ("memory_gib", "cores", "expected"), [(64, 2, 4), (2, 16, 2), (0.25, 0.5, 1)]
)
def test_memory_and_cores_bound_the_programs_at_once(memory_gib, cores, expected):
    assert programs_at_once(memory_gib * 2**30, cores) == expected
