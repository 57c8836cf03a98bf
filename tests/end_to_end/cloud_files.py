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


def pcd(records, encoding, viewpoint="0 0 0 1 0 0 0"):
    """`records` is a structured array."""
    types = [records.dtype[name] for name in records.dtype.names]
    header = f"""# .PCD v0.7
FIELDS {" ".join(records.dtype.names)}
SIZE {" ".join(str(t.base.itemsize) for t in types)}
TYPE {" ".join(t.base.kind.upper() for t in types)}
COUNT {" ".join(str(t.itemsize // t.base.itemsize) for t in types)}
WIDTH {len(records)}
HEIGHT 1
VIEWPOINT {viewpoint}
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


def las(points, colors, intensities, classes, form, shift=(0, 0, 0), step=0.001, vlrs=(), evlrs=()):
    """Formats from 6 on are written as version 1.4, with only the long count. `step` is that of x
    and y. Each variable-length record is an id and its bytes. A class of -1 is withheld."""
    size = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67][form] + 2
    color_at = {2: 20, 3: 28, 5: 28, 7: 30, 8: 30, 10: 30}.get(form)
    is_wide = form >= 6
    file = bytearray(b"LASF".ljust(375 if is_wide else 227, b"\0"))
    file[24:26] = 1, 4 if is_wide else 2
    legacy_count = 0 if is_wide else len(points)
    header_size, steps = len(file), (step, step, 0.001)
    for number, data in vlrs:
        file += struct.pack("<H16sHH32s", 0, b"LASF_Projection", number, len(data), b"") + data
    struct.pack_into("<HII", file, 94, header_size, len(file), len(vlrs))
    struct.pack_into("<BHI", file, 104, form, size, legacy_count)
    struct.pack_into("<6d", file, 131, *steps, *shift)
    if is_wide:
        struct.pack_into("<QIQ", file, 235, len(file) + size * len(points), len(evlrs), len(points))
    for point, color, intensity, label in zip(points, colors, intensities, classes):
        record = bytearray(size)
        struct.pack_into("<3iH", record, 0, *(round(v) for v in np.divide(point, steps)), intensity)
        if label < 0:
            record[15] = 0x04 if is_wide else 0x80
        else:
            record[16 if is_wide else 15] = label if is_wide else label | 0x40
        if color_at:
            struct.pack_into("<3H", record, color_at, *(257 * v for v in color))
        file += record
    for number, data in evlrs:
        file += struct.pack("<H16sHQ32s", 0, b"LASF_Projection", number, len(data), b"") + data
    return bytes(file)


def geokeys(keys):
    """A record of GeoTIFF keys, from a dictionary of those with short values."""
    rows = [(1, 1, 0, len(keys))] + [(key, 0, 1, value) for key, value in keys.items()]
    return 34735, np.array(rows, "<u2").tobytes()


def wkt(text):
    return 2112, text.encode() + b"\0"
