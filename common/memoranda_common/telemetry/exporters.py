"""Turning OpenTelemetry on from the standard `OTEL_*` variables. Without them it is not loaded, and costs nothing."""

import os
from functools import cache
from typing import Literal

Signal = Literal["TRACES", "METRICS"]


@cache
def chosen(signal: Signal) -> str:
    """The signal's exporters, or an empty string if it is off. Naming an OTLP endpoint is enough to turn it on."""
    variables = os.environ
    if variables.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return ""
    endpoint = variables.get("OTEL_EXPORTER_OTLP_ENDPOINT") or variables.get(f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")
    names = variables.get(f"OTEL_{signal}_EXPORTER") or ("otlp" if endpoint else "none")
    return "" if names.strip().lower() == "none" else names


def start(service: str) -> None:
    if not (chosen("TRACES") or chosen("METRICS")):
        return
    from opentelemetry.distro import OpenTelemetryConfigurator

    os.environ.update(
        OTEL_TRACES_EXPORTER=chosen("TRACES") or "none", OTEL_METRICS_EXPORTER=chosen("METRICS") or "none"
    )
    os.environ.setdefault("OTEL_SERVICE_NAME", f"memoranda-{service}")
    OpenTelemetryConfigurator().configure()  # type: ignore[no-untyped-call]
