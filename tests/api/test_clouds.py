"""Azure, Bedrock and Vertex, signed in to through their own libraries, at loopback stand-ins."""

import json
import os
import sys
from contextlib import ExitStack
from urllib.parse import parse_qs
from uuid import uuid4

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from skillgrid.llm.clouds import CLOUDS, prepare_cloud_libraries
from skillgrid.simulator.default_script import default_script
from tests.support import network
from tests.support.client import problem
from tests.support.doctor import checkup, finding, statuses, try_models
from tests.support.scripts import uses

pytestmark = pytest.mark.usefixtures("plain_network")

AZURE = "azure/gpt-5.4-mini"
BEDROCK = "bedrock/global.anthropic.claude-haiku-4-5-20251001-v1:0"
VERTEX = "vertex_ai/gemini-3.8-flash"
TOKEN = {"access_token": "canary-issued-token", "token_type": "Bearer", "expires_in": 3600}


@pytest.fixture
def stand_in(simulator):
    """A function that starts an endpoint. By default it passes calls on to the simulator."""
    simulator.script = default_script
    with ExitStack() as stack:
        yield lambda answer=None, certificate=None: stack.enter_context(
            network.endpoint(answer or network.passing_to(simulator), certificate)
        )


@pytest.fixture
def set_variables(monkeypatch):
    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    return set_all


def assert_works(api, model, by):
    cloud = model.partition("/")[0]
    assert cloud in [connection["name"] for connection in api.items("/v1/connections")]
    assert finding(checkup(api), "key", cloud)["found"] == f"It signs in by {by}."
    found = try_models(api, model)
    assert statuses(found) == ["ok"] * 3, found


def sent(endpoint, header):
    return {received.headers.get(header) for received in endpoint.received}


@pytest.mark.parametrize(
    ("address", "credential", "header", "value"),
    [
        ("AZURE_API_BASE", "AZURE_API_KEY", "api-key", "canary-azure"),
        ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "api-key", "canary-azure"),
        ("AZURE_API_BASE", "AZURE_AD_TOKEN", "authorization", "Bearer canary-azure"),
    ],
)
def test_azure_by_a_key_or_a_token(
    serve, stand_in, set_variables, address, credential, header, value
):
    azure = stand_in()
    set_variables(**{address: azure.url, credential: "canary-azure"})

    assert_works(serve(), AZURE, credential)

    assert sent(azure, header) == {value}


def test_azure_by_a_service_principal(serve, stand_in, set_variables, tmp_path):
    def sign_in(received):
        if received.path.endswith("openid-configuration"):
            url = f"{entra.url}/adfs"
            return 200, {"issuer": url, "authorization_endpoint": url, "token_endpoint": url}
        assert parse_qs(received.body.decode())["client_secret"] == ["canary-secret"]
        return 200, TOKEN

    certificate = network.write_certificate(tmp_path / "entra.pem")
    azure, entra = stand_in(), stand_in(sign_in, certificate)
    set_variables(
        AZURE_API_BASE=azure.url,
        AZURE_AUTHORITY_HOST=entra.url,
        # For any other tenant, the library would ask Microsoft whether the authority is its own.
        AZURE_TENANT_ID="adfs",
        AZURE_CLIENT_ID=uuid4(),
        AZURE_CLIENT_SECRET="canary-secret",
        REQUESTS_CA_BUNDLE=certificate,
    )

    assert_works(serve(), AZURE, "a service principal")

    assert sent(azure, "authorization") == {"Bearer canary-issued-token"}


def converse(received):
    """Answer the doctor's two questions in the format of Bedrock's Converse."""
    tools = json.loads(received.body).get("toolConfig", {}).get("tools")
    block, stop_reason = {"text": '{"word": "kettle", "seal": "heron"}'}, "end_turn"
    if tools:
        use = {"toolUseId": "1", "name": tools[0]["toolSpec"]["name"], "input": {"word": "kettle"}}
        block, stop_reason = {"toolUse": use}, "tool_use"
    return 200, {
        "output": {"message": {"role": "assistant", "content": [block]}},
        "stopReason": stop_reason,
        "usage": {"inputTokens": 50, "outputTokens": 10, "totalTokens": 60},
    }


