"""The parsers at length: each gets an equal share of the time."""

import os
import re
import time
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.fuzz.parsers import Fault, damaged, fault_in, fault_in_growth
from benchmarks.fuzz.target import Target
from benchmarks.fuzz.targets import TARGETS


def run(seed: int, seconds: float, only: str, folder: Path) -> dict[str, Any]:
    """Print the first fault of each kind and place, and write its input to the folder."""
    targets = [target for target in TARGETS if re.search(only, target.name)]
    counts: Counter[str] = Counter()
    seen: set[tuple[str, str]] = set()

    def note(target: Target, fault: Fault | None) -> None:
        if fault and (fault.kind, fault.place) not in seen:
            seen.add((fault.kind, fault.place))
            file = folder / f"{len(seen)}.txt"
            file.write_bytes(fault.text.encode(errors="surrogatepass"))
            print(
                f"{target.name}: {fault.kind} at {fault.place}, {fault.detail}: {file}", flush=True
            )

    share = seconds / len(targets) / 2
    for target in targets:
        random, end = Random(f"{seed} {target.name}"), _processor_seconds() + share
        while _processor_seconds() < end:
            note(target, fault_in(target, damaged(target, random)))
            counts["inputs"] += 1
        random, end = Random(f"{seed} {target.name}"), _processor_seconds() + share
        while _processor_seconds() < end and not target.is_slow:
            note(target, fault_in_growth(target, random))
            counts["patterns_timed"] += 1
    return {"targets": len(targets), **counts, "faults": len(seen)}


def _processor_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
