"""Writes point clouds in the binary formats, from their specifications."""

import struct

import numpy as np


def lzf(data):
    """Runs of one byte become copies, and all else is literal."""
    packed, at = b"", 0
    while at < len(data):
        run = 0
        while at and at + run < len(data) and run < 264 and data[at + run] == data[at - 1]:
            run += 1
        if run >= 3:
            packed += bytes([(run - 2) << 5, 0] if run < 9 else [7 << 5, run - 9, 0])
        else:
            run = min(2, len(data) - at)
            packed += bytes([run - 1]) + data[at : at + run]
        at += run
    return packed


def pcd(records, encoding):
    """`records` is a structured array."""
    types = [records.dtype[name] for name in records.dtype.names]
    header = f"""# .PCD v0.7
FIELDS {" ".join(records.dtype.names)}
SIZE {" ".join(str(t.base.itemsize) for t in types)}
TYPE {" ".join(t.base.kind.upper() for t in types)}
COUNT {" ".join(str(t.itemsize // t.base.itemsize) for t in types)}
WIDTH {len(records)}
HEIGHT 1
POINTS {len(records)}
DATA {encoding}
""".encode()
    if encoding == "binary":
        return header + records.tobytes()
    if encoding == "ascii":
        rows = [" ".join(str(v) for field in row for v in np.ravel(field)) for row in records]
        return header + "\n".join(rows).encode()
    columns = b"".join(records[name].tobytes() for name in records.dtype.names)
    return header + struct.pack("<II", len(lzf(columns)), len(columns)) + lzf(columns)


def las(points, colors, intensities, classes, form, shift=(0, 0, 0)):
    """Formats from 6 on are written as version 1.4, with only the long count."""
    size = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67][form] + 2
    color_at = {2: 20, 3: 28, 5: 28, 7: 30, 8: 30, 10: 30}.get(form)
    is_wide = form >= 6
    file = bytearray(b"LASF".ljust(375 if is_wide else 227, b"\0"))
    file[24:26] = 1, 4 if is_wide else 2
    legacy_count = 0 if is_wide else len(points)
    struct.pack_into("<HIIBHI", file, 94, len(file), len(file), 0, form, size, legacy_count)
    struct.pack_into("<6d", file, 131, 0.001, 0.001, 0.001, *shift)
    if is_wide:
        struct.pack_into("<Q", file, 247, len(points))
    for point, color, intensity, label in zip(points, colors, intensities, classes):
        record = bytearray(size)
        struct.pack_into("<3iH", record, 0, *(round(1000 * v) for v in point), intensity)
        record[16 if is_wide else 15] = label if is_wide else label | 0x40
        if color_at:
            struct.pack_into("<3H", record, color_at, *(257 * v for v in color))
        file += record
    return bytes(file)
