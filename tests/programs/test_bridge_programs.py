"""The real programs behind the bridge: on other makers' formats, and after a worker's end."""

import pytest

from skillgrid.server.process import background_server
from skillgrid.settings import Settings
from skillgrid.simulator.exchange import Completion
from tests.support.client import Client, eventually, tool_results
from tests.support.programs import inside, runs
from tests.support.samples import CLAUDE, GEMINI, GPT, check, task
from tests.support.scripts import agent, script

ONE_TRIAL = {"kind": "regression", "repeats": 1}


@pytest.mark.parametrize(
    ("program", "model", "format_"),
    [
        ("claude-code", GEMINI, "generate_content"),
        ("claude-code", "lab/qwen3", "chat"),
        ("codex", CLAUDE, "messages"),
        ("gemini-cli", GPT, "responses"),
    ],
)
def test_a_program_works_on_another_makers_format(api, simulator, program, model, format_):
    api.ok("POST", "/v1/connections", json={"name": "lab", "base_url": simulator.url})
    simulator.script = script(agent(runs("echo $((40 * 2)) degrees")), thinking_tokens=50)

    trial = api.only_trial(
        models=inside(program, model),
        cases=[task(check("contains", text="Done"))],
        allow_unpriced=True,
        **ONE_TRIAL,
    )

    assert trial["outcome"] == "passed", trial["error"]
    assert [call.api for call in simulator.calls] == [format_] * 2
    assert "80 degrees" in tool_results(trial)[0]
    assert "80 degrees" in simulator.calls[1].tool_results[0]


@pytest.mark.parametrize(
    ("command", "bought_again"), [("echo sencha", 1), ("cat /proc/sys/kernel/random/uuid", 2)]
)
def test_a_program_that_is_started_again_gets_only_the_replies_that_still_fit(
    serve, simulator, api_settings, database_url, command, bought_again
):
    moves = (runs(command), runs("echo poured"))
    simulator.script = script(agent(*moves, Completion(delay_seconds=120)))
    first_worker = Settings(database_url=database_url, drain_seconds=0, **api_settings)
    with background_server(first_worker, worker=True) as url, Client(url) as api:
        run = api.start(
            models=inside("codex"),
            cases=[task(check("contains", text="Done"))],
            max_calls=3,
            **ONE_TRIAL,
        )
        eventually(lambda: len(simulator.calls) == 3)
    simulator.script = script(agent(*moves))

    run = serve(**api_settings).wait(run)

    assert (run["status"], run["progress"]["passed"]) == ("completed", 1)
    assert len(simulator.calls) == 3 + bought_again
