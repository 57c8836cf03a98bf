"""Writes the same few Gaussian splats in each format, with values that all of them can hold."""

import base64
import gzip
import io
import json
import struct
import zipfile

import numpy as np
from PIL import Image

CONSTANT_HARMONIC = 0.28209479


class Splats:
    """Of degree 1. The largest part of each rotation is its x, and its w is positive."""

    def __init__(self, count):
        random = np.random.default_rng(1)
        self.count = count
        self.positions = random.uniform(-1, 1, (count, 3))
        self.log_scales = random.integers(-48, -20, (count, 3)) / 16
        turns = random.uniform([0.3, 1, -0.6, -0.6], [0.6, 1, 0.6, 0.6], (count, 4))
        self.rotations = turns / np.linalg.norm(turns, axis=1, keepdims=True)
        self.opacities = random.integers(100, 250, (count, 1)) / 255
        self.base = random.integers(-48, 48, (count, 3)) / 32
        self.rest = (random.integers(-12, 12, (count, 3, 3)) + 0.5) / 32
        self.colors = 0.5 + CONSTANT_HARMONIC * self.base


def rounded(values, dtype="u1"):
    return np.rint(values).astype(dtype)


def ply(*elements, comment="made for a test", text=False):
    """Each element is a name, its properties' names, and its rows."""
    kinds = {"f4": "float", "u4": "uint", "u1": "uchar"}
    lines = [
        "ply",
        f"format {'ascii' if text else 'binary_little_endian'} 1.0",
        f"comment {comment}",
    ]
    for name, names, rows in elements:
        lines.append(f"element {name} {len(rows)}")
        lines += [f"property {kinds[rows.dtype.str[1:]]} {each}" for each in names.split()]
    header = "\n".join([*lines, "end_header\n"]).encode()
    if text:
        body = (" ".join(map(str, row)) + "\r\n" for _, _, rows in elements for row in rows)
        return header + "".join(body).encode()
    return header + b"".join(rows.tobytes() for _, _, rows in elements)


REST = " ".join(f"f_rest_{i}" for i in range(9))


def trained_ply(s, **options):
    names = f"x y z f_dc_0 f_dc_1 f_dc_2 {REST} opacity scale_0 scale_1 scale_2"
    logits = np.log(s.opacities / (1 - s.opacities))
    rest = s.rest.swapaxes(1, 2).reshape(-1, 9)
    rows = np.hstack([s.positions, s.base, rest, logits, s.log_scales, 3 * s.rotations])
    return ply(("vertex", names + " rot_0 rot_1 rot_2 rot_3", rows.astype("<f4")), **options)


def words(shares, *widths):
    """Packs numbers from 0 to 1, the first highest."""
    shifts = [sum(widths[i + 1 :]) for i in range(len(widths))]
    return (rounded(shares * (2 ** np.array(widths) - 1), int) << shifts).sum(1)


def smallest_three(s):
    return s.rotations[:, [0, 2, 3]] / np.sqrt(2) + 0.5


