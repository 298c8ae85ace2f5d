"""What the worst requests do to every other: how long /healthz waits, and the memory they add."""

import json
import re
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import httpx

from benchmarks.speed.rig import Measurement, Rig, Server, Workload

_SMALL_BYTES = 250_000
_MOST_ADDED_MEGABYTES = 100
_PATIENCE_SECONDS = 30
# So that a server which fails here does not take the machine with it.
_SERVER_BYTES = 3 * 2**30
_FRONTMATTER = "---\nname: tea-timer\ndescription: Steeping times for tea.\n---\n"
_ESTIMATES = "/v1/estimates"
_EVAL_FILES = "/v1/suites/read"


@dataclass(frozen=True)
class _Request:
    title: str
    path: str
    """It may name `{id}`: that of what `prepare` has stored."""
    body: Callable[[], Any] = lambda: None
    """Makes bytes, text or a JSON value. Without one, the request is a GET."""
    media_type: str = "application/json"
    prepare: Callable[[httpx.Client], str] = lambda _: ""

    def content(self) -> bytes:
        body = self.body()
        if body is None or isinstance(body, bytes):
            return body or b""
        return (body if isinstance(body, str) else json.dumps(body)).encode()


def _run(**fields: Any) -> dict[str, Any]:
    return Workload(1).request(kind="conformance") | fields


def _cases(number: int, checks: int = 1) -> list[dict[str, Any]]:
    statements = [f"Point {each}" for each in range(checks)]
    return [{"prompt": f"Tea {each}?", "checks": statements} for each in range(number)]


def _with_check(**check: Any) -> dict[str, Any]:
    return _run(cases=[{"prompt": "Tea?", "checks": [check]}])


def _zipped(files: dict[str, str]) -> bytes:
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return packed.getvalue()


def _empty_lists(number: int) -> str:
    return f"[{'[],' * number}[]]"


def _aliases() -> str:
    levels = (f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 10))
    return "\n".join(["l0: &l0 [tea]", *levels])


def _store_skill(http: httpx.Client, slug: str, text: str) -> str:
    skill = {"content": _FRONTMATTER + text, "slug": slug}
    return str(http.post("/v1/skills", json=skill).raise_for_status().json()["id"])


def _store_unlike_versions(http: httpx.Client) -> str:
    for step in (1, 7):
        lines = "".join(f"{number * step % 150}\n" for number in range(9000))
        skill_id = _store_skill(http, "shuffled", lines)
    return skill_id


def _store_full_suite(http: httpx.Client) -> str:
    path = f"/v1/skills/{_store_skill(http, 'tested', 'Steep.')}/suites"
    suite = {"name": "full", "cases": _cases(2000, checks=30)}
    return str(http.post(path, json=suite).raise_for_status().json()["id"])


_REQUESTS = [
    _Request(
        "A 2 KB pattern of counted repeats",
        _ESTIMATES,
        lambda: _with_check(type="regex", pattern="a{60000}" * 240),
    ),
    _Request(
        "A deeply nested pattern in a schema",
        _ESTIMATES,
        lambda: _with_check(type="json_schema", schema={"pattern": "(" * 900 + ")" * 900}),
    ),
    _Request(
        "10,000 unknown fields under a long key",
        _ESTIMATES,
        lambda: _run(setup={"k" * 50_000: dict.fromkeys(map(str, range(10_000)), 0)}),
    ),
    _Request("YAML aliases, nine deep", _EVAL_FILES, _aliases),
    _Request(
        "A zip with a 48 MB SKILL.md",
        "/v1/lint",
        lambda: _zipped({"SKILL.md": _FRONTMATTER + "ab cd\n" * 8_000_000}),
        "application/zip",
    ),
    _Request(
        "A zip with a 4 MB SKILL.md",
        "/v1/skills",
        lambda: _zipped({"SKILL.md": _FRONTMATTER + "ab cd\n" * 690_000}),
        "application/zip",
    ),
    _Request(
        "A zip with 15 MB of empty lists",
        _EVAL_FILES,
        lambda: _zipped({"evals.json": _empty_lists(5_000_000)}),
    ),
    _Request(
        "20,000 unclosed links", "/v1/lint", lambda: _FRONTMATTER + "[a](" * 20_000, "text/markdown"
    ),
    _Request(
        "One skill of 1 MB, named 500 times",
        "/v1/catalog-previews",
        lambda: {"skills": ["long"] * 500},
        prepare=lambda http: _store_skill(http, "long", "Steep the tea.\n" * 70_000),
    ),
    _Request("A diff of repeating lines", "/v1/skills/{id}/diff", prepare=_store_unlike_versions),
    _Request("Reading a suite of 60,000 checks", "/v1/suites/{id}", prepare=_store_full_suite),
    _Request("40,000 cases", "/v1/runs", lambda: _run(cases=_cases(40_000))),
    _Request(
        "40,000 cases in a batch",
        "/v1/batches",
        lambda: {"runs": [_run(cases=_cases(40_000))]},
    ),
    _Request("200,000 models", _ESTIMATES, lambda: _run(models=["a/b"] * 200_000)),
    _Request("240,000 wrong tags", _ESTIMATES, lambda: _run(tags=[0] * 240_000)),
    _Request("3,000,000 empty lists", _ESTIMATES, lambda: _empty_lists(3_000_000)),
    _Request(
        "A skill of 100,000 files",
        "/v1/skills",
        lambda: {"files": {"SKILL.md": _FRONTMATTER} | {f"f{n}": "" for n in range(100_000)}},
    ),
    _Request("500 cases of 100 checks", _ESTIMATES, lambda: _run(cases=_cases(500, checks=100))),
    _Request(
        "A prompt of 9 MB",
        _ESTIMATES,
        lambda: _run(cases=[{"prompt": "ab " * 3_000_000, "checks": ["It answers."]}]),
    ),
    _Request(
        "A SKILL.md of 9 MB",
        _ESTIMATES,
        lambda: _run(skill={"content": _FRONTMATTER + "ab cd\n" * 1_300_000}),
    ),
    _Request("2,000,000 rows of CSV", _EVAL_FILES, lambda: "prompt,checks\n" + "a,b\n" * 2_000_000),
    _Request("2,000,000 items of YAML", _EVAL_FILES, lambda: "- a\n" * 2_000_000),
]


