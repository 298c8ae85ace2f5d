"""The default script still tells the user's words from those that a real program adds."""

from skillgrid.simulator.default_script import default_script
from tests.support.samples import BODY, probes


def test_claude_codes_catalog_in_the_users_turn_is_not_the_request(api, simulator):
    simulator.script = default_script
    api.ok("POST", "/v1/connections", json={"name": "lab", "base_url": simulator.url})
    models = [{"model": "lab/own", "program": "claude-code"}]

    run = api.run(
        cases=probes(0, 1), arms=["discover", "forced"], models=models, allow_unpriced=True
    )

    [unasked], [forced] = (api.trials(run, arm=arm) for arm in ("discover", "forced"))
    assert (unasked["activated"], unasked["outcome"]) == (False, "passed")
    assert BODY in api.ok("GET", f"/v1/trials/{forced['id']}")["output"]
