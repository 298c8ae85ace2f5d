"""A run's exports, and the terminal, say what the run says."""

import csv
import json
from io import BytesIO, StringIO
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from rich.console import Console

from skillgrid.cli.views.lists import runs_table
from skillgrid.cli.views.report import run_summary
from skillgrid.runs.schemas import Run, Trial
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import eventually
from tests.support.samples import GPT, JUDGE, check, probes, task
from tests.support.scripts import dormant, fires, script


def export(api, run, name):
    response = api.get(f"/v1/runs/{run['id']}/export", params={"format": name})
    assert response.is_success, response.text
    return response


def test_a_cancelled_run_with_a_review_reads_the_same_in_every_export(api, simulator):
    def target(call):
        moves = [fires, dormant, lambda _: Completion("Hm", delay_seconds=600)]
        return moves[int(call.prompt[-1])](call)

    simulator.script = script(target)
    run = api.start(kind="trigger", cases=probes(3), repeats=1, concurrency=1)
    eventually(lambda: len(simulator.calls) == 3)
    api.ok("POST", f"/v1/runs/{run['id']}/cancel")
    run = api.wait(run)
    review = {"outcome": "passed", "comment": "A fair miss"}
    api.ok("POST", f"/v1/trials/{api.trials(run)[1]['id']}/review", json=review)

    assert (run["outcome"], run["result"]) == ("cancelled", "failed")
    assert run["headline"].startswith("cancelled: 1 of 2 passed, 1 ungraded")
    assert run["spend"]["shown"].endswith("unconfirmed")
    discovery = run["key_figures"][0]["figure"]["shown"]
    for name in ("markdown", "html"):
        text = export(api, run, name).text.replace("\\", "")
        expected = [run["headline"], run["spend"]["shown"], discovery["interval"], "A fair miss"]
        assert [words for words in expected if words not in text] == []
    assert "| missed (reviewed) |" in export(api, run, "table").text
    assert "missed <small>reviewed</small>" in export(api, run, "html").text

    row = list(csv.DictReader(StringIO(export(api, run, "csv").text)))[1]
    assert (row["run_outcome"], row["review_comment"]) == ("cancelled", "A fair miss")
    line = json.loads(export(api, run, "jsonl").text.splitlines()[1])
    assert (line["run_outcome"], line["review"]["comment"]) == ("cancelled", "A fair miss")
    junit = fromstring(export(api, run, "junit").content)
    assert junit.find(".//property[@name='outcome']").get("value") == "cancelled"
    assert junit.findall(".//error")[-1].get("message").startswith(run["headline"])
    assert "A fair miss" in junit.findtext(".//system-out")
    with ZipFile(BytesIO(export(api, run, "bundle").content)) as bundle:
        summary = json.loads(bundle.read(f"{run['id']}/execution-summary.json"))
        assert any(b"A fair miss" in bundle.read(name) for name in bundle.namelist())
    assert summary["headline"] == run["headline"]

    terminal, parsed = Console(file=StringIO(), width=400), Run.model_validate(run)
    trials = [Trial.model_validate(trial) for trial in api.trials(run)]
    terminal.print(*run_summary(parsed, trials), runs_table([parsed], {}))
    printed = terminal.file.getvalue()
    expected = ["CANCELLED", discovery["interval"], "A fair miss", "skillgrid retry"]
    assert [words for words in expected if words not in printed] == []
    assert printed.count(run["spend"]["shown"]) == 2


def test_a_figure_says_if_it_counts_advisory_cases_and_a_verdict_has_no_pattern(api, simulator):
    simulator.script = script(fires)
    timed = {"checks": [check("regex", pattern=r"\d+ hours")], "advisory": True}
    cases = [probes(1)[0] | timed, *probes(0, 1)]

    run = api.run(cases=cases, diagnose=False)

    reason, figure = run["report"]["reasons"][0], run["key_figures"][0]
    assert reason["detail"] == "Discovery fidelity is 0.00 on the binding cases, under 8."
    assert figure["figure"]["shown"]["value"] == "5.00"
    assert figure["counted"].endswith("advisory cases included")
    assert "question 0 (advisory) |" in export(api, run, "table").text
    trial = api.trials(run)[0]
    assert trial["shown"]["reason"] == "Not met: “The answer matches a pattern”."
    assert trial["checks"][0]["wording"] == r"The answer matches the pattern /\d+ hours/"


def test_a_judges_fault_is_the_judges_and_a_pattern_is_in_words(api, simulator):
    simulator.script = script(fires, judge=Refusal(401))
    case = task("It is right", check("regex", pattern="^80"))

    run = api.run(kind="regression", cases=[case], repeats=1)

    assert run["headline"].startswith("inconclusive: 1 ungraded; 1 trial met a fault")
    [reason] = run["report"]["reasons"]
    assert JUDGE in reason["detail"]
    assert GPT not in reason["detail"]
    [trial] = api.trials(run)
    assert trial["shown"]["fault"] == "the judge: the key was refused"
    assert trial["checks"][1]["wording"] == "The answer starts with “80”"
    checks = api.items(f"/v1/runs/{run['id']}/checks")
    assert [(each["wording"], each["cells"][0]["shown"]) for each in checks] == [
        ("It is right", "1 ungraded"),
        ("The answer starts with “80”", "1 of 1 passed"),
    ]
    for name in ("markdown", "html"):
        text = export(api, run, name).text.replace("\\", "")
        assert "The answer starts with “80”" in text
        assert [raw for raw in ("^80", "key_refused") if raw in text] == []