@dataclass(frozen=True)
class _Effect:
    status: int | None
    """None if the server gave no reply in time."""
    slowest_health_seconds: float
    added_megabytes: float


def measure(rig: Rig) -> Iterator[Measurement]:
    with ExitStack() as running:
        server = None
        for request in _REQUESTS:
            server = server or _start(rig, running)
            content = request.content()
            effect = _send(server, request, content)
            subject = f"{request.title}: {effect.status or 'no reply'}"
            bound = _MOST_ADDED_MEGABYTES if len(content) <= _SMALL_BYTES else None
            yield Measurement(
                "Slowest /healthz", subject, effect.slowest_health_seconds, "s", at_most=1
            )
            yield Measurement("Memory added", subject, effect.added_megabytes, "MB", at_most=bound)
            # A swollen server would hide the next request's memory in what it has kept.
            if effect.status is None or effect.added_megabytes > _MOST_ADDED_MEGABYTES:
                running.close()
                server = None


def _start(rig: Rig, running: ExitStack) -> Server:
    """Start a server with the default limits, and have it load what any estimate needs."""
    server = running.enter_context(rig.server({"data_dir": rig.folder()}))
    resource.prlimit(server.process.popen.pid, resource.RLIMIT_DATA, (_SERVER_BYTES,) * 2)
    with _client(server) as http:
        http.post(_ESTIMATES, json=_run()).raise_for_status()
    return server


def _client(server: Server) -> httpx.Client:
    url = server.process.wait_for(r"serving at (http\S+)")[1]
    return httpx.Client(base_url=url, timeout=_PATIENCE_SECONDS)


def _send(server: Server, request: _Request, content: bytes) -> _Effect:
    pid = server.process.popen.pid
    with _client(server) as http, _client(server) as prober, ThreadPoolExecutor(1) as thread:
        path = request.path.format(id=request.prepare(http))
        # This resets the peak of the process's memory.
        Path(f"/proc/{pid}/clear_refs").write_text("5")
        own_before = _megabytes(pid, "VmRSS")
        children_before = children = _megabytes_of_children(pid)
        method, headers = "POST" if content else "GET", {"Content-Type": request.media_type}
        reply = thread.submit(http.request, method, path, content=content, headers=headers)
        waits: list[float] = []
        while not (waits and reply.done()):
            started = time.perf_counter()
            with suppress(httpx.TransportError):
                prober.get("/healthz")
            waits.append(time.perf_counter() - started)
            children = max(children, _megabytes_of_children(pid))
            time.sleep(0.02)
    added = _megabytes(pid, "VmHWM") - own_before + children - children_before
    status = None if reply.exception() else reply.result().status_code
    return _Effect(status, max(waits), added if _megabytes(pid, "VmHWM") else _SERVER_BYTES / 2**20)


def _megabytes(pid: int, line: str) -> float:
    """Read a line of /proc/PID/status. A process that has ended has none."""
    with suppress(OSError):
        if found := re.search(rf"{line}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) / 1024
    return 0


def _megabytes_of_children(pid: int) -> float:
    children = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += listing.read_text().split()
    # Until it starts its program, a child shows its parent's memory.
    return sum(_megabytes(int(child), "VmHWM") for child in children if _has_started(child, pid))


def _has_started(child: str, parent: int) -> bool:
    with suppress(OSError):
        command = Path(f"/proc/{child}/cmdline").read_bytes()
        return command != Path(f"/proc/{parent}/cmdline").read_bytes()
    return False
