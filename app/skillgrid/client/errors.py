"""The client's errors. Each is a Problem, with a `code` and a `detail`."""

from http import HTTPStatus

import httpx

from skillgrid.client.replies import read_reply
from skillgrid.kit.problems import Problem
from skillgrid.spending.schemas import Estimate


class Unreachable(Problem):
    """No Skillgrid server answered. The same request may work later."""

    status = 503

    def __init__(self, url: str, cause: object) -> None:
        super().__init__("server_unreachable", f"No Skillgrid server answers at {url}: {cause}")


class CostConfirmationRequired(Problem):
    """The cost gate's refusal, before which nothing was spent.

    To run anyway, send `estimate.suggested_budget_usd` as `budget_usd`.
    """

    @property
    def estimate(self) -> Estimate:
        return read_reply(Estimate, self.extensions["estimate"])


async def raise_for_problem(response: httpx.Response, url: str) -> None:
    media_type = response.headers.get("content-type", "")
    # Every reply of ours has an id. A proxy's sign-in page has none.
    if response.is_success and ("html" not in media_type or "x-request-id" in response.headers):
        return
    if media_type != "application/problem+json":
        raise Unreachable(url, f"it sent {response.status_code} {media_type}")
    await response.aread()
    fields = response.json()
    code, detail = fields.pop("code"), fields.pop("detail")
    if response.status_code == HTTPStatus.SERVICE_UNAVAILABLE:
        raise Unreachable(url, detail)
    kind = CostConfirmationRequired if code == "cost_confirmation_required" else Problem
    problem = kind(code, detail, **fields)
    problem.status = response.status_code
    raise problem
