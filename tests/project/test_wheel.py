import json
import os
import subprocess
import sys
from zipfile import ZipFile

from tests.support.processes import COMMAND, ROOT


def test_the_wheel_carries_all_that_the_demo_needs(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    outside = {
        "cwd": tmp_path,
        "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        "text": True,
    }

    where = subprocess.check_output(
        [sys.executable, "-c", "import skillgrid as s; print(s)"], **outside
    )
    run = json.loads(subprocess.check_output([*COMMAND, "demo", "--json"], **outside))

    assert str(tmp_path) in where
    source = ROOT / "app"
    tracked = [f for f in source.rglob("*.*") if f.is_file() and "__pycache__" not in f.parts]
    assert [f for f in tracked if not (tmp_path / "site" / f.relative_to(source)).exists()] == []
    assert (run["simulated"], len(run["cells"]), run["diagnosis"]["status"]) == (
        True,
        21,
        "completed",
    )
