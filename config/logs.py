"""Structured logs, on standard error so that they never mix with results."""

import logging
import sys
from collections.abc import Callable

import structlog
from structlog.typing import FilteringBoundLogger, Processor


def configure_logging(level: int = logging.INFO, redact: Callable[[str], str] = str) -> None:
    """Send our events, and libraries' warnings, through `redact` to standard error."""
    stamp: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    render = structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"])
    finish: list[Processor] = [render, lambda _logger, _method, line: redact(str(line))]
    structlog.configure(
        processors=[*stamp, *finish],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )
    handler = logging.StreamHandler()
    drop_meta = structlog.stdlib.ProcessorFormatter.remove_processors_meta
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processors=[drop_meta, *stamp, *finish])
    )
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)


def get_logger() -> FilteringBoundLogger:
    """Use this, not structlog's own, whose default is to print to standard output."""
    if not structlog.is_configured():
        configure_logging(logging.WARNING)
    logger: FilteringBoundLogger = structlog.get_logger()
    return logger
