from collections.abc import Mapping
from typing import Any

from rest_framework import serializers


def refuse_unknown_fields(serializer: serializers.Serializer[Any], data: Any) -> None:
    """A misspelt field is an error, since ignoring it would launch the wrong study."""
    if isinstance(data, Mapping) and (unknown := sorted(set(data) - set(serializer.fields))):
        known = ", ".join(name for name, field in serializer.fields.items() if not field.read_only)
        raise serializers.ValidationError({ascii(unknown[0])[1:-1]: [f"Unknown field. Use: {known}."]})


def validate(serializer: serializers.BaseSerializer[Any]) -> Any:
    """Return the clean data."""
    if isinstance(serializer, serializers.Serializer):
        refuse_unknown_fields(serializer, serializer.initial_data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
