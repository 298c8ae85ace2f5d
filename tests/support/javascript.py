"""Patterns as Node reads them."""

import json
import subprocess

from skillgrid.cases.patterns import read_pattern

_SCRIPT = r"""
const [patterns, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(patterns.map((written) => {
  const [, flags, source] = /^(?:\(\?([ims]+)\))?([^]*)$/.exec(written);
  try { const re = new RegExp(source, flags); return texts.map((text) => +re.test(text)); }
  catch { return null; }
})));
"""


def compare_with_node(node, patterns, texts):
    """The pairs on which we disagree, and how many match. What Node refuses is passed over."""
    asked = json.dumps([patterns, texts])
    ran = subprocess.run(
        [node, "-e", _SCRIPT], input=asked, capture_output=True, text=True, check=True
    )
    differing, matches = [], 0
    for pattern, theirs in zip(patterns, json.loads(ran.stdout), strict=True):
        if theirs is None:
            continue
        ours = read_pattern(pattern, "javascript")
        for text, matched in zip(texts, theirs, strict=True):
            matches += matched
            if (ours.search(text, 5) is not None) != matched:
                differing.append((pattern, text))
    return differing, matches
