"""A cancel while a document is read, for the judge or for a check, in a regrade."""

import os
import sys

import pytest

from tests.support.client import eventually, outcomes
from tests.support.documents import pdf
from tests.support.samples import binary, check, task
from tests.support.scripts import agent, script, shell

FILE = "teas.pdf"


@pytest.mark.usefixtures("bubblewrap")
def test_a_cancel_ends_the_reader_of_a_document_and_the_regrade(
    api, simulator, monkeypatch, tmp_path
):
    simulator.script = script(agent(shell(f"cp .made {FILE}")))
    cases = [
        task(f"{FILE} names a tea", key="judged"),
        task(check("file_contains", FILE, text="sencha"), key="checked"),
    ]
    parent = api.run(kind="artifact", cases=cases, setup={".made": binary(pdf("Steep sencha"))})
    earlier_trials = api.trials(parent)
    hanging = tmp_path / "python"
    hanging.write_text(f"#!/bin/sh\n: > {tmp_path}/$$.pid; exec /bin/sleep 600\n")
    hanging.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(hanging))
    simulator.calls.clear()
    regrade = api.ok("POST", f"/v1/runs/{parent['id']}/regrade")
    eventually(lambda: len(list(tmp_path.glob("*.pid"))) == len(cases))

    api.ok("POST", f"/v1/runs/{regrade['id']}/cancel")

    assert (api.wait(regrade, 20)["status"], simulator.calls) == ("cancelled", [])
    for reader in tmp_path.glob("*.pid"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(reader.stem), 0)
    for trial in api.trials(regrade):
        assert (outcomes(trial), trial["error"]["code"]) == (["ungraded"], "cancelled")
    assert api.trials(parent) == earlier_trials
