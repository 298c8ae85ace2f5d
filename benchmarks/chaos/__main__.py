"""Run it from the top of the checkout: python -m benchmarks.chaos [money] [whole]"""

import argparse
import json
import os
import sys
import time

from benchmarks.chaos import money, whole
from tests.support import postgres


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="money, whole, or by default both")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=120, help="For money, on each database")
    parser.add_argument("--runs", type=int, default=50, help="For whole")
    parser.add_argument("--kills", type=int, default=20, help="For whole")
    options = parser.parse_args()
    binaries = postgres.find_binaries()
    if not binaries:
        sys.exit("This needs Postgres installed.")
    for name in [name for name in os.environ if name.endswith(("_BASE_URL", "_API_KEY"))]:
        del os.environ[name]
    parts = {
        "money": lambda: money.measure(binaries, options.seed, options.faults),
        "whole": lambda: whole.measure(binaries, options.seed, options.runs, options.kills),
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    held = True
    for name in options.parts or parts:
        started = time.monotonic()
        found = parts[name]()
        setting = {"part": name, "simulated": True, "seed": options.seed}
        seconds = round(time.monotonic() - started)
        print(json.dumps(setting | found | {"seconds": seconds}, indent=2), flush=True)
        held &= found["held"]
    return 0 if held else 1


sys.exit(main())
