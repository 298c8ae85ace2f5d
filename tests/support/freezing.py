"""Freezing a worker at a moment from which another can take over."""

import signal
import time

from tests.support import postgres
from tests.support.client import eventually

_HALF_SENT = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND state = 'active' AND wait_event = 'ClientRead'
"""
_SETTLING_SECONDS = 0.05


def freeze(worker, database_url):
    """Postgres ends an idle transaction, but keeps the locks of one in mid-statement."""

    def stopped_between_statements():
        worker.popen.send_signal(signal.SIGSTOP)
        time.sleep(_SETTLING_SECONDS)
        if postgres.query(database_url, _HALF_SENT):
            worker.popen.send_signal(signal.SIGCONT)
            return False
        return True

    eventually(stopped_between_statements)