def compressed_ply(s, **options):
    ends = [f"{end}_{stem}{k}" for stem in ("", "scale_") for end in ("min", "max") for k in "xyz"]
    chunks = np.tile(np.repeat([-1, 1, -4, 0], 3), ((s.count + 255) // 256, 1)).astype("<f4")
    packed = [
        words((s.positions + 1) / 2, 11, 10, 11),
        words(smallest_three(s), 10, 10, 10) | 1 << 30,
        words(s.log_scales / 4 + 1, 11, 10, 11),
        words(np.hstack([s.colors, s.opacities]), 8, 8, 8, 8),
    ]
    names = "packed_position packed_rotation packed_scale packed_color"
    return ply(
        ("chunk", " ".join(ends), chunks),
        ("vertex", names, np.stack(packed, 1).astype("<u4")),
        ("sh", REST, rounded(s.rest.swapaxes(1, 2).reshape(-1, 9) * 32 + 127.5)),
        **options,
    )


def dot_splat(s):
    floats = np.hstack([s.positions, np.exp(s.log_scales)]).astype("<f4").view("u1")
    levels = np.hstack([s.colors * 255, s.opacities * 255, s.rotations * 128 + 128])
    return np.hstack([floats, rounded(levels)]).tobytes()


def spz(s, version):
    fixed = rounded(s.positions * 4096, "<i4").view("u1").reshape(-1, 4)[:, :3]
    yzw = s.rotations[:, [2, 3, 0]]
    fields = rounded(abs(yzw) * np.sqrt(2) * 511, int) | (yzw < 0) << 9
    turns = (fields << [20, 10, 0]).sum(1).astype("<u4")
    arrays = [
        fixed,
        rounded(s.opacities * 255),
        rounded((s.base * 0.15 + 0.5) * 255),
        rounded((s.log_scales + 10) * 16),
        turns if version > 2 else rounded((s.rotations[:, 1:] + 1) * 127.5),
        rounded(s.rest * 128 + 128),
    ]
    streams = [array.tobytes() for array in arrays]
    header = struct.pack("<4sIIBBBB", b"NGSP", version, s.count, 1, 12, 0, 6 * (version > 3))
    if version < 4:
        return gzip.compress(header + b"".join(streams), mtime=0)
    # Each is a Zstandard frame with one block, which is stored as it is.
    frames = [
        struct.pack("<IBI", 0xFD2FB528, 0xA0, len(stream))
        + (len(stream) << 3 | 1).to_bytes(3, "little")
        + stream
        for stream in streams
    ]
    sizes = [struct.pack("<QQ", len(a), len(b)) for a, b in zip(frames, streams)]
    return header + struct.pack("<I12x", 32) + b"".join(sizes + frames)


def sog_files(s):
    steps = rounded((np.sign(s.positions) * np.log1p(abs(s.positions)) + 1) / 2 * 65535, int)
    labels = np.arange(s.count)[::-1, None]
    pixels = {
        "low": steps & 255,
        "high": steps >> 8,
        "quats": np.hstack([smallest_three(s) * 255, np.full((s.count, 1), 253)]),
        "scales": s.log_scales * 16 + 48,
        "colors": np.hstack([s.base * 32 + 48, s.opacities * 255]),
        "palette": s.rest[::-1].reshape(-1, 3) * 32 + 11.5,
        "labels": labels >> [0, 8, 16] & 255,
    }

    def group(*names, first=0, count=0, unit=1):
        codebook = [(first + i) / unit for i in range(count)]
        return {"files": [f"{name}.png" for name in names], "codebook": codebook}

    meta = {
        "version": 2,
        "count": s.count,
        "means": group("low", "high") | {"mins": [-1] * 3, "maxs": [1] * 3},
        "quats": group("quats"),
        "scales": group("scales", first=-48, count=28, unit=16),
        "sh0": group("colors", first=-48, count=96, unit=32),
        "shN": group("palette", "labels", first=-11.5, count=24, unit=32) | {"bands": 1},
    }
    files = {"meta.json": json.dumps(meta).encode()}
    for name, values in pixels.items():
        Image.fromarray(rounded(values)[None]).save(picture := io.BytesIO(), "png")
        files[f"{name}.png"] = picture.getvalue()
    return files


def sog(s):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in sog_files(s).items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def gltf(s, nodes=({},), indices=None, **properties):
    columns = {
        "ROTATION": np.roll(s.rotations, -1, 1),
        "SCALE": np.exp(s.log_scales),
        "OPACITY": s.opacities,
        "SH_DEGREE_0_COEF_0": s.base,
    } | {f"SH_DEGREE_1_COEF_{i}": s.rest[:, i] for i in range(3)}
    extension = "KHR_gaussian_splatting"
    columns = {"POSITION": s.positions} | {f"{extension}:{k}": v for k, v in columns.items()}
    data, accessors = b"", []
    for values in columns.values():
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[values.shape[1]]
        place = {"bufferView": 0, "byteOffset": len(data)}
        accessors.append(place | {"componentType": 5126, "count": s.count, "type": kind})
        data += values.astype("<f4").tobytes()
    attributes = {name: i for i, name in enumerate(columns)}
    primitive = {"mode": 0, "attributes": attributes, "extensions": {extension: properties}}
    if indices:
        primitive["indices"] = len(accessors)
        place = {"bufferView": 0, "byteOffset": len(data)}
        accessors.append(place | {"componentType": 5125, "count": len(indices), "type": "SCALAR"})
        data += np.array(indices, "<u4").tobytes()
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    document = {
        "asset": {"version": "2.0"},
        "extensionsUsed": [extension],
        "buffers": [{"byteLength": len(data), "uri": uri}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "accessors": accessors,
        "meshes": [{"primitives": [primitive]}],
        "nodes": [node | {"mesh": 0} for node in nodes],
        "scenes": [{"nodes": list(range(len(nodes)))}],
    }
    return json.dumps(document).encode()
