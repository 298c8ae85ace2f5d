"""Skills that some program skips or alters, with what lint must say, and near misses."""

from typing import NamedTuple

from tests.support.samples import DESCRIPTION

CLAUDE, CODEX, GEMINI = "claude-code", "codex", "gemini-cli"
BODY = "Name the tide station."
_HEAD = f"name: NAME\ndescription: {DESCRIPTION}"


class Altered(NamedTuple):
    files: dict[str, bytes]
    code: str
    severity: str
    line: int
    programs: dict[str, str]


def text(more="", body=BODY, head=_HEAD, above="---", below="---"):
    """A SKILL.md whose name is still to be filled in. `more` is line 4, or else `below` is."""
    return "\n".join(filter(None, [above, head, more, below, body])) + "\n"


def described(description, more=""):
    return text(more, head=f"name: NAME\ndescription: {description}")


def files_of(name, content, encoding="utf-8", file="SKILL.md", policy=None):
    beside = {"agents/openai.yaml": policy.encode()} if policy else {}
    return {file: content.replace("NAME", name).encode(encoding), **beside}


def _lines(size_bytes):
    """A body of that size, which is no part of a longer one."""
    return "".join(
        f"{size_bytes} ".ljust(199, ".") + "\n" for _ in range(size_bytes // 200)
    ).strip()


_ALL_SKIP = dict.fromkeys([CLAUDE, CODEX, GEMINI], "skipped")
_NO_FENCE = _ALL_SKIP | {CLAUDE: "misread"}
_TWO_SKIP = {CODEX: "skipped", GEMINI: "skipped"}
_BAD_YAML = {CLAUDE: "misread", CODEX: "skipped"}
_CODEX_SKIPS = {CODEX: "skipped"}
_REWRITTEN = {CLAUDE: "rewritten"}
_MAY_REWRITE = {CLAUDE: "may_rewrite"}
_RUNS = {CLAUDE: "runs_command"}
_ECHO = "!`echo $((40 + 2))`"
_IMPLICIT = "policy:\n  allow_implicit_invocation: false\n"

# By code and severity: each skill's content, line and programs, and how its files are saved.
_TABLE = {
    ("wrong_case", "error"): {
        "lower-case": (text(), 1, _ALL_SKIP, {"file": "skill.md"}),
        "upper-case": (text(), 1, _ALL_SKIP, {"file": "SKILL.MD"}),
    },
    ("byte_order_mark", "error"): {
        "marked": (text(), 1, _CODEX_SKIPS, {"encoding": "utf-8-sig"}),
        "utf-16": (text(), 1, _BAD_YAML, {"encoding": "utf-16"}),
        "utf-32": (text(), 1, _BAD_YAML, {"encoding": "utf-32"}),
    },
    ("misread", "error"): {
        "unmarked-utf-16": (text(), 1, _NO_FENCE, {"encoding": "utf-16-le"}),
        "windows-body": (text(body="Café"), 5, _CODEX_SKIPS, {"encoding": "cp1252"}),
        "windows-description": (
            described("Finds a café."),
            3,
            _BAD_YAML | {GEMINI: "misread"},
            {"encoding": "cp1252"},
        ),
        "blank-line": (f"\n{text()}", 1, _NO_FENCE),
        "space-first": (f" {text()}", 1, {CLAUDE: "misread", GEMINI: "skipped"}),
        "cr-only": (text().replace("\n", "\r"), 1, _NO_FENCE),
        "dots": (text(below="..."), 4, _NO_FENCE),
        "dashes": (described("Tides --- and currents."), 3, {CLAUDE: "misread"}),
        "unindented-text": (described('"Gives\ntides."'), 4, {CLAUDE: "misread"}),
        "unindented-map": (text('metadata: {\n"a": "b"\n}'), 5, {CLAUDE: "misread"}),
        "name-twice": (text("name: NAME"), 4, _CODEX_SKIPS),
        "nested-description": (
            text("license: MIT\nlicense: MIT\nmetadata:\n  description: Other."),
            5,
            {GEMINI: "misread"},
        ),
        "list-description": (described("[tides]"), 3, _BAD_YAML),
        "tagged": (described("!important Tides."), 3, {CLAUDE: "misread", CODEX: "misread"}),
        "number": (described("1.50"), 3, {CLAUDE: "misread"}),
        "metadata-text": (text("metadata: none"), 4, _CODEX_SKIPS),
        "short-map": (text("metadata:\n  short-description:\n    a: b"), 4, _CODEX_SKIPS),
    },
    ("misread", "warning"): {
        "dashes-in-comment": (text("# --- more ---\nlicense: MIT"), 4, _REWRITTEN),
    },
    ("no_frontmatter", "error"): {
        "comment-first": (f"<!-- Ours -->\n{text()}", 1, _NO_FENCE),
        "four-above": (text(above="----"), 1, _NO_FENCE),
        "four-below": (text(below="----"), 4, _TWO_SKIP),
        "indented-below": (text(below="  ---"), 4, {GEMINI: "skipped"}),
        "unclosed": (text(below=""), 1, _NO_FENCE),
        "body-alone": (BODY, 1, _NO_FENCE),
    },
    ("invalid_yaml", "error"): {
        "open-quote": (text('license: "MIT'), 4, _BAD_YAML),
        "tabs": (text("metadata:\n\ta: b"), 4, _CODEX_SKIPS),
        "pasted": (text(head="name: NAME\ndescription:\xa0Tides."), 3, _BAD_YAML),
        "bold-first": (described("*Bold* tides."), 3, _CODEX_SKIPS),
        "bracket-and-crlf": (described("[Draft] T.").replace("\n", "\r\n"), 3, {CLAUDE: "misread"}),
    },
    ("no_name", "error"): {"unnamed": (text(head="description: Tides."), 1, {GEMINI: "skipped"})},
    ("no_description", "error"): {"undescribed": (text(head="name: NAME"), 1, _NO_FENCE)},
    ("invalid_name", "error"): {"n" * 65: (text(), 2, _CODEX_SKIPS)},
    ("reserved_name", "error"): {
        name: (text(), 2, {CLAUDE: "skipped"})
        for name in ("anthropic-skills", "claude-api", "synced", "workflow-authoring")
    },
    ("file_too_large", "error"): {"huge": (text(body="tide " * 200_000), 1, {CLAUDE: "skipped"})},
    ("description_cut", "error"): {
        "comment": (described("Fixes #12."), 3, dict.fromkeys([CLAUDE, CODEX, GEMINI], "cut")),
    },
    ("long_description", "error"): {"long": (described("t" * 1537), 3, {CLAUDE: "cut"})},
    ("long_listing", "warning"): {
        "long-together": (text(f"when_to_use: {'t' * 1500}"), 4, {CLAUDE: "cut"}),
    },
    ("hidden", "warning"): {
        "paths": (text('paths: "**/*.tide"'), 4, {CLAUDE: "hidden"}),
        "users-only": (text("disable-model-invocation: yes"), 4, {CLAUDE: "hidden"}),
        "policy": (text(), 2, {CODEX: "hidden"}, {"policy": _IMPLICIT}),
        "products": (text(), 2, {CODEX: "hidden"}, {"policy": "policy:\n  products: [chatgpt]"}),
    },
    ("argument_placeholder", "error"): {
        "price": (text(body="A table costs $2 a year."), 5, _REWRITTEN),
        "awk": (text("argument-hint: port", "Run `awk 'NR>1 {print $1}' a`."), 6, _REWRITTEN),
        "script": (text(body='Save this:\n```sh\necho "$1"\n```'), 7, _REWRITTEN),
    },
    ("argument_placeholder", "warning"): {
        "all-arguments": (text(body="Look up $ARGUMENTS."), 5, _REWRITTEN),
        "one-argument": (text(body="Look up $ARGUMENTS[1]."), 5, _REWRITTEN),
        "hinted": (text("argument-hint: port", "Run `tides $0`."), 6, _REWRITTEN),
        "named": (text("arguments: [port]", "Look up $port."), 6, _REWRITTEN),
        "bare-price": (text(body="A chart is $2, or USD$3."), 5, _REWRITTEN),
        "escaped-code": (text(body="Run `awk '{print \\$1}'`."), 5, _REWRITTEN),
    },
    ("placeholder_lookalike", "warning"): {
        "amounts": (text(body="It is $2.50, $1,000, $11 or US$2, in $B$6."), 5, _MAY_REWRITE),
        "simple-awk": (text(body="Run `awk -F, '{ print $1, $2 }' a.txt`."), 5, _MAY_REWRITE),
    },
    ("program_variable", "warning"): {
        name.lower().replace("_", "-"): (text(body=f"Note ${{CLAUDE_{name}}}."), 5, _REWRITTEN)
        for name in ("SKILL_DIR", "PROJECT_DIR", "SESSION_ID", "EFFORT")
    },
    ("inline_command", "warning"): {
        "command": (text(body=f"It is {_ECHO}."), 5, _RUNS),
        "fenced-command": (text(body="```!\necho 42\n```"), 5, _RUNS),
        "command-in-a-fence": (text(body=f"```\n{_ECHO}\n```"), 6, _RUNS),
    },
    ("inline_command", "error"): {
        "shown-command": (text(body=f"Write `` {_ECHO} `` for that."), 5, _RUNS),
        "broken-span": (text(body="Use `if\n!` to negate, and `x` to stop."), 6, _RUNS),
    },
    ("command_lookalike", "warning"): {
        "bang": (text(body="Mark one `!` and another `~`."), 5, {CLAUDE: "may_run_command"}),
    },
    ("file_mention", "warning"): {
        "mention": (text(body="See @notes.txt, first."), 5, {CLAUDE: "attaches_file"}),
    },
    ("body_cut", "warning"): {
        "long-body": (text(body=_lines(40_000)), 5, {CODEX: "cut"}),
        # Gemini CLI takes seconds to cut as many bytes of ASCII.
        "longer-body": (text(body="茶" * 21_850), 5, {CODEX: "cut", GEMINI: "cut"}),
    },
}
ALTERED = {
    name: Altered(files_of(name, content, **dict(*saved)), code, severity, line, programs)
    for (code, severity), skills in _TABLE.items()
    for name, (content, line, programs, *saved) in skills.items()
}

_NEAR_MISSES = {
    "plain": text(),
    "crlf": text().replace("\n", "\r\n"),
    "spaces-after-fences": text(above="--- ", below="---\t"),
    "rule-in-body": text(body="One.\n\n---\n\nTwo."),
    "folded": described(">\n  Gives tides:\n  high and low."),
    "unquoted-colon": described("Use when: it floods."),
    "closing-bracket": text('metadata: {\n  "a": "b"\n}'),
    "license-twice": text("license: MIT\nlicense: MIT"),
    "at-the-cap": described("t" * 1536),
    "all-paths": text("paths: '**'"),
    "for-models-too": text("disable-model-invocation: false"),
    "simplify": text(),
    "other-dollars": text(
        body="Use ${1}, $(1), $HOME, $1k, $500, $CLAUDE_SKILL_DIR and ${CLAUDE_X}."
    ),
    "other-bangs": text(body=f"Not ({_ECHO}), nor `a! ` or\n~~~!\necho 42\n~~~"),
    "other-ats": text(body="Mail a@notes.txt about @types/node and @app.route."),
    "full-body": text(body=_lines(39_800)),
}
UNALTERED = {name: files_of(name, content) for name, content in _NEAR_MISSES.items()} | {
    "quoted-policy": files_of(
        "quoted-policy", text(), policy=_IMPLICIT.replace("false", "'false'")
    ),
    "broken-policy": files_of("broken-policy", text(), policy=f"{_IMPLICIT}interface: 3\n"),
}
