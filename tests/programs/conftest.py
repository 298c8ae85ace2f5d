import pytest

from tests.support.subscriber import subscriber


@pytest.fixture
def api_settings(pinned_programs):
    return {"programs": {name: str(path) for name, path in pinned_programs.items()}}


@pytest.fixture
def user(pinned_programs, simulator, monkeypatch):
    """A subscriber, with no key. Ask for it before `serve` or `spawn`, so that it outlasts them."""
    with subscriber(pinned_programs, simulator, monkeypatch) as made_up:
        yield made_up
