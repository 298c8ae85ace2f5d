"""The OpenAPI document serves other front ends."""

import json
import os
import re
import shutil
import subprocess

import pytest

from skillgrid.server.openapi.prose import EXAMPLES
from tests.support.processes import ROOT

DOCUMENT = json.loads((ROOT / "openapi/openapi.json").read_text())
OPERATIONS = [
    (method, path, operation)
    for path, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
]


def test_a_generated_typescript_client_runs_an_evaluation(npm, api, tmp_path):
    ignore = shutil.ignore_patterns("node_modules")
    for folder in ("openapi", "examples/typescript"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=ignore)
    options = {
        "cwd": tmp_path / "examples/typescript",
        "env": os.environ | {"SKILLGRID_SERVER": str(api.base_url).rstrip("/")},
        "capture_output": True,
        "text": True,
    }
    installed = subprocess.run([npm, "ci", "--ignore-scripts", "--no-audit"], **options)
    if installed.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(installed.stderr)

    ran = subprocess.run([npm, "start"], **options)

    assert ran.stdout.endswith("passed (simulated): discovery 10, n = 2\n"), ran.stdout + ran.stderr
    assert sorted(re.findall(r": (fired|dormant)$", ran.stdout, re.MULTILINE)) == [
        "dormant",
        "fired",
    ]


def test_every_request_body_has_an_example_that_the_server_accepts(serve):
    api, tried = serve(worker=False), set()
    for method, path, operation in OPERATIONS:
        body = operation.get("requestBody", {}).get("content", {}).get("application/json")
        for name in re.findall(r"schemas/(\w+)", json.dumps(body)):
            response = api.request(method, re.sub(r"{\w+}", "none", path), json=EXAMPLES[name])
            assert response.json().get("code") != "invalid_request", (path, response.text)
            assert response.status_code < 500, (path, response.text)
            tried.add(name)

    assert tried == set(EXAMPLES)


def test_names_suit_a_generated_client():
    schemas = DOCUMENT["components"]["schemas"]
    names = [operation["operationId"] for _, _, operation in OPERATIONS]

    assert len(set(names)) == len(names)
    assert [name for name in schemas if not name.isalnum()] == []
    assert set(re.findall(r'#/components/schemas/([^"]+)', json.dumps(DOCUMENT))) == set(schemas)