@pytest.fixture
def bedrock(stand_in, set_variables):
    endpoint = stand_in(converse)
    set_variables(AWS_BEDROCK_RUNTIME_ENDPOINT=endpoint.url, AWS_REGION="eu-west-1")
    # LiteLLM keeps credentials under a key that has this name in it, and not the profile's.
    set_variables(AWS_SESSION_NAME=uuid4())
    return endpoint


def signers(bedrock):
    return {each.split("Credential=")[1].split("/")[0] for each in sent(bedrock, "authorization")}


def test_bedrock_by_keys(serve, bedrock, set_variables):
    set_variables(AWS_ACCESS_KEY_ID="AKIAOFVARIABLES", AWS_SECRET_ACCESS_KEY="canary-secret")

    assert_works(serve(), BEDROCK, "AWS_ACCESS_KEY_ID")

    assert signers(bedrock) == {"AKIAOFVARIABLES"}


def test_bedrock_by_a_bearer_token(serve, bedrock, set_variables):
    set_variables(AWS_BEARER_TOKEN_BEDROCK="canary-bearer")

    assert_works(serve(), BEDROCK, "AWS_BEARER_TOKEN_BEDROCK")

    assert sent(bedrock, "authorization") == {"Bearer canary-bearer"}


@pytest.mark.parametrize(
    ("file", "section", "variables", "by"),
    [
        ("aws-credentials", "default", {}, "the default AWS profile"),
        ("aws-config", "profile work", {"AWS_PROFILE": "work"}, "AWS_PROFILE"),
    ],
)
def test_bedrock_by_a_profile(
    serve, bedrock, set_variables, tmp_path, file, section, variables, by
):
    keys = "aws_access_key_id = AKIAOFPROFILE\naws_secret_access_key = canary-secret\n"
    (tmp_path / file).write_text(f"[{section}]\n{keys}")
    set_variables(**variables)

    assert_works(serve(), BEDROCK, by)

    assert signers(bedrock) == {"AKIAOFPROFILE"}


ASSUMED_ROLE = """<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
<AccessKeyId>ASIAOFROLE</AccessKeyId><SecretAccessKey>canary-secret</SecretAccessKey>
<SessionToken>canary-session</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"""


def test_bedrock_by_a_role(serve, bedrock, stand_in, set_variables, tmp_path):
    sts = stand_in(lambda _: (200, ASSUMED_ROLE))
    (tmp_path / "identity").write_text("canary-identity")
    set_variables(
        AWS_ENDPOINT_URL_STS=sts.url,
        AWS_ROLE_ARN="arn:aws:iam::123456789012:role/skillgrid",
        AWS_WEB_IDENTITY_TOKEN_FILE=tmp_path / "identity",
    )

    assert_works(serve(), BEDROCK, "AWS_WEB_IDENTITY_TOKEN_FILE")

    assert signers(bedrock) == {"ASIAOFROLE"}


@pytest.fixture
def service_account(stand_in, set_variables, tmp_path):
    """The file of an account. Its token endpoint takes only what the account's key has signed."""
    key = rsa.generate_private_key(65537, 2048)

    def sign_in(received):
        [assertion] = parse_qs(received.body.decode())["assertion"]
        jwt.decode(assertion, key.public_key(), ["RS256"], {"verify_aud": False})
        return (
            (400, {"error": "invalid_grant"}) if (tmp_path / "revoked").exists() else (200, TOKEN)
        )

    account = {
        "type": "service_account",
        # LiteLLM keeps a token for each project.
        "project_id": f"project-{uuid4()}",
        "client_email": "skillgrid@example.test",
        "private_key": network.private_key_pem(key).decode(),
        "token_uri": stand_in(sign_in).url,
    }
    (path := tmp_path / "account.json").write_text(json.dumps(account))
    set_variables(VERTEXAI_PROJECT=account["project_id"])
    return path


@pytest.mark.parametrize("variable", ["GOOGLE_APPLICATION_CREDENTIALS", "VERTEXAI_CREDENTIALS"])
def test_vertex_by_a_service_account(
    serve, simulator, stand_in, set_variables, service_account, variable
):
    def as_gemini(received):
        return network.passing_to(simulator)(received._replace(headers={"x-goog-api-key": "any"}))

    vertex = stand_in(as_gemini)
    set_variables(VERTEXAI_API_BASE=vertex.url, **{variable: service_account})

    assert_works(serve(), VERTEX, variable)

    assert sent(vertex, "authorization") == {"Bearer canary-issued-token"}


