"""JSON logs on standard error, for our own lines and for those of libraries."""

import logging
import sys
from typing import TextIO

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from skillgrid.kit.redaction import Redactor
from skillgrid.kit.text import map_strings

# One for the process, as its logging is. Whatever reads a key teaches it to this.
log_redactor = Redactor()


def _redact(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    fixed = {"level", "logger", "timestamp"}
    # Our own event names hold no secret, and a key that is a plain word must not mangle them.
    if event.get("_from_structlog"):
        fixed.add("event")
    return {k: v if k in fixed else map_strings(v, log_redactor) for k, v in event.items()}


def configure_logs(level: str, stream: TextIO | None = None) -> None:
    context: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *context,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler(stream or sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=context,
            processors=[
                structlog.processors.format_exc_info,
                _redact,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.JSONRenderer(),
            ],
        )
    )
    # Libraries stay at warning: at debug, some of them log whole requests.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("skillgrid").setLevel(level.upper())
