import json
import os
import subprocess
import sys
import threading
from datetime import UTC, date, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources

import pytest

from tests.support.client import problem
from tests.support.samples import GPT, price
from tests.support.scripts import script

NEW = "openai/gpt-9-test"


def today():
    return datetime.now(UTC).date()


def row(input_usd=3, output_usd=9, **fields):
    rates = {"input_cost_per_token": input_usd / 1e6, "output_cost_per_token": output_usd / 1e6}
    return {"litellm_provider": "openai", "mode": "chat", **rates, **fields}


def published_map():
    return resources.files("litellm").joinpath("model_prices_and_context_window_backup.json")


def listed(api, name):
    models = api.items("/v1/models", connection=name.partition("/")[0])
    return next((model for model in models if model["name"] == name), None)


@pytest.fixture
def api(serve):
    """A server of the test's own, as the commands write to its data folder."""
    return serve()


@pytest.fixture
def stored(tmp_path):
    return tmp_path / "data/prices.json"


@pytest.fixture
def update(skillgrid, tmp_path):
    def run(document, *options):
        path = tmp_path / "newer.json"
        path.write_text(document if isinstance(document, str) else json.dumps(document))
        return skillgrid("prices", "update", path, *options)

    return run


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path):
    """The address of a server of the test's folder."""
    handler = partial(QuietHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_running_server_prices_a_new_model_once_it_is_set(api, skillgrid, simulator):
    simulator.script = script(input_tokens=1000, output_tokens=100)
    problem(api.try_run(models=[NEW]), 402, "cost_confirmation_required")

    ran = skillgrid("prices", "set", f"{NEW}=3,9")
    run = api.run(models=[NEW])

    model = listed(api, NEW)
    assert ran.exit_code == 0, ran.output
    assert (model["price"], model["price_source"]) == (price(3, 9), "file")
    assert model["price_date"] == today().isoformat()
    [trial] = api.trials(run)
    two_calls_usd = 2 * (1000 * 3 + 100 * 9) / 1e6
    assert trial["cost_usd"] - trial["judge_cost_usd"] == pytest.approx(two_calls_usd)


def test_a_model_that_only_genai_prices_knows_runs_at_its_price(api, simulator):
    simulator.script = script(input_tokens=1000, output_tokens=100)

    api.run(models=["anthropic/claude-opus-5-6"])  # LiteLLM is told of it at its first call.
    run = api.run(models=["anthropic/claude-opus-5-6"])

    [trial] = api.trials(run)
    two_calls_usd = 2 * (1000 * 4 + 100 * 20) / 1e6
    assert (trial["outcome"], run["estimate"]["unpriced_models"]) == ("passed", [])
    assert trial["cost_usd"] - trial["judge_cost_usd"] == pytest.approx(two_calls_usd)


def test_a_download_dates_every_price_and_keeps_what_it_lacks(api, skillgrid, site, tmp_path):
    rows = json.loads(published_map().read_bytes())
    rows["gpt-5.5"]["input_cost_per_token"] = 7e-6
    rows["claude-next"] = row(litellm_provider="anthropic", max_output_tokens=999)
    rows["claude-next-latest"] = {"alias_of": "claude-next"}
    (tmp_path / "map.json").write_text(json.dumps(rows))
    skillgrid("prices", "set", f"{NEW}=3,9")

    ran = skillgrid("prices", "update", f"http://{site}/map.json")

    assert ran.exit_code == 0, ran.output
    raised, added = listed(api, GPT), listed(api, "anthropic/claude-next-latest")
    assert (raised["price"], raised["price_date"]) == (price(7, 30), today().isoformat())
    assert (added["price"], added["max_output_tokens"]) == (price(3, 9), 999)
    assert listed(api, NEW)["price"] == price(3, 9)


def test_the_date_of_the_map_is_that_of_most_prices(gateway, update, stored):
    price_map = type(gateway.price_map)()
    price_map.use_file(stored)

    update({NEW: row()})
    assert price_map.date == gateway.price_map.date
    assert price_map.knows("gpt-9-test")

    update(published_map().read_text(encoding="utf-8"), "--as-of", "2026-12-25")
    assert price_map.date == date(2026, 12, 25)


def test_older_prices_only_fill_gaps(api, update):
    update({NEW: row(3, 9)})

    update({GPT: row(50, 50), NEW: row(50, 50), "old": row()}, "--as-of", "2026-01-05")

    assert [listed(api, name)["price"] for name in (GPT, NEW)] == [price(5, 30), price(3, 9)]
    assert listed(api, "openai/old")["price_date"] == "2026-01-05"


def test_a_price_on_a_connection_wins(api, update):
    update({NEW: row(3, 9)})
    own = price(1, 2) | {"cache_write_usd_per_million_tokens": 1.5}
    models = [{"name": "gpt-9-test", "price": own}]
    api.ok("POST", "/v1/connections", json={"name": "openai", "api_key": "k", "models": models})

    model = listed(api, NEW)

    assert (model["price"], model["price_source"], model["price_date"]) == (own, "connection", None)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("<html>", "is not JSON"),
        ([], "must be a JSON object"),
        ({}, "A row needs"),
        ({"m": 3}, "m (must be an object)"),
        ({"m": row(input_cost_per_token=3)}, "dollars for one token"),
        ({"m": row(input_cost_per_token="3e-6")}, "input_cost_per_token must be a number"),
        ({"m": row(output_cost_per_token=-1e-6)}, "output_cost_per_token must be a number"),
        ({"m": row(output_cost_per_token=float("nan"))}, "output_cost_per_token must be a number"),
        ({"m": row(output_cost_per_token=None)}, "output_cost_per_token is missing"),
        ({"m": row(litellm_provider=None)}, "litellm_provider"),
        ({"m": row(deprecation_date="soon")}, "deprecation_date"),
        ({"m": row(tiered_pricing=[{}])}, "tiered_pricing.0.range"),
        ({"m": row(price_date=str(today() + timedelta(days=9)))}, "cannot date from"),
        ({"m": {"alias_of": "none"}}, "alias_of names no row"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(update, stored, document, cause):
    ran = update(document)

    assert (ran.exit_code, stored.exists()) == (2, False)
    assert cause in ran.stderr


def test_a_bad_row_among_good_ones_is_left_out_and_named(update, stored):
    ran = update({"good": row(), "bad": row(input_cost_per_token=3)})

    assert "Left out 1 row: bad" in ran.stderr
    assert list(json.loads(stored.read_text())) == ["good"]


def test_a_source_that_is_not_there_is_refused(skillgrid, site, tmp_path):
    download = skillgrid("prices", "update", f"http://me:canary@{site}/none.json?key=canary")
    file = skillgrid("prices", "update", tmp_path / "none.json")

    assert (download.exit_code, file.exit_code) == (2, 2)
    assert f"http://{site}/none.json answered 404" in download.stderr
    assert "canary" not in download.output
    assert "No such file" in file.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NEW, "MODEL=IN,OUT"),
        (f"{NEW}=1,2,3,4,5", "MODEL=IN,OUT"),
        (f"{NEW}=nan,2", "MODEL=IN,OUT"),
        (f"{NEW}=0,0", "Only a connection"),
        ("antropic/claude=1,2", "names no provider"),
    ],
)
def test_a_bad_price_is_refused(skillgrid, stored, text, cause):
    ran = skillgrid("prices", "set", text)

    assert (ran.exit_code, stored.exists()) == (2, False)
    assert cause in ran.stderr


