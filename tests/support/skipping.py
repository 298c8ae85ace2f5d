"""A test that lacks something of the machine is skipped, but never in CI."""

import os

import pytest


def skip_unless_in_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
