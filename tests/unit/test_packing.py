"""An attempt comes back from storage as it went in, with each answer stored once."""

import random
from base64 import b85encode

import pytest

from skillgrid.attempts.attempt import Attempt, Turn
from skillgrid.kit.terms import Ending
from skillgrid.runs.packing import pack_output, unpack_output_start
from skillgrid.runs.tables import TrialRow
from skillgrid.storage.upgrades import UPGRADES

RANDOM = random.Random(1)
FIRST, SECOND, THIRD = (b85encode(RANDOM.randbytes(40_000)).decode() for _ in range(3))
ODD = 'Tea 茶 🍵 "quoted" \\ $slices \n' * 40


def attempt(output, answers, said):
    turns = [Turn(role="assistant", content=text) for text in said]
    transcript = [Turn(role="user", content="Tea?"), *turns]
    return Attempt(
        ending=Ending.ANSWERED, fired=False, output=output, answers=answers, transcript=transcript
    )


def stored(original):
    """Return a row that has only what the database would."""
    row = TrialRow(attempt=original)
    return TrialRow(**{name: getattr(row, name) for name in TrialRow.__table__.columns.keys()})  # noqa: SIM118


@pytest.mark.parametrize(
    ("original", "texts"),
    [
        (attempt(FIRST, [FIRST], [FIRST]), 1),
        (attempt(SECOND, [FIRST, SECOND], [FIRST, SECOND]), 2),
        (attempt(f"{FIRST}\n\n{SECOND}", [f"{FIRST}\n\n{SECOND}"], [FIRST, SECOND]), 2),
        (attempt(THIRD, [f"{FIRST} {SECOND}", THIRD], [FIRST, SECOND, THIRD, FIRST]), 3),
        (attempt("", [], [FIRST]), 1),
        (attempt(ODD, [ODD, ODD[5:]], [ODD[3:-3], "", "Short."]), 0),
        (attempt("", [], []), 0),
    ],
    ids=["one turn", "two turns", "joined", "joined earlier", "no output", "odd", "empty"],
)
def test_each_text_is_stored_once(original, texts):
    row = stored(original)

    assert (row.attempt, row.output) == (original, original.output)
    assert len(row.packed_attempt) + len(row.packed_output or b"") < 42_000 * texts + 1000


def test_an_upgrade_sees_the_whole_attempt(monkeypatch):
    row = stored(attempt(ODD, [ODD], [ODD]))
    monkeypatch.setitem(UPGRADES, "attempt", [lambda old: old | {"tools": old["answers"]}])

    assert row.attempt.tools == [ODD]


def test_the_start_of_an_output_is_read_from_its_first_bytes():
    output = "".join(chr(RANDOM.randrange(0x20000, 0x2A000)) for _ in range(5000))

    assert unpack_output_start(pack_output(output)[:8000])[:1000] == output[:1000]
