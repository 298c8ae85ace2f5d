"""A made-up user, with the three programs installed and signed in to a stand-in."""

import json
import os
import shutil
import tempfile
from base64 import urlsafe_b64encode
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer
from threading import Thread

import httpx

from tests.support import enclosure, pinned

MODELS = {
    "claude-code": "claude-code/sonnet",
    "codex": "codex/gpt-5.5",
    "gemini-cli": "gemini-cli/gemini-3.8-flash",
}
SIGN_IN_FILES = {
    "claude-code": ".claude/.credentials.json",
    "codex": ".codex/auth.json",
    "gemini-cli": ".gemini/oauth_creds.json",
}
_IN_2100 = 4_102_444_800
_ROLES = ("You grade", "You play the user", "You help the author")


@dataclass(frozen=True)
class Subscriber:
    root: Path

    @property
    def home(self):
        return self.root / "home"

    @property
    def programs(self):
        return {name: str(self.root / name / "start") for name in MODELS}

    @property
    def starts(self):
        """The arguments and variables of each start of a program."""
        return [json.loads(line) for line in (self.root / "starts").read_text().splitlines()]

    @property
    def prompted(self):
        """Those of them that were given something to answer."""
        return [each for each in self.starts if "--model=" in " ".join(each["arguments"])]

    @property
    def folders_left(self):
        return list((self.root / "tmp").glob("skillgrid-*"))

    def has(self, files):
        for path, content in files.items():
            (self.home / path).parent.mkdir(parents=True, exist_ok=True)
            (self.home / path).write_text(content if type(content) is str else json.dumps(content))

    def files_with(self, text):
        files = (path for path in self.home.rglob("*") if path.is_file())
        return [path for path in files if text.encode() in path.read_bytes()]

    def replace(self, on_prompt, program="claude-code"):
        """Put a shell script in a program's place, for what the real one is not needed for."""
        Path(self.programs[program]).write_text(
            '#!/bin/sh\ncase "$*" in\n--version) echo 2.1.358;;\n'
            f"""*status) echo '"authMethod": "claude.ai"';;\n*) {on_prompt};;\nesac\n"""
        )


@contextmanager
def subscriber(executables, simulator, monkeypatch):
    """Give this process, and so any server that it starts, none but a made-up user's variables."""
    # Not under tmp_path, as a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, monkeypatch.context() as changes:
        user = Subscriber(Path(folder).resolve())
        node = _install(user, executables)
        for name in os.environ.keys() - {"SKILLGRID_DATA_DIR", "PYTHONPATH"}:
            changes.delenv(name)
        changes.setenv("HOME", str(user.home))
        changes.setenv("PATH", f"{user.root / 'bin'}:/usr/bin:/bin")
        changes.setenv("TMPDIR", str(user.root / "tmp"))
        changes.setenv("SKILLGRID_PROGRAMS", json.dumps(user.programs))
        changes.setattr(tempfile, "tempdir", None)
        (user.root / "bin/node").symlink_to(node)
        user.has(_sign_ins())
        with _stand_in(user.root / "socket", simulator):
            yield user


def on(program):
    """The fields of a run on that program's subscription."""
    return {"models": [MODELS[program]], "judge": "auto", "repeats": 1}


def by_role(script):
    """Return a script that finds a role's prompt behind the words that a program puts first."""

    def reply_to(call):
        start = next((call.system.find(role) for role in _ROLES if role in call.system), 0)
        return script(replace(call, system=call.system[start:]))

    return reply_to


def _install(user, executables):
    node = str(Path(shutil.which("node")).resolve())
    for name in ("home", "tmp", "bin"):
        (user.root / name).mkdir()
    (user.root / "starts").touch()
    for name, start in user.programs.items():
        installed = Path(start).parent
        setup = {
            "root": str(user.root),
            "installed": str(installed),
            "program": name,
            "pinned": str((pinned.FOLDER / "node_modules").resolve()),
            "executable": str(executables[name].relative_to(pinned.FOLDER)),
            "bwrap": shutil.which("bwrap"),
            "node": node,
        }
        (installed / "node_modules").mkdir(parents=True)
        (installed / "codex-package.json").touch()
        Path(start).write_text(
            "#!/usr/bin/python3 -IS\nimport runpy, sys\n"
            f"runpy.run_path({enclosure.__file__!r})['enclose']({setup!r}, sys.argv[1:])\n"
        )
        Path(start).chmod(0o755)
    return node


def _sign_ins():
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "made-up"}
    claims = json.dumps({"exp": _IN_2100, "https://api.openai.com/auth": account})
    token = f"e30.{urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.made-up-sign-in"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "made-up"}
    claude = {
        "accessToken": "made-up-sign-in",
        "expiresAt": _IN_2100 * 1000,
        "scopes": ["user:inference", "user:profile"],
        "subscriptionType": "pro",
    }
    return {
        SIGN_IN_FILES["claude-code"]: {"claudeAiOauth": claude},
        SIGN_IN_FILES["codex"]: {
            "auth_mode": "chatgpt",
            "tokens": tokens | {"account_id": "made-up"},
            "last_refresh": "2100-01-01T00:00:00Z",
        },
        SIGN_IN_FILES["gemini-cli"]: {"access_token": "made-up-sign-in"},
    }


@contextmanager
def _stand_in(path, simulator):
    client = httpx.Client(base_url=simulator.url, trust_env=False, verify=False, timeout=60)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if self.path.startswith("/v1internal"):
                reply = _as_code_assist(client, self.path, json.loads(body or "{}"))
            else:
                headers = dict(self.headers)
                reply = client.request(self.command, self.path, content=body, headers=headers)
            with suppress(OSError):  # The program may have been stopped.
                self.send_response_only(reply.status_code)
                for name, value in reply.headers.items():
                    if name not in ("content-length", "transfer-encoding"):
                        self.send_header(name, value)
                self.send_header("content-length", str(len(reply.content)))
                self.end_headers()
                self.wfile.write(reply.content)

        def do_GET(self):
            self.do_POST()

        def log_message(self, *_):
            pass

    with client, ThreadingUnixStreamServer(str(path), Handler) as server:
        server.daemon_threads = True
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _as_code_assist(client, path, body):
    """Signed in, Gemini CLI calls a service that wraps the usual requests and replies."""
    if "streamGenerateContent" not in path:
        account = {"currentTier": {"id": "free-tier"}, "cloudaicompanionProject": "made-up"}
        return httpx.Response(200, json=account if "loadCodeAssist" in path else {})
    del body["request"]["session_id"]
    reply = client.post(
        f"/v1beta/models/{body['model']}:streamGenerateContent?alt=sse",
        json=body["request"],
        headers={"x-goog-api-key": "made-up-sign-in"},
    )
    if reply.is_error:
        return reply
    chunks = [line[5:] for line in reply.text.splitlines() if line.startswith("data:")]
    return httpx.Response(200, text="".join(f'data: {{"response":{c}}}\n\n' for c in chunks))
