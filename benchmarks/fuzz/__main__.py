"""Run it from the top of the checkout: python -m benchmarks.fuzz [parsers] [api]"""

import argparse
import gc
import json
import sys
from importlib import import_module
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.fuzz.isolation import restart_in_own_network

_PARTS = {"parsers": "benchmarks.fuzz.long_parsers", "api": "benchmarks.fuzz.long_api"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="parsers, api, or by default both")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=420, help="Of processor time, for each")
    parser.add_argument("--only", default="", help="A pattern for the parsers' or routes' names")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(_PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if "api" in (options.parts or _PARTS):
        restart_in_own_network()
    # A collection in the middle of an input would pass for that input's own time.
    gc.set_threshold(200_000, 10, 10)
    faults = 0
    for name in options.parts or _PARTS:
        folder = Path(mkdtemp(prefix=f"skillgrid-fuzz-{name}-"))
        found = import_module(_PARTS[name]).run(options.seed, options.seconds, options.only, folder)
        print(json.dumps({"part": name, "seed": options.seed, **found}, indent=2), flush=True)
        faults += found["faults"]
        if not any(folder.iterdir()):
            folder.rmdir()
    return 1 if faults else 0


sys.exit(main())
