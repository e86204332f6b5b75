"""What the protos say about fields and methods."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, cast

from google.protobuf.descriptor import FieldDescriptor, MethodDescriptor, ServiceDescriptor

import memoranda.v1
from memoranda.v1 import options_pb2

MAX_REQUEST_BYTES = 4 * 1024 * 1024


@cache
def all_services() -> tuple[ServiceDescriptor, ...]:
    names = [module.name for module in iter_modules(memoranda.v1.__path__) if module.name.endswith("_pb2")]
    files = [import_module(f"memoranda.v1.{name}").DESCRIPTOR for name in names]
    return tuple(service for file in files for service in file.services_by_name.values())


@cache
def rules_of(field: FieldDescriptor) -> options_pb2.FieldRules:
    return cast(options_pb2.FieldRules, cast(Any, field.GetOptions()).Extensions[options_pb2.field])


def operation_of(method: MethodDescriptor) -> options_pb2.Operation:
    return cast(options_pb2.Operation, cast(Any, method.GetOptions()).Extensions[options_pb2.operation])


@cache
def rest_name(field: FieldDescriptor) -> str:
    rules = rules_of(field)
    return rules.header or rules.rest_name or str(field.json_name)


def is_map(field: FieldDescriptor) -> bool:
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def is_timestamp(field: FieldDescriptor) -> bool:
    return field.message_type is not None and field.message_type.full_name == "google.protobuf.Timestamp"