def test_claude_on_vertex(serve, simulator, stand_in, set_variables, service_account):
    def as_anthropic(received):
        body = json.loads(received.body) | {"model": "claude-sonnet-5"}
        del body["anthropic_version"]
        headers = {"anthropic-version": "2023-06-01", "x-api-key": "any"}
        request = network.Received("/v1/messages", headers, json.dumps(body).encode())
        return network.passing_to(simulator)(request)

    # On Vertex, LiteLLM sends a reply schema as a tool.
    as_tool = uses("json_tool_call", word="kettle", seal="heron")
    simulator.script = lambda call: (
        as_tool if "json_tool_call" in call.tools else default_script(call)
    )
    vertex = stand_in(as_anthropic)
    set_variables(VERTEXAI_API_BASE=vertex.url, GOOGLE_APPLICATION_CREDENTIALS=service_account)

    assert_works(serve(), "vertex_ai/claude-sonnet-5", "GOOGLE_APPLICATION_CREDENTIALS")

    assert sent(vertex, "authorization") == {"Bearer canary-issued-token"}


def test_a_refused_sign_in_is_told_and_costs_nothing(
    serve, stand_in, set_variables, service_account, tmp_path
):
    vertex = stand_in()
    set_variables(VERTEXAI_API_BASE=vertex.url, GOOGLE_APPLICATION_CREDENTIALS=service_account)
    (tmp_path / "revoked").touch()

    api = serve()

    job = api.job("/v1/doctor", models=[VERTEX])

    call = finding(job["result"], "call", VERTEX)
    assert (call["status"], "invalid_grant" in call["found"]) == ("failed", True)
    assert "credentials" in call["mend"], call
    assert (vertex.received, job["spend"]["unconfirmed_cost_usd"]) == ([], 0)
    assert api.run(models=[VERTEX])["report"]["faults"] == {"key_refused": 1}


def assert_lacks(api, model, words):
    refused = api.try_run(models=[model])
    assert words in problem(refused, 422, "model_not_connected")
    key = finding(checkup(api), "key", model.partition("/")[0])
    assert (key["status"], words in key["mend"]) == ("warning", True)


def test_a_missing_extra_is_named(api, set_variables, service_account, monkeypatch, simulator):
    principal = dict.fromkeys(["AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET"], "x")
    set_variables(GOOGLE_APPLICATION_CREDENTIALS=service_account, **principal)
    set_variables(AZURE_API_BASE=simulator.url, VERTEXAI_API_BASE=simulator.url)
    monkeypatch.setitem(sys.modules, "google.auth", None)
    monkeypatch.setitem(sys.modules, "azure.identity", None)

    assert_lacks(api, VERTEX, "skillgrid[vertex]")
    assert_lacks(api, AZURE, "skillgrid[azure]")


@pytest.mark.parametrize(
    ("model", "variables", "words"),
    [
        (AZURE, {"AZURE_API_KEY": "canary"}, "AZURE_API_BASE"),
        (BEDROCK, {"AWS_ACCESS_KEY_ID": "AKIA"}, "AWS_SECRET_ACCESS_KEY"),
        (BEDROCK, {"AWS_PROFILE": "absent"}, "a profile that has credentials"),
        (VERTEX, {"GOOGLE_APPLICATION_CREDENTIALS": "absent.json"}, "a JSON file"),
        (VERTEX, {"VERTEXAI_PROJECT": "tea"}, "GOOGLE_APPLICATION_CREDENTIALS"),
    ],
)
def test_half_of_a_sign_in_says_what_is_missing(api, set_variables, model, variables, words):
    set_variables(**variables)

    assert_lacks(api, model, words)


@pytest.mark.parametrize(
    ("cloud", "switch"), [("bedrock", "AWS_EC2_METADATA_DISABLED"), ("vertex_ai", "NO_GCE_CHECK")]
)
def test_a_machines_own_identity_counts_only_when_it_is_asked_for(monkeypatch, cloud, switch):
    monkeypatch.delenv(switch)
    prepare_cloud_libraries()
    assert (os.environ[switch], CLOUDS[cloud]().by) == ("true", None)

    monkeypatch.setenv(switch, "false")
    prepare_cloud_libraries()
    assert (os.environ[switch], CLOUDS[cloud]().lack) == ("false", None)
