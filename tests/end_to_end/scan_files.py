"""Writes E57 from its specification, and has LASzip compress a LAS file."""

import ctypes
import os
import struct

import numpy as np


def crc32c(data):
    total = 0xFFFFFFFF
    for byte in data:
        total ^= byte
        for _ in range(8):
            total = total >> 1 ^ 0x82F63B78 * (total & 1)
    return total ^ 0xFFFFFFFF


def e57_field(name, values):
    """Returns the field's element and its stream. Integers take as few bits as they can, and those
    of a coordinate are thousandths."""
    if values.dtype.kind == "f":
        precision = "single" if values.itemsize == 4 else "double"
        return f'<{name} type="Float" precision="{precision}"/>', values.tobytes()
    low, high = int(values.min()), int(values.max())
    width = (high - low).bit_length()
    bits = (values[:, None] - low) >> np.arange(width) & 1
    kind = 'ScaledInteger" scale="0.001' if name[-1] in "XYZ" else "Integer"
    element = f'<{name} type="{kind}" minimum="{low}" maximum="{high}"/>'
    return element, np.packbits(bits.astype(bool), bitorder="little").tobytes()


def e57(*scans, packet_bytes=7):
    """Each scan is more of its XML, and a dictionary of its fields' values. A packet takes
    `packet_bytes` of every stream, so that values straddle packets and the streams are uneven."""

    def physical(offset):
        return offset + offset // 1020 * 4

    content, document = bytes(48), ""
    for more, fields in scans:
        elements, streams = zip(*(e57_field(name, np.asarray(v)) for name, v in fields.items()))
        packets = struct.pack("<BBH", 2, 0, 3)  # An empty packet.
        for at in range(0, max(map(len, streams)), packet_bytes):
            pieces = [stream[at : at + packet_bytes] for stream in streams]
            body = struct.pack(f"<{1 + len(pieces)}H", len(pieces), *map(len, pieces))
            body += b"".join(pieces)
            body += bytes(-len(body) % 4)
            packets += struct.pack("<BBH", 1, 0, len(body) + 3) + body
        start, count = len(content), len(next(iter(fields.values())))
        content += struct.pack("<4Q", 1, 32 + len(packets), physical(start + 32), 0) + packets
        document += (
            f'<vectorChild>{more}<points fileOffset="{physical(start)}" recordCount="{count}">'
            f'<prototype>{"".join(elements)}</prototype></points></vectorChild>'
        )
    document = f"<e57Root><data3D>{document}</data3D></e57Root>".encode()
    size = (len(content) + len(document) + 1019) // 1020 * 1024
    places = size, physical(len(content)), len(document), 1024
    content = struct.pack("<8s2I4Q", b"ASTM-E57", 1, 0, *places) + content[48:] + document
    pages = [content[at : at + 1020].ljust(1020, b"\0") for at in range(0, len(content), 1020)]
    return b"".join(page + struct.pack(">I", crc32c(page)) for page in pages)


def compress(las, laz, chunk_size):
    """Takes the paths of the two files."""
    library = ctypes.CDLL(os.environ["TUMBLE_LASZIP"])

    def call(name, *arguments):
        assert getattr(library, "laszip_" + name)(*arguments) == 0, name

    reader, writer, header, point = (ctypes.c_void_p() for _ in range(4))
    count = ctypes.c_int64()
    call("create", ctypes.byref(reader))
    call("create", ctypes.byref(writer))
    call("open_reader", reader, bytes(las), ctypes.byref(count))
    call("get_header_pointer", reader, ctypes.byref(header))
    call("get_point_pointer", reader, ctypes.byref(point))
    call("set_header", writer, header)
    call("request_native_extension", writer, 1)
    call("set_chunk_size", writer, chunk_size)
    call("open_writer", writer, bytes(laz), 1)
    start = las.read_bytes()[:255]
    for _ in range(struct.unpack_from("<I", start, 247 if start[25] == 4 else 107)[0]):
        call("read_point", reader)
        call("set_point", writer, point)
        call("write_point", writer)
    call("close_writer", writer)
