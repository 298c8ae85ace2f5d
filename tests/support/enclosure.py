"""Stands where the user's installed program would, and starts the pinned copy with no way out.

It runs by itself, on the system's Python. The copy sees only the made-up HOME and the test's
temporary folders, and its one address leads to the stand-in.
"""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread

PORT = 28500
URL = f"http://127.0.0.1:{PORT}"
_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives"]
_ADDRESSES = {
    "claude-code": {"ANTHROPIC_BASE_URL": URL},
    "codex": {},
    # It would check a sign-in on disk with Google itself.
    "gemini-cli": {
        "CODE_ASSIST_ENDPOINT": URL,
        "GOOGLE_GENAI_USE_GCA": "true",
        "GOOGLE_CLOUD_ACCESS_TOKEN": "made-up-sign-in",
    },
}
_CODEX_ADDRESSES = [
    '--config=model_provider="stand-in"',
    f'--config=model_providers.stand-in={{name="stand-in",base_url="{URL}/v1",'
    "requires_openai_auth=true,request_max_retries=0,stream_max_retries=0}",
    f'--config=chatgpt_base_url="{URL}"',
]


def enclose(setup, arguments):
    root, installed = Path(setup["root"]), Path(setup["installed"])
    if os.environ["HOME"] != str(root / "home"):
        sys.exit("This HOME is not the made-up one.")
    with (root / "starts").open("a") as starts:
        starts.write(json.dumps({"arguments": arguments, "variables": dict(os.environ)}) + "\n")
    name = setup["program"]
    if name == "gemini-cli" and arguments == ["--version"]:  # It would take seconds to say so.
        package = Path(setup["pinned"], "@google/gemini-cli/package.json")
        sys.stdout.write(json.loads(package.read_text())["version"])
        return
    if name == "codex" and arguments[0] == "exec":
        arguments[1:1] = _CODEX_ADDRESSES
    if name != "gemini-cli" or (root / "home/.gemini/oauth_creds.json").exists():
        os.environ.update(_ADDRESSES[name])
    box = [setup["bwrap"], "--unshare-all", "--die-with-parent", "--uid", "1000", "--gid", "1000"]
    box += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", root, root]
    for path in [*_SYSTEM, setup["node"], __file__]:
        box += ["--ro-bind-try", path, path]
    box += ["--ro-bind", setup["pinned"], installed / "node_modules"]
    inside = ["python3", "-I", "-S", __file__, root / "socket", installed / setup["executable"]]
    os.execv(box[0], [*box, *inside, *arguments])


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(2**16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def _forward(listener, path):
    while True:
        near, far = listener.accept()[0], socket.socket(socket.AF_UNIX)
        far.connect(path)
        for ends in ((near, far), (far, near)):
            Thread(target=_copy, args=ends, daemon=True).start()


if __name__ == "__main__":
    listening = socket.create_server(("127.0.0.1", PORT))
    Thread(target=_forward, args=[listening, sys.argv[1]], daemon=True).start()
    sys.exit(subprocess.call(sys.argv[2:]))
