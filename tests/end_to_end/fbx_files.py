"""Writes small FBX files for the tests, in every encoding.

A record is (name, values, children), and may leave out its children. An array is a NumPy array.
"""

import base64
import struct
import zlib

import numpy as np

from squares import SQUARE, TEXCOORDS

TICKS = 46186158000  # In a second.
HOLD, HOLD_NEXT, LINEAR, CUBIC, AUTOMATIC = 0x2, 0x102, 0x4, 0x408, 0x2108  # A key's flags.


class Name(str):
    """As "Model::door", which a binary file stores the other way round."""


class Letter(str):
    """A key's mode in version 6."""


def doubles(values):
    return np.ravel(np.array(values, "f8"))


def integers(values):
    return np.ravel(np.array(values, "i4"))


def layer(kind, mapping, name="", **arrays):
    """With two arrays, the second indexes the first."""
    reference = "IndexToDirect" if len(arrays) > 1 else "Direct"
    children = [("Name", [name]), ("MappingInformationType", [mapping])]
    children += [("ReferenceInformationType", [reference])]
    return "LayerElement" + kind, [0], children + [(key, [array]) for key, array in arrays.items()]


def uv_layer(texcoords=TEXCOORDS, name=""):
    return layer("UV", "ByVertice", name, UV=doubles(texcoords))


def polygons(positions=SQUARE, faces=((0, 1, 2, 3),)):
    corners = [corner for face in faces for corner in (*face[:-1], ~face[-1])]
    return [("Vertices", [doubles(positions)]), ("PolygonVertexIndex", [integers(corners)])]


def as_text(record, version):
    name, values, children = (*record, [])[:3]
    if values and isinstance(values[0], np.ndarray):
        array = values[0]
        numbers = (array.view("i4") if name == "KeyAttrDataFloat" else array).tolist()
        if version < 7000:
            return f"{name}: " + "\n,".join(map(str, numbers)) + "\n"
        return f"{name}: *{array.size} {{\na: {','.join(map(str, numbers))}\n}}\n"

    def word(value):
        if isinstance(value, bytes):
            return f',\n"{base64.b64encode(value).decode()}"'
        is_quoted = isinstance(value, str) and not isinstance(value, Letter)
        return '"' + value.replace('"', "&quot;") + '"' if is_quoted else str(value)

    inside = "".join(as_text(child, version) for child in children)
    return f"{name}: {','.join(map(word, values))}" + (f" {{\n{inside}}}\n" if children else "\n")


def binary_value(value, version, order):
    if isinstance(value, np.ndarray) and version < 7000:
        return b"".join(binary_value(item, version, order) for item in value.tolist())
    if isinstance(value, np.ndarray):
        plain = value.astype(value.dtype.newbyteorder(order)).tobytes()
        stored = min(plain, zlib.compress(plain), key=len)
        letter = {"f8": b"d", "f4": b"f", "i4": b"i", "i8": b"l"}[value.dtype.str[1:]]
        return (
            letter + struct.pack(order + "III", value.size, stored != plain, len(stored)) + stored
        )
    if isinstance(value, Letter):
        return b"C" + value.encode()
    if isinstance(value, Name):
        value = "\0\1".join(reversed(value.split("::", 1)))
    if isinstance(value, (str, bytes)):
        letter, content = (b"S", value.encode()) if isinstance(value, str) else (b"R", value)
        return letter + struct.pack(order + "I", len(content)) + content
    is_whole = isinstance(value, int)
    return (b"L" if is_whole else b"D") + struct.pack(order + ("q" if is_whole else "d"), value)


def as_binary(record, at, version, order):
    name, values, children = (*record, [])[:3]
    header = struct.Struct(order + ("QQQB" if version >= 7500 else "IIIB"))
    encoded = b"".join(binary_value(value, version, order) for value in values)
    body = name.encode() + encoded
    for child in children:
        body += as_binary(child, at + header.size + len(body), version, order)
    body += bytes(header.size if children else 0)
    return header.pack(at + header.size + len(body), len(values), len(encoded), len(name)) + body


