"""No change to a class puts the JSON that a release stored at risk."""

import json
from typing import Literal

import pytest
from pydantic import create_model

from skillgrid.storage.upgrades import UPGRADES, current_version
from tests.project.stored_shapes import RECORDED, breaks, describe, documents


def test_a_shape_that_old_rows_would_not_pass_has_an_upgrade():
    shapes = dict(documents())

    broken = {
        name: breaks(then["paths"], describe(shapes[name]))
        for name, then in json.loads(RECORDED.read_text()).items()
        if then["version"] == current_version(name)
    }

    assert {name: why for name, why in broken.items() if why} == {}, "see storage/upgrades.py"


def test_a_name_means_one_document_and_every_upgrade_has_one():
    shapes = dict(documents())

    assert [name for name, shape in documents() if shape != shapes[name]] == []
    assert UPGRADES.keys() <= shapes.keys()


@pytest.mark.parametrize(
    ("fields", "reasons"),
    [
        ({"side": Literal["base", "head"], "note": (str, "")}, []),
        ({"side": Literal["base", "head", "both"]}, []),
        ({"side": Literal["base", "head"], "note": str}, ["$[].note has become required"]),
        ({"side": Literal["base", "both"]}, ["$[].side no longer takes head"]),
        ({}, ["$[].side no longer takes base, head"]),
    ],
)
def test_which_changes_need_an_upgrade(fields, reasons):
    then = create_model("Then", side=Literal["base", "head"])

    assert breaks(describe(list[then]), describe(list[create_model("Now", **fields)])) == reasons
