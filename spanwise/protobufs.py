"""Protobuf classes made at run time. Generated ones would tie us to one release of the library."""

from __future__ import annotations

from typing import Any, Sequence

from google.protobuf import descriptor_pb2, message_factory


def message_class(package: str, **messages: Sequence[str]) -> Any:
    """The class of the first message. Each lists the fields to read, as a .proto file would."""
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name=f"{package}.proto", package=package)
    for message, fields in messages.items():
        described = file.message_type.add(name=message)
        for label, kind, name, _, number in map(str.split, fields):
            field = described.field.add(name=name, number=int(number))
            field.label = kinds.Label.Value(f"LABEL_{label.upper()}")
            if kind in messages:
                field.type, field.type_name = kinds.TYPE_MESSAGE, f".{package}.{kind}"
            else:
                field.type = kinds.Type.Value(f"TYPE_{kind.upper()}")
    return message_factory.GetMessages([file])[f"{package}.{next(iter(messages))}"]
