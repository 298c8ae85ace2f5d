"""Measures Skillgrid's speed. Run it from the top of the checkout: python -m benchmarks.speed."""

import argparse
import logging

from benchmarks.speed import (
    batches,
    calls,
    commands,
    leaks,
    profile,
    programs,
    requests,
    scale,
    startup,
    steadiness,
    storage,
    streams,
)
from benchmarks.speed.rig import Measurement, Rig

PARTS = {
    "commands": commands,
    "calls": calls,
    "profile": profile,
    "steadiness": steadiness,
    "streams": streams,
    "requests": requests,
    "scale": scale,
    "storage": storage,
    "leaks": leaks,
    "batches": batches,
    "startup": startup,
    "programs": programs,
}


def row(measurement: Measurement) -> str:
    def amount(value: float) -> str:
        return f"{value:,.{0 if value >= 20 else 2}f} {measurement.unit}"

    target = ""
    limit = measurement.at_most or measurement.at_least
    if limit is not None:
        side = "at most" if measurement.at_most else "at least"
        target = f"{side} {amount(limit)}: {'met' if measurement.met else '**missed**'}"
    cells = [measurement.measure, measurement.subject, amount(measurement.value), target]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Of {', '.join(PARTS)}. Default: all.")
    parser.add_argument("--repeats", type=int, default=3, help="Turns for each tool in `commands`.")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    logging.getLogger("uvicorn").setLevel("ERROR")
    print("| Measure, on simulated models | Of | Result | Target |\n|---|---|---|---|")
    with Rig(options.repeats) as rig:
        for part in options.parts or PARTS:
            for measurement in PARTS[part].measure(rig):
                print(row(measurement), flush=True)


if __name__ == "__main__":
    main()
