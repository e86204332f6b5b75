"""An OTLP receiver on loopback, over gRPC."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import grpc
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2, metrics_service_pb2_grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc


class Span(NamedTuple):
    service: str
    name: str
    id: str
    parent: str
    attributes: dict
    failed: bool


def attributes_of(holder):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in holder.attributes}


def service_of(group):
    return attributes_of(group.resource)["service.name"].removeprefix("memoranda-")


class Inbox:
    def __init__(self, reply):
        self.requests, self._reply = [], reply

    def Export(self, request, context):
        self.requests.append(request)
        return self._reply


class Collector:
    def __init__(self):
        self.traces = Inbox(trace_service_pb2.ExportTraceServiceResponse())
        self.metrics = Inbox(metrics_service_pb2.ExportMetricsServiceResponse())

    def spans(self, trace_id):
        return [
            Span(
                service_of(group),
                span.name,
                span.span_id.hex(),
                span.parent_span_id.hex(),
                attributes_of(span),
                span.status.code == span.status.STATUS_CODE_ERROR,
            )
            for request in list(self.traces.requests)
            for group in request.resource_spans
            for scope in group.scope_spans
            for span in scope.spans
            if span.trace_id.hex() == trace_id
        ]

    def points(self, service, name):
        """The metric's points in the service's latest export."""
        groups = (group for request in self.metrics.requests[::-1] for group in request.resource_metrics)
        latest = next((group.scope_metrics for group in groups if service_of(group) == service), [])
        named = [metric for scope in latest for metric in scope.metrics if metric.name == name]
        return [point for metric in named for point in getattr(metric, metric.WhichOneof("data")).data_points]

    def everything(self):
        return b"".join(request.SerializeToString() for request in self.traces.requests + self.metrics.requests)


@contextmanager
def collecting():
    collector, server = Collector(), grpc.server(ThreadPoolExecutor(2))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(collector.traces, server)
    metrics_service_pb2_grpc.add_MetricsServiceServicer_to_server(collector.metrics, server)
    collector.url = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        yield collector
    finally:
        server.stop(None).wait()
