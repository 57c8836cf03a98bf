"""Writes small glTF files for the tests."""

import base64
import json
import struct

import numpy as np

from squares import SQUARE, TEXCOORDS, TRIANGLES, texture

COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
TOP_DOWN_TEXCOORDS = [(u, 1 - v) for u, v in TEXCOORDS]


class Gltf(dict):
    """A document, which a test may edit, and its one buffer."""

    def __init__(self):
        super().__init__(asset={"version": "2.0"}, scene=0, scenes=[{"nodes": [0]}])
        self["nodes"] = [{"mesh": 0}]
        self.buffer = b""

    def add(self, collection, item):
        self.setdefault(collection, []).append(item)
        return len(self[collection]) - 1

    def view(self, content, **extra):
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(content)}
        self.buffer += content + bytes(-len(content) % 4)
        self["buffers"] = [{"byteLength": len(self.buffer)}]
        return self.add("bufferViews", view | extra)

    def accessor(self, rows, kind="f4", **extra):
        array = np.array(rows, "<" + kind).reshape(len(rows), -1)
        accessor = {
            "bufferView": self.view(array.tobytes()),
            "componentType": COMPONENTS[kind],
            "count": len(array),
            "type": TYPES[array.shape[1]],
        }
        return self.add("accessors", accessor | extra)

    def texture(self, image, **sampler):
        """Gives a textureInfo object."""
        source = self.add("images", {"bufferView": self.view(image), "mimeType": "image/png"})
        item = {"source": source, "sampler": self.add("samplers", sampler)}
        return {"index": self.add("textures", item)}

    def mesh(self, positions, indices=None, **extra):
        """Adds a mesh of one primitive, and gives the primitive."""
        primitive = {"attributes": {"POSITION": self.accessor(positions)}} | extra
        if indices is not None:
            primitive["indices"] = self.accessor(np.ravel(indices), "u2")
        self.add("meshes", {"primitives": [primitive]})
        return primitive

    @property
    def primitive(self):
        return self["meshes"][0]["primitives"][0]

    @property
    def material(self):
        return self["materials"][0]

    def glb(self):
        text = json.dumps(self).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.buffer), b"BIN") + self.buffer
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def text(self, uri=None):
        """As JSON alone. Without `uri` the buffer is inside it."""
        uri = uri or "data:application/gltf-buffer;base64," + base64.b64encode(self.buffer).decode()
        return json.dumps(self | {"buffers": [self["buffers"][0] | {"uri": uri}]})


def square(textured=False, alpha=255, **pbr):
    """The square of squares.py, with a material called "paint"."""
    file = Gltf()
    attributes = file.mesh(SQUARE, TRIANGLES, material=0)["attributes"]
    attributes["NORMAL"] = file.accessor([(0.6, 0, 0.8)] * 4)
    attributes["TEXCOORD_0"] = file.accessor(TOP_DOWN_TEXCOORDS)
    if textured:
        pbr["baseColorTexture"] = file.texture(texture(alpha))
    file.add("materials", {"name": "paint", "pbrMetallicRoughness": pbr})
    return file
