"""The API as a user's program would call it, with nothing of the server imported."""

import json
import time

import httpx
from httpx_sse import connect_sse

from tests.support.samples import run_request

_PAUSE_SECONDS = 0.15


def eventually(look, seconds=40, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause := min(0.4, pause * 1.2))
    return seen


def path_of(run_or_batch):
    its_id = run_or_batch["id"]
    return f"/v1/{'batches' if its_id.startswith('batch_') else 'runs'}/{its_id}"


class Client(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=60, trust_env=False, verify=False, **options)

    def ok(self, method, path, **options):
        response = self.request(method, path, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def items(self, path, **params):
        page = self.ok("GET", path, params={"limit": 500, **params})
        assert page["next_cursor"] is None
        return page["items"]

    def post_raw(self, path, body):
        """httpx will not encode what some tests must send."""
        return self.post(
            path, content=json.dumps(body), headers={"Content-Type": "application/json"}
        )

    def estimate(self, **fields):
        return self.ok("POST", "/v1/estimates", json=run_request(**fields))

    def try_run(self, **fields):
        return self.post_raw("/v1/runs", run_request(**fields))

    def start(self, **fields):
        response = self.try_run(**fields)
        assert response.status_code == 202, response.text
        return response.json()

    def follow(self, run, after=None):
        headers = {} if after is None else {"Last-Event-ID": str(after)}
        with connect_sse(self, "GET", f"{path_of(run)}/events", headers=headers) as source:
            if source.response.status_code == 204:
                return
            for event in source.iter_sse():
                if event.data:
                    data = event.json()
                    assert (event.id, event.event) == (str(data["number"]), data["type"])
                    yield data

    def now(self, run):
        return self.ok("GET", path_of(run))

    def wait(self, run, seconds=60):
        return self._finished(path_of(run), seconds)

    def run(self, **fields):
        return self.wait(self.start(**fields))

    def batch(self, **body):
        return self.wait(self.ok("POST", "/v1/batches", json=body))

    def job(self, path, **body):
        started = self.ok("POST", path, json=body)
        return self.wait_for_job(started)

    def take(self, step):
        """Send a next step's request, and wait for the run or the job that it starts."""
        request = step["request"]
        started = self.ok(request["method"], request["path"], json=request["body"])
        return (self.wait_for_job if started["id"].startswith("job_") else self.wait)(started)

    def wait_for_job(self, job):
        return self._finished(f"/v1/jobs/{job['id']}", 90)

    def _finished(self, path, seconds):
        def look():
            work = self.ok("GET", path)
            return work["finished_at"] and work

        # Asking sooner or more often would take the processor from the work that is awaited.
        time.sleep(_PAUSE_SECONDS)
        return eventually(look, seconds, _PAUSE_SECONDS)

    def skill(self, content, **files):
        return self.ok("POST", "/v1/skills", json={"files": {"SKILL.md": content, **files}})

    def suite(self, skill, cases=(), name="probes"):
        path = f"/v1/skills/{skill['id']}/suites"
        return self.ok("POST", path, json={"name": name, "cases": list(cases)})

    def text_of(self, skill):
        path = f"/v1/skills/{skill['id']}"
        return self.ok("GET", f"{path}/versions/{self.ok('GET', path)['version']}")["content"]

    def trials(self, run, **params):
        return self.items(f"/v1/runs/{run['id']}/trials", **params)

    def cells(self, run):
        return self.items(f"/v1/runs/{run['id']}/cells")

    def work(self, *checks, case=None, **fields):
        """The one trial of an artifact run."""
        only = {"prompt": "Write it up.", "checks": checks or ["It is done"], **(case or {})}
        return self.only_trial(kind="artifact", cases=[only], **fields)

    def only_trial(self, **fields):
        [trial] = self.trials(self.run(**fields))
        return self.ok("GET", f"/v1/trials/{trial['id']}")


def problem(response, status, code):
    """Asserts that the response is this problem, and gives its detail."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert (response.json()["status"], response.json()["code"]) == (status, code), response.text
    return response.json()["detail"]


def codes(findings):
    return [finding["code"] for finding in findings]


def tool_results(trial):
    return [turn["content"] for turn in trial["transcript"] if turn["role"] == "tool"]


def outcomes(trial):
    return [check["outcome"] for check in trial["checks"]]
