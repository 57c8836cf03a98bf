"""Writes the kinds of image file that Pillow cannot, from arrays of rows, columns and channels."""

import struct

import numpy as np


def dds(width, height, levels, letters=None, dxgi=None, masks=None, bits=32):
    """`levels` are each mip level's bytes."""
    flags = 4 if masks is None else 0x40 | (masks[3] != 0)
    letters = b"DX10" if dxgi else letters or bytes(4)
    header = struct.pack("<4s7I44x", b"DDS ", 124, 0x21007, height, width, 0, 0, len(levels))
    header += struct.pack("<2I4s5I", 32, flags, letters, bits, *(masks or [0] * 4))
    header += struct.pack("<I16x", 0x1000) + (struct.pack("<5I", dxgi, 3, 0, 1, 0) if dxgi else b"")
    return header + b"".join(levels)


def ktx2(width, height, levels, vulkan=0, model=1, channels=(0,), scheme=0, shared=b"", keys=b""):
    samples = b"".join(struct.pack("<3xB12x", channel) for channel in channels)
    descriptor = struct.pack("<IIHHB15x", 28 + len(samples), 0, 2, 24 + len(samples), model)
    sections, index, at = [descriptor + samples, keys, shared, *levels], b"", 80 + 24 * len(levels)
    for number, section in enumerate(sections):
        index += struct.pack("<II" if number < 2 else "<QQ", at, len(section))
        index += bytes(8 if number > 2 else 0)
        at += len(section)
    header = struct.pack("<9I", vulkan, 1, width, height, 0, 0, 1, len(levels), scheme)
    return b"\xabKTX 20\xbb\r\n\x1a\n" + header + index + b"".join(sections)


def zstd(content):
    """One frame with one block, which is stored as it is."""
    block_header = (len(content) << 3 | 1).to_bytes(3, "little")
    return struct.pack("<IBI", 0xFD2FB528, 0xA0, len(content)) + block_header + content


