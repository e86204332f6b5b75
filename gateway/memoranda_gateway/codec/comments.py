"""The comments in the protos, which Python's own descriptors drop."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet

# A source location is a path of field numbers in descriptor.proto. These are the ones that lead to named things.
_CHILDREN = {
    "FileDescriptorProto": ("message_type", "enum_type", "service"),
    "DescriptorProto": ("field", "nested_type", "enum_type"),
    "EnumDescriptorProto": ("value",),
    "ServiceDescriptorProto": ("method",),
}


def comment_on(full_name: str) -> str:
    return _comments().get(full_name, "")


@cache
def _comments() -> Mapping[str, str]:
    comments: dict[str, str] = {}
    for file in FileDescriptorSet.FromString((files("memoranda.v1") / "descriptors.binpb").read_bytes()).file:
        by_path = {tuple(location.path): location.leading_comments for location in file.source_code_info.location}
        comments |= {name: " ".join(by_path.get(path, "").split()) for name, path in _walk(file, file.package, ())}
    return comments


def _walk(node: Any, name: str, path: tuple[int, ...]) -> Iterator[tuple[str, tuple[int, ...]]]:
    yield name, path
    for kind in _CHILDREN.get(node.DESCRIPTOR.name, ()):
        number = node.DESCRIPTOR.fields_by_name[kind].number
        for index, child in enumerate(getattr(node, kind)):
            yield from _walk(child, f"{name}.{child.name}", (*path, number, index))