def test_a_damaged_file_keeps_its_last_prices_and_is_told_of(gateway, update, stored):
    price_map = type(gateway.price_map)()
    price_map.use_file(stored)
    update({NEW: row()})
    before = price_map.listing("openai", "gpt-9-test")

    stored.write_text("{")

    assert before.tariffs == price_map.listing("openai", "gpt-9-test").tariffs
    assert f"{stored} is not JSON" in price_map.warnings([], today())[0]
    assert "Mend or delete" in update({NEW: row()}).stderr


DOWNLOADING = """
import time
from skillgrid.llm.gateway.price_map import PriceMap

prices, deadline = PriceMap(), time.monotonic() + 30
while not prices.listing("openai", "gpt-9-test") and time.monotonic() < deadline:
    time.sleep(0.05)
print(prices.date, prices.listing("openai", "gpt-9-test").tariffs[0].known_on)
"""


def test_a_map_that_litellm_downloads_dates_from_that_day(site, tmp_path):
    rows = json.loads(published_map().read_bytes()) | {NEW: row()}
    (tmp_path / "map.json").write_text(json.dumps(rows))
    environment = {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "LITELLM_MODE": "PRODUCTION",
        "LITELLM_OFFLINE_MODE": "false",
        "LITELLM_MODEL_COST_MAP_URL": f"http://{site}/map.json",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "true",
        "LITELLM_LOCAL_BLOG_POSTS": "true",
    }

    printed = subprocess.check_output([sys.executable, "-c", DOWNLOADING], env=environment)

    assert printed.decode().split() == [today().isoformat()] * 2
