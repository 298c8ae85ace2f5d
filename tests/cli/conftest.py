import pytest

from tests.support.samples import probes, write_skill


@pytest.fixture
def skill_dir(tmp_path):
    return write_skill(tmp_path, probes(2, 1))
