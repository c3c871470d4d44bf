"""The fields of a Protocol Buffers message, by their numbers."""

Fields = dict[int, list[int | bytes]]

MOST_FIELDS = 10_000
_FIXED_SIZES = {1: 8, 5: 4}


def read_fields(data: bytes) -> Fields:
    """Returns the fields of a protobuf message, or none if the bytes are not one."""
    fields: Fields = {}
    at = 0
    try:
        for _ in range(MOST_FIELDS):
            if at >= len(data):
                break
            tag, at = _varint(data, at)
            value: int | bytes
            if tag & 7 == 0:
                value, at = _varint(data, at)
            else:
                size, at = _varint(data, at) if tag & 7 == 2 else (_FIXED_SIZES[tag & 7], at)
                value, at = data[at : at + size], at + size
            fields.setdefault(tag >> 3, []).append(value)
    except LookupError:
        return {}
    return fields if at == len(data) else {}


def bytes_at(fields: Fields, number: int) -> bytes:
    return value if isinstance(value := fields.get(number, [b""])[-1], bytes) else b""


def integer_at(fields: Fields, number: int) -> int:
    value = fields.get(number, [0])[-1]
    return (value + 2**63) % 2**64 - 2**63 if isinstance(value, int) else 0


def map_at(fields: Fields, number: int) -> dict[bytes, bytes]:
    """Reads a protobuf map. A value that is a number is left empty."""
    entries = (read_fields(each) for each in fields.get(number, ()) if isinstance(each, bytes))
    return {bytes_at(entry, 1): bytes_at(entry, 2) for entry in entries}


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for at, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * at
        if byte < 0x80:
            return value, start + at + 1
    raise LookupError("a number has no end")
