"""What is packaged. `.ci/run` goes on to install the package and run its demo."""

import subprocess
import sys
from zipfile import ZipFile

from tests.support.processes import ROOT


def test_the_wheel_carries_the_source_the_migrations_and_the_examples(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = set(wheel.namelist())

    sources = {
        "skillgrid": "app/skillgrid",
        "skillgrid/migrations": "migrations",
        "skillgrid/examples/pdf-text": "examples/pdf-text",
    }
    needed = {
        f"{place}/{file.relative_to(ROOT / folder)}"
        for place, folder in sources.items()
        for file in (ROOT / folder).rglob("*.*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert len(needed) > 300
    assert needed - packed == set()
