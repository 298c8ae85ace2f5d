"""Reading the doctor's findings."""


def checkup(api):
    return api.ok("GET", "/v1/doctor")


def try_models(api, *models, **fields):
    job = api.job("/v1/doctor", models=models or None, **fields)
    assert job["status"] == "completed", job
    return job["result"]


def finding(result, name, about=None):
    [found] = [f for f in result["findings"] if (f["name"], f["about"]) == (name, about)]
    return found


def statuses(result):
    return [each["status"] for each in result["findings"]]