class Fbx:
    """A document. Each method that adds an object gives the object's id."""

    def __init__(self, version=7400, creator="a test", settings=None):
        self.version, self.creator, self.settings = version, creator, settings or {}
        self.templates, self.objects, self.connections, self.takes = {}, [], [], []

    def properties(self, properties):
        is_old = self.version < 7000
        name, blanks = ("Property", ["", ""]) if is_old else ("P", ["", "", ""])
        rows = [
            (name, [key, *blanks, *(value if isinstance(value, tuple) else [value])])
            for key, value in properties.items()
        ]
        return "Properties60" if is_old else "Properties70", [], rows

    def add(self, kind, subtype="", properties=None, children=(), to=None, name=None):
        """`to` is an object, or an object and its property, to connect the new object to."""
        number = len(self.objects) + 1
        full_name = Name(f"{kind}::{name or number}")
        values = [full_name, subtype] if self.version < 7000 else [number, full_name, subtype]
        listed = [self.properties(properties)] if properties else []
        self.objects.append((kind, values, [*listed, *children]))
        if to:
            self.connect(values[0], *(to if isinstance(to, tuple) else [to]))
        return values[0]

    def connect(self, source, target, *property):
        self.connections.append(("C", ["OP" if property else "OO", source, target, *property]))

    def model(self, mesh=None, properties=None, parent=None, subtype="Mesh", name=None):
        """`mesh` is a geometry's records. The geometry's id is left in `self.geometry`."""
        inside = mesh if mesh and self.version < 7000 else ()
        self.geometry = model = self.add("Model", subtype, properties, inside, parent, name)
        if mesh and not inside:
            self.geometry = self.add("Geometry", "Mesh", children=mesh, to=model)
        return model

    def material(self, model, properties):
        return self.add("Material", properties=properties, to=model)

    def texture(self, to, image, properties=None):
        """The image is embedded."""
        names = [("RelativeFilename", [f"C:\\art\\{zlib.crc32(image)}.png"])]
        texture = self.add("Texture", properties=properties, children=names, to=to)
        self.add("Video", "Clip", children=[*names, ("Content", [image])], to=texture)
        return texture

    def clip(self, start=0, stop=1, name="move"):
        """Gives the new stack's lowest layer."""
        span = {"LocalStart": int(start * TICKS), "LocalStop": int(stop * TICKS)}
        self.stack = self.add("AnimationStack", properties=span, name=name)
        return self.add("AnimationLayer", to=self.stack)

    def curve(self, layer, to, axis, keys, flags=LINEAR, attributes=(0, 0, 0, 0), extra=()):
        """`keys` is a dictionary from seconds to values."""
        node = self.add("AnimationCurveNode", to=layer)
        self.connect(node, *to)
        children = [
            ("KeyTime", [np.array([int(time * TICKS) for time in keys], "i8")]),
            ("KeyValueFloat", [np.array(list(keys.values()), "f4")]),
            ("KeyAttrFlags", [integers(flags)]),
            ("KeyAttrDataFloat", [np.array(attributes, "f4")]),
            ("KeyAttrRefCount", [integers(len(keys))]),
        ]
        self.add("AnimationCurve", children=[*children, *extra], to=(node, "d|" + axis))

    def records(self):
        types = [
            ("ObjectType", [kind], [("PropertyTemplate", [""], [self.properties(defaults)])])
            for kind, defaults in self.templates.items()
        ]
        return [
            (
                "FBXHeaderExtension",
                [],
                [("FBXVersion", [self.version]), ("Creator", [self.creator])],
            ),
            ("GlobalSettings", [], [self.properties(self.settings)]),
            ("Definitions", [], types),
            ("Objects", [], self.objects),
            ("Connections", [], self.connections),
            ("Takes", [], self.takes),
        ]

    def text(self):
        records = "".join(as_text(record, self.version) for record in self.records())
        return '; FBX project file: a comment may hold " and {\n' + records

    def binary(self, order="<"):
        content = b"Kaydara FBX Binary  \0\x1a" + struct.pack(
            order + "?I", order == ">", self.version
        )
        for record in self.records():
            content += as_binary(record, len(content), self.version, order)
        return content + bytes(25)