class Bits:
    """Bits from the lowest on, and Huffman codes whose symbols all have one length."""

    def __init__(self):
        self.value = self.count = 0

    def put(self, value, count):
        self.value |= int(value) << self.count
        self.count += count

    def symbol(self, value, length):
        self.put(int(f"{value:0{length}b}"[::-1], 2), length)

    def code(self, length):
        """Has 2 ** length symbols. Its small code gives 0 to that length, and 1 to a long run."""
        self.put(2**length, 14)
        self.put(21, 5)
        for symbol in 17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15, 16:
            self.put(symbol in (length, 20), 3)
        self.put(0, 1)
        left = 2**length - 1
        while left >= 7:
            self.put(1 | (min(left, 134) - 7) << 1, 8)
            left -= min(left, 134)
        self.put(0, left)

    def bytes(self):
        return self.value.to_bytes((self.count + 7) // 8, "little")


ETC_OFFSETS = (2, 8), (5, 17), (9, 29), (13, 42), (18, 60), (24, 80), (33, 106), (47, 183)
ETC_BOOK, ETC_HISTORY = 32, 8


def etc1s_slice(blocks, random):
    """A random slice that uses every prediction, the history and runs; and each block's indices."""
    bits, indices = Bits(), np.zeros((blocks, blocks, 2), int)
    groups = np.zeros((blocks // 2, blocks // 2), int)
    history, cursor, run, endpoint = [0] * ETC_HISTORY, ETC_HISTORY // 2, 0, 0
    for y, x in np.ndindex(blocks, blocks):
        if x % 2 == 0 and y % 2 == 0:
            # Blocks at the top and left edges take steps. In the last row, one symbol has a run.
            is_repeat = y == blocks - 2 and 0 < x <= 6
            is_edge = x == 0 or y == 0
            groups[y // 2, x // 2] = 255 if is_edge or is_repeat else random.integers(256)
            if not is_repeat:
                bits.symbol(groups[y // 2, x // 2], 9)
            elif x == 2:
                bits.symbol(256, 9)
                bits.put(0, 5)
        prediction = groups[y // 2, x // 2] >> (y % 2 * 4 + x % 2 * 2) & 3
        if prediction == 3:
            step = random.integers(ETC_BOOK)
            bits.symbol(step, 5)
            endpoint = (endpoint + step) % ETC_BOOK
        elif prediction:
            endpoint = indices[y - 1, x + 1 - prediction, 0]
        symbol = ETC_BOOK if run else random.integers(ETC_BOOK + ETC_HISTORY + 1)
        if not run:
            bits.symbol(symbol, 11)
        if symbol == ETC_BOOK + ETC_HISTORY:
            bits.symbol(1, 6)
            symbol, run = ETC_BOOK, 4
        run = max(run - 1, 0)
        if symbol < ETC_BOOK:
            selector = history[cursor] = symbol
            cursor = cursor + 1 if cursor + 1 < ETC_HISTORY else ETC_HISTORY // 2
        else:
            place = symbol - ETC_BOOK
            selector = history[place]
            history[place], history[place // 2] = history[place // 2], selector
        indices[y, x] = endpoint, selector
    return bits.bytes(), indices


def etc1s(side, random):
    """A KTX2 file of random blocks with alpha, and its pixels. `side` is 32 or more."""
    endpoints, selectors, tables = Bits(), Bits(), Bits()
    for length in 5, 5, 5, 3:
        endpoints.code(length)
    endpoints.put(0, 1)
    selectors.put(0, 3)
    selectors.code(8)
    steps = random.integers(0, [8, 32, 32, 32], (ETC_BOOK, 4))
    changes = random.integers(0, 256, (ETC_BOOK, 4))
    for entry, k in np.ndindex(ETC_BOOK, 4):
        endpoints.symbol(steps[entry, k], 5 if k else 3)
        (selectors.symbol if entry else selectors.put)(changes[entry, k], 8)
    for length in 9, 5, 11, 6:
        tables.code(length)
    tables.put(ETC_HISTORY, 13)

    colors = (16 + steps[:, 1:].cumsum(0)) % 32
    offsets = np.array(ETC_OFFSETS)[steps[:, 0].cumsum() % 8][:, [1, 0, 0, 1]] * [-1, -1, 1, 1]
    shades = np.clip((colors << 3 | colors >> 2)[:, None] + offsets[..., None], 0, 255)
    picks = np.bitwise_xor.accumulate(changes)[..., None] >> np.arange(0, 8, 2) & 3
    slices, planes = [], []
    for _ in "color", "alpha":
        content, indices = etc1s_slice(side // 4, random)
        texels = shades[indices[..., 0, None, None], picks[indices[..., 1]]]
        slices.append(content)
        planes.append(texels.transpose(0, 2, 1, 3, 4).reshape(side, side, 3))
    books = [bits.bytes() for bits in (endpoints, selectors, tables)]
    shared = struct.pack("<2H4I", ETC_BOOK, ETC_BOOK, *map(len, books), 0)
    shared += struct.pack("<5I", 0, 0, len(slices[0]), *map(len, slices)) + b"".join(books)
    file = ktx2(side, side, [b"".join(slices)], 0, 163, (0, 15), 1, shared)
    return file, np.dstack([planes[0], planes[1][..., 1]])


def psd(pixels, mode=3, is_packed=False, is_matted=False):
    """The samples are bytes or big-endian 16-bit numbers."""
    height, width, channel_count = pixels.shape
    rows = [row.tobytes() for plane in pixels.transpose(2, 0, 1) for row in plane]
    if is_packed:
        # The first half of each row is one run where it can be.
        halves = [(row[: len(row) // 2], row[len(row) // 2:]) for row in rows]
        rows = [
            (bytes([257 - len(a), a[0]]) if len(set(a)) == 1 else bytes([len(a) - 1]) + a)
            + bytes([len(b) - 1]) + b
            for a, b in halves
        ]
        rows.insert(0, struct.pack(f">{len(rows)}H", *map(len, rows)))
    header = struct.pack(">H6xHIIHH", 1, channel_count, height, width, 8 * pixels.itemsize, mode)
    layers = struct.pack(">IIh", 6, 2, -1) if is_matted else bytes(4)
    return b"8BPS" + header + bytes(8) + layers + struct.pack(">H", is_packed) + b"".join(rows)


def float_tiff(pixels, is_planar=False, tile=None):
    """Little-endian, in one strip or in square tiles."""
    height, width, channel_count = pixels.shape
    planes = np.split(pixels, channel_count, 2) if is_planar else [pixels]
    blocks = [plane.tobytes() for plane in planes]
    if tile:
        padded = [np.pad(plane, ((0, tile), (0, tile), (0, 0))) for plane in planes]
        corners = [(y, x) for y in range(0, height, tile) for x in range(0, width, tile)]
        blocks = [plane[y:y + tile, x:x + tile].tobytes() for plane in padded for y, x in corners]
    sizes = [len(block) for block in blocks]
    starts = [8 + sum(sizes[:i]) for i in range(len(sizes))]
    tags = {256: [width], 257: [height], 258: [8 * pixels.itemsize], 259: [1], 339: [3]}
    tags |= {262: [2 if channel_count > 2 else 1], 277: [channel_count], 284: [1 + is_planar]}
    tags |= {322: [tile], 323: [tile], 324: starts, 325: sizes} if tile else {}
    tags |= {} if tile else {273: starts, 279: sizes}
    body, entries = b"".join(blocks), b""
    for tag, values in sorted(tags.items()):
        value = values[0] if len(values) == 1 else 8 + len(body)
        entries += struct.pack("<HHII", tag, 4, len(values), value)
        body += struct.pack(f"<{len(values)}I", *values)
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory


def exr(channels):
    """Uncompressed rows of halves, from each channel's name and plane."""
    names = sorted(channels)
    height, width = channels[names[0]].shape
    window = struct.pack("<4i", 0, 0, width - 1, height - 1)
    listed = b"".join(name.encode() + struct.pack("<xi4xii", 1, 1, 1) for name in names) + b"\0"
    attributes = {
        "channels\0chlist": listed,
        "compression\0compression": b"\0",
        "dataWindow\0box2i": window,
        "displayWindow\0box2i": window,
        "lineOrder\0lineOrder": b"\0",
        "pixelAspectRatio\0float": struct.pack("<f", 1),
        "screenWindowCenter\0v2f": bytes(8),
        "screenWindowWidth\0float": struct.pack("<f", 1),
    }
    header = b"v/1\x01\x02\0\0\0"
    for name, value in attributes.items():
        header += name.encode() + struct.pack("<xi", len(value)) + value
    size = 2 * width * len(names)
    starts = len(header) + 1 + 8 * height + (8 + size) * np.arange(height)
    rows = np.stack([channels[name] for name in names], 1).astype("<f2")
    chunks = [struct.pack("<ii", y, size) + row.tobytes() for y, row in enumerate(rows)]
    return header + b"\0" + starts.astype("<u8").tobytes() + b"".join(chunks)


def packed_bmp(indices, palette, bits):
    """Each row's left half must be one index, and is a run. Its right half is literal."""
    height, width = indices.shape
    half, data = width // 2, b""
    for row in indices[::-1].astype(np.uint8):
        rest = row[half:] if bits == 8 else row[half::2] << 4 | row[half + 1::2]
        data += bytes([half, row[0] * (17 if bits == 4 else 1), 0, half]) + rest.tobytes()
        data += bytes(len(rest) % 2 + 2)
    colors = b"".join(bytes([*color[::-1], 0]) for color in palette)
    info = struct.pack("<IiiHHI20x", 40, width, height, 1, bits, 1 if bits == 8 else 2)
    return b"BM" + struct.pack("<8xI", 54 + len(colors)) + info + colors + data + b"\0\1"
