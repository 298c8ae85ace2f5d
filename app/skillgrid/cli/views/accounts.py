"""The account of an eval file, for people. Its warnings say what is wrong, and where."""

from collections.abc import Iterator

from skillgrid.cli.terminal import Unbroken, plain
from skillgrid.local.eval_files import EvalFile


def account_lines(file: EvalFile) -> Iterator[Unbroken]:
    account = file.read.account
    yield Unbroken(plain(f"{file.path} ({account.format}): {account}").plain)
    if account.passed_over:
        yield Unbroken("  " + plain(f"Passed over: {', '.join(account.passed_over)}.").plain)
