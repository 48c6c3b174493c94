"""Thrift's compact protocol, without a schema: whatever is not asked for stays as its bytes."""

from typing import Any

I32, I64, BINARY, LIST, STRUCT = 5, 6, 8, 9, 12
_INTEGERS = (4, I32, I64)
# A byte, a double and a UUID. In a list, a boolean takes a byte too.
_SIZES = {1: 1, 2: 1, 3: 1, 7: 8, 13: 16}

# By field number: its type and its value. A boolean's value is in its type.
type Struct = dict[int, tuple[int, Any]]
# The fields to open, each a struct or a list of structs, with what to open inside it in turn.
# None splits a list and leaves its items closed.
type Plan = dict[int, Plan | None]


def decode(data: bytes, plan: Plan) -> Struct:
    """It raises ValueError for anything but one struct."""
    try:
        return _struct(data, 0, plan)[0]
    except IndexError, KeyError, RecursionError:
        raise ValueError("it is not a Thrift struct") from None


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while (byte := data[at]) > 127:
        value, shift, at = value | (byte & 127) << shift, shift + 7, at + 1
        if shift > 63:
            raise IndexError
    return value | byte << shift, at + 1


def _list_head(data: bytes, at: int) -> tuple[int, int, int]:
    kind, count = data[at] & 15, data[at] >> 4
    count, at = _varint(data, at + 1) if count == 15 else (count, at + 1)
    if count > len(data):
        raise IndexError
    return kind, count, at


def _struct(data: bytes, at: int, plan: Plan) -> tuple[Struct, int]:
    fields: Struct = {}
    number = 0
    value: Any
    while head := data[at]:
        kind, number, at = head & 15, number + (head >> 4), at + 1
        if head < 16:
            zigzag, at = _varint(data, at)
            number = (zigzag >> 1) ^ -(zigzag & 1)
        if kind in _INTEGERS:
            zigzag, at = _varint(data, at)
            value = (zigzag >> 1) ^ -(zigzag & 1)
        elif kind == BINARY:
            size, at = _varint(data, at)
            value, at = data[at : at + size], at + size
        elif kind == STRUCT and number in plan:
            value, at = _struct(data, at, plan[number] or {})
        elif kind == LIST and number in plan:
            value, at = _structs(data, at, plan[number])
        else:
            start, at = at, _skip(data, at, kind) if kind > 2 else at
            value = data[start:at]
        fields[number] = kind, value
    return fields, at + 1


def _structs(data: bytes, at: int, plan: Plan | None) -> tuple[list[Any], int]:
    kind, count, at = _list_head(data, at)
    if count and kind != STRUCT:
        raise KeyError
    items: list[Any] = []
    item: Any
    for _ in range(count):
        if plan is None:
            start, at = at, _skip(data, at, STRUCT)
            item = data[start:at]
        else:
            item, at = _struct(data, at, plan)
        items.append(item)
    return items, at


def _skip(data: bytes, at: int, kind: int) -> int:
    """Where a value ends."""
    if kind == STRUCT:
        while head := data[at]:
            at = at + 1 if head > 15 else _varint(data, at + 1)[1]
            if 3 < (inner := head & 15) < 7:  # Most fields are integers, which merit no call.
                while data[at] > 127:
                    at += 1
                at += 1
            elif inner > 2:
                at = _skip(data, at, inner)
        return at + 1
    if kind == BINARY:
        size, at = _varint(data, at)
        return at + size
    if kind in _INTEGERS:
        return _varint(data, at)[1]
    if kind in (LIST, 10):  # Or a set.
        inner, count, at = _list_head(data, at)
        for _ in range(count):
            at = _skip(data, at, inner)
        return at
    if kind == 11:  # A map.
        count, at = _varint(data, at)
        kinds, at = divmod(data[at], 16), at + bool(count)
        for inner in kinds * min(count, len(data)):
            at = _skip(data, at, inner)
        return at
    return at + _SIZES[kind]


def encode(fields: Struct, last: int = 0) -> bytes:
    """With `last`, the rest of a struct that is written up to that field."""
    out = bytearray()
    for number in sorted(fields):
        kind, value = fields[number]
        if 0 < number - last < 16:
            out.append((number - last) << 4 | kind)
        else:
            out.append(kind)
            _put(out, (number << 1) ^ (number >> 63))
        last = number
        if kind in _INTEGERS:
            _put(out, (value << 1) ^ (value >> 63))
        elif isinstance(value, bytes):
            if kind == BINARY:
                _put(out, len(value))
            out += value
        elif kind == STRUCT:
            out += encode(value)
        else:
            out.append(min(len(value), 15) << 4 | STRUCT)
            if len(value) >= 15:
                _put(out, len(value))
            out += b"".join(item if isinstance(item, bytes) else encode(item) for item in value)
    out.append(0)
    return bytes(out)


def _put(out: bytearray, value: int) -> None:
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    out.append(value)
