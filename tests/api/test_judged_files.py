"""Documents and images, as the judge and the text checks see them."""

import json

import pytest

from skillgrid.simulator.exchange import Completion
from tests.support.client import codes, outcomes
from tests.support.documents import docx, pdf, png, pptx, scanned_pdf, xlsx
from tests.support.samples import JUDGE, MODELS, binary, check, price, task
from tests.support.scripts import agent, calls_to, script, shell, verdict, writes

pytestmark = pytest.mark.usefixtures("bubblewrap")


def leaving(simulator, name, data, *checks, judge=None):
    """Return the fields of a run in which the model leaves a file with this content."""
    simulator.script = script(agent(shell(f"cp .made {name}")), *filter(None, [judge]))
    return {"kind": "artifact", "cases": [task(*checks)], "setup": {".made": binary(data)}}


@pytest.fixture
def blind_judge(api, simulator):
    models = [{"name": "blind", "price": price(1, 1)}]
    api.ok(
        "POST", "/v1/connections", json={"name": "own", "base_url": simulator.url, "models": models}
    )
    return "own/blind"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("teas.xlsx", xlsx([["Steep sencha"]])),
        ("teas.docx", docx("Steep sencha")),
        ("teas.pptx", pptx("Steep sencha")),
        ("teas.pdf", pdf("Steep sencha")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_judge_and_the_text_checks_read_a_document(api, simulator, name, data):
    checks = [
        f"{name} names a tea",
        check("file_contains", name, text="Steep sencha"),
        check("file_matches", name, pattern="oolong"),
    ]

    trial = api.only_trial(**leaving(simulator, name, data, *checks))

    assert outcomes(trial) == ["passed", "passed", "failed"]
    assert "Steep sencha" in calls_to(simulator, "judge")[0].prompt


@pytest.mark.parametrize("judge", MODELS)
def test_an_image_goes_to_a_judge_that_can_see(api, simulator, judge):
    fields = leaving(simulator, "chart.png", png(), "chart.png has red bars")

    trial = api.only_trial(**fields, judge=judge)

    [call] = calls_to(simulator, "judge")
    assert (trial["outcome"], trial["left_out"], len(call.images)) == ("passed", [], 1)


@pytest.mark.parametrize(
    ("name", "data"), [("chart.png", png()), ("chart.pdf", scanned_pdf())], ids=["png", "pdf"]
)
def test_a_blind_judge_gives_no_verdict_on_a_picture(api, simulator, blind_judge, name, data):
    fields = leaving(simulator, name, data, f"{name} has red bars", f"{name} is created", "Is kind")

    run = api.run(**fields, judge=blind_judge)

    [trial] = api.trials(run)
    assert outcomes(trial) == ["ungraded", "passed", "passed"]
    assert f"{name} is a picture, and the judge cannot see images" in trial["reason"]
    assert calls_to(simulator, "judge")[0].images == []
    assert codes(run["report"]["next_steps"]) == ["show_files"]
    regraded = api.wait(api.ok("POST", f"/v1/runs/{run['id']}/regrade", json={"judge": JUDGE}))
    assert regraded["report"]["result"] == "passed"


def test_a_connection_can_say_that_its_model_sees(api, simulator):
    models = [{"name": "sighted", "price": price(1, 1), "sees_images": True}]
    own = {"name": "own", "base_url": simulator.url, "models": models}
    api.ok("POST", "/v1/connections", json=own)
    fields = leaving(simulator, "chart.png", png(), "chart.png has red bars")

    trial = api.only_trial(**fields, judge="own/sighted")

    assert (trial["outcome"], len(calls_to(simulator, "judge")[0].images)) == ("passed", 1)


def test_a_blind_judge_gives_no_verdict_on_a_picture_that_was_given(api, blind_judge):
    checks = ["The colour matches cup.png", "Opens cup.png first"]

    trial = api.work(*checks, case={"files": {"cup.png": binary(png())}}, judge=blind_judge)

    assert outcomes(trial) == ["ungraded", "passed"]


def test_the_judge_says_which_other_checks_rest_on_what_it_cannot_see(api, simulator):
    checks = [{"index": n, "passed": False, "unseen": n == 0} for n in range(2)]
    judge = Completion(json.dumps({"reasoning": "No.", "checks": checks}))
    fields = leaving(simulator, "whistle.wav", b"RIFF\0\0", "It is loud", "Is kind", judge=judge)

    trial = api.only_trial(**fields)

    assert outcomes(trial) == ["ungraded", "failed"]
    assert trial["left_out"] == ["whistle.wav is not text, a document or an image."]


def test_a_document_that_cannot_be_read_leaves_its_checks_ungraded(api, simulator):
    checks = ["The spreadsheet has a total", check("file_contains", "*.xlsx", text="Total")]
    broken = xlsx([["Total"]])[:200]

    trial = api.only_trial(
        **leaving(simulator, "teas.xlsx", broken, *checks, judge=verdict(passed=[False]))
    )

    assert outcomes(trial) == ["ungraded", "ungraded"]
    assert all("teas.xlsx could not be read" in each["evidence"] for each in trial["checks"])


def test_a_value_that_could_not_be_calculated_is_not_taken_for_absent(api, simulator):
    book = xlsx([["Total", "=NOSUCHFUNCTION(6, 2)"]])
    checks = [check("file_contains", "teas.xlsx", text=text) for text in ("Total", "12")]

    trial = api.only_trial(**leaving(simulator, "teas.xlsx", book, *checks))

    assert outcomes(trial) == ["passed", "ungraded"]


def test_plain_text_under_a_documents_name_is_no_document(api, simulator):
    simulator.script = script(agent(writes("teas.xlsx", "Total,12")))

    trial = api.work("It is a workbook", check("file_contains", "teas.xlsx", text="Total"))

    assert outcomes(trial)[1] == "failed"
    assert "no real spreadsheet" in calls_to(simulator, "judge")[0].prompt


def test_a_document_is_read_within_the_operators_limit_on_time(serve, simulator):
    api = serve(document_timeout_seconds=0.01)

    trial = api.only_trial(**leaving(simulator, "a.docx", docx("Tea"), "a.docx names a tea"))

    assert (trial["outcome"], trial["error"]["cause"]) == ("ungraded", "file_not_shown")
    assert "took more than 0.01 seconds" in trial["reason"]
