"""Write `submit_trace.bin` files."""

import struct

INPUT, OUTPUT, INOUT, OUTPUT_EXISTING, NO_DEP = range(5)
EXTERNAL = 2**64 - 1


def tensor(kind, offsets=(0,), shape=(100,), *, address=4096, owner=EXTERNAL, version=0, manual=False):
    return {
        "kind": kind,
        "offsets": offsets,
        "shape": shape,
        "address": address,
        "owner": owner,
        "version": version,
        "manual": manual,
    }


def record(task, *arguments, explicit=(), manual=False, damaged=False):
    data = bytearray(2240)
    struct.pack_into(f"<QIHH{len(explicit)}Q", data, 0, task, manual, len(arguments), len(explicit), *explicit)
    kinds = [each["kind"] for each in arguments]
    data[144 : 144 + len(kinds)] = struct.pack(f"<{len(kinds)}{'I' if damaged else 'B'}", *kinds)[: len(kinds)]
    for at, each in enumerate(arguments):
        if each["kind"] != OUTPUT:
            shape, offsets = ([*each[name], 0, 0, 0, 0][:5] for name in ("shape", "offsets"))
            head = (
                each["address"],
                400,
                each["owner"],
                0,
                each["version"],
                len(each["shape"]),
                0,
                not any(offsets),
                0,
                each["manual"],
            )
            struct.pack_into("<QQQQiI4B15I", data, 192 + 128 * at, *head, *shape, *[100] * 5, *offsets)
    return bytes(data)
