"""JSON logs on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime

from opentelemetry import trace


class JsonFormatter(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "logger": record.name,
            "message": record.getMessage(),
        }
        if (context := trace.get_current_span().get_span_context()).is_valid:
            line["traceId"] = trace.format_trace_id(context.trace_id)
            line["spanId"] = trace.format_span_id(context.span_id)
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own message may quote a user's text, so only its type and its stack are logged.
            line["error"] = type(error).__qualname__
            line["stack"] = "".join(traceback.format_tb(error.__traceback__))
        return json.dumps(line)


def configure(service: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(service))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in ("memoranda_common", f"memoranda_{service}"):
        logging.getLogger(name).setLevel(logging.INFO)
