"""The provider's bill is never over the budget, nor over the spend that is shown.

This plays a few faults of each sort. `make chaos` plays hundreds.
"""

import pytest

from benchmarks.chaos.money import PROVIDER_FAULTS, MoneyChaos
from benchmarks.chaos.service import Service


def assert_covered(episodes):
    assert episodes[-1].struck
    assert episodes[-1].billed_usd > 0
    assert [each.breaches for each in episodes] == [set()] * len(episodes)


def test_when_the_provider_fails(spawn, simulator):
    chaos = MoneyChaos(Service(spawn, None), simulator)

    for fault in PROVIDER_FAULTS:
        assert_covered(chaos.play_until_struck(fault, "run", seed=fault))


@pytest.mark.parametrize(
    ("database", "fault", "work"),
    [
        ("sqlite", "kill", "optimize"),
        ("sqlite", "full_disk_and_kill", "run"),
        ("sqlite", "cancel", "judge_check"),
        ("postgres", "sigterm", "run"),
        ("postgres", "freeze", "run"),
        ("postgres", "full_disk", "generate"),
    ],
)
def test_when_the_service_fails(spawn, simulator, migrated_postgres_url, database, fault, work):
    service = Service(spawn, migrated_postgres_url if database == "postgres" else None)

    assert_covered(MoneyChaos(service, simulator).play_until_struck(fault, work, seed=fault))
