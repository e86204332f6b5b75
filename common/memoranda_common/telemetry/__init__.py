"""Traces and metrics through OpenTelemetry. They never hold content, a query, a key or a subject's id."""
