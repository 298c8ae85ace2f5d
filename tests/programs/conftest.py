import pytest


@pytest.fixture
def api_settings(pinned_programs):
    return {"programs": {name: str(path) for name, path in pinned_programs.items()}}
