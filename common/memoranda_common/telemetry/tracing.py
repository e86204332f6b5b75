"""Spans, and carrying a trace from one process to the next as a W3C `traceparent`."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext

from opentelemetry import trace
from opentelemetry.trace import SpanKind
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from memoranda_common.errors import ApiError
from memoranda_common.telemetry import exporters

Attributes = Mapping[str, str | int]
_ON = bool(exporters.chosen("TRACES"))
_NO_SPAN = nullcontext()
_tracer = trace.get_tracer("memoranda")
_propagator = TraceContextTextMapPropagator()


def span(
    name: str, kind: SpanKind, parent: str | None, attributes: Attributes | None = None
) -> AbstractContextManager[None]:
    """Work that arrives from elsewhere: it continues the trace `parent`, or starts one."""
    return _span(name, kind, parent, attributes) if _ON else _NO_SPAN


def step(name: str, attributes: Attributes | None = None) -> AbstractContextManager[None]:
    """A call out of the work that is being traced. Polling in the background leaves no spans."""
    return (
        _span(name, SpanKind.CLIENT, None, attributes) if _ON and trace.get_current_span().is_recording() else _NO_SPAN
    )


def traceparent() -> str | None:
    if not _ON:
        return None
    carrier: dict[str, str] = {}
    _propagator.inject(carrier)
    return carrier.get("traceparent")


def metadata() -> tuple[tuple[str, str], ...]:
    """What an outgoing gRPC call, message or HTTP request adds to its headers."""
    return (("traceparent", parent),) if (parent := traceparent()) else ()


@contextmanager
def _span(name: str, kind: SpanKind, parent: str | None, attributes: Attributes | None) -> Iterator[None]:
    context = _propagator.extract({"traceparent": parent}) if parent else None
    # An exception's message may quote a user's text, so only its code or type is recorded.
    with _tracer.start_as_current_span(
        name, context, kind, attributes, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield
        except Exception as error:
            refusal = error if isinstance(error, ApiError) else None
            current.set_attribute("error.type", refusal.code if refusal else type(error).__qualname__)
            if refusal is None or refusal.http_status >= 500:
                current.set_status(trace.StatusCode.ERROR)
            raise
