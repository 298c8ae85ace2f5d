import sys
from importlib import import_module

import pytest

from skillgrid.kit.lazy_packages import import_lazily
from tests.support.samples import write_files


def test_a_name_is_imported_on_its_first_use_unless_its_package_does_more(tmp_path, monkeypatch):
    files = {
        "teas/__init__.py": "from .green import Sencha as Sencha\nfrom .black import Chai as Chai",
        "teas/green.py": "Sencha = 80",
        "teas/black/__init__.py": "from .indian import Chai as Chai\nSTRONG = True",
        "teas/black/indian.py": "Chai = 100",
    }
    write_files(tmp_path, files)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    import_lazily("teas")

    teas = import_module("teas")

    assert (teas.Sencha, "teas.black" in sys.modules) == (80, False)
    assert (teas.black.STRONG, "teas.black.indian" in sys.modules) == (True, True)
    with pytest.raises(AttributeError, match="Coffee"):
        _ = teas.Coffee
