"""Requests in each wire format, written by hand."""

from dataclasses import dataclass, field, replace

import httpx

from skillgrid.simulator.server import Simulator

HAIKU, SONNET_4, OPUS_4, SONNET = (
    "claude-haiku-4-5",
    "claude-sonnet-4-6",
    "claude-opus-4-7",
    "claude-sonnet-5",
)
GPT, PLAIN_GPT, GEMINI = "gpt-5.5", "gpt-4o", "gemini-3.8-flash"
QUESTION = "How long does green tea steep?"
MARK = {"type": "ephemeral"}


@dataclass(frozen=True)
class Ask:
    path: str
    body: object
    headers: dict = field(default_factory=dict)

    def without(self, header):
        return replace(self, headers={k: v for k, v in self.headers.items() if k != header})


@dataclass
class Provider:
    simulator: Simulator
    http: httpx.Client

    def will(self, answer):
        self.simulator.script = lambda _call: answer

    def post(self, ask, **options):
        url = self.simulator.url + ask.path
        return self.http.post(url, json=ask.body, headers=ask.headers, **options)

    def reply(self, ask):
        response = self.post(ask)
        assert response.status_code == 200, response.text
        return response.json()

    def billed(self, ask):
        self.reply(ask)
        return self.simulator.ledger.entries[-1]

    def refusal(self, ask):
        """Return the message of a refusal, which must be on record and not billed."""
        entries = len(self.simulator.ledger.entries)
        response = self.post(ask)
        assert 400 <= response.status_code < 500, response.text
        message = response.json()["error"]["message"]
        assert self.simulator.violations[-1] == message
        assert len(self.simulator.ledger.entries) == entries
        return message


def user(*content):
    return {"role": "user", "content": list(content) or QUESTION}


def assistant(*content):
    return {"role": "assistant", "content": list(content)}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def closed(**properties):
    """Return the schema of an object that every provider takes."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def chat(model=PLAIN_GPT, prompt=QUESTION, limit=None, **fields):
    body = {"model": model, "messages": [{"role": "user", "content": prompt}]}
    body |= {"max_completion_tokens": limit, **fields}
    return Ask("/v1/chat/completions", body, {"authorization": "Bearer key"})


def responses(model=GPT, prompt=QUESTION, limit=None, **fields):
    body = {"model": model, "input": prompt, "max_output_tokens": limit, **fields}
    return Ask("/v1/responses", body, {"authorization": "Bearer key"})


def claude(model=SONNET, prompt=QUESTION, limit=4096, query="", **fields):
    body = {"model": model, "max_tokens": limit, "messages": [user(text(prompt))], **fields}
    headers = {"x-api-key": "key", "anthropic-version": "2023-06-01"}
    return Ask(f"/v1/messages{query}", body, headers)


def gemini(model=GEMINI, prompt=QUESTION, limit=None, stream=False, config=(), **fields):
    body = {
        "contents": [turn("user", {"text": prompt})],
        "generationConfig": {"maxOutputTokens": limit, **dict(config)},
        **fields,
    }
    method = "streamGenerateContent?alt=sse" if stream else "generateContent"
    return Ask(f"/v1beta/models/{model}:{method}", body, {"x-goog-api-key": "key"})


def turn(role, *parts):
    return {"role": role, "parts": list(parts)}


FORMATS = [chat, responses, claude, gemini]
