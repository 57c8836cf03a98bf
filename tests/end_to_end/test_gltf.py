"""glTF and GLB, from a file written here to its numbers and its picture."""

import json
import struct

import numpy as np

from harness import needs
from squares import BLUE, GREEN, QUARTERS, RED, SQUARE, TEXCOORDS, TRIANGLES, VIEW
from squares import FormatTest, packed, texture


def gltf(material, nodes=({"mesh": 0},), alpha=255, colors=None):
    """The document for a square, and its buffer."""
    arrays = [
        ("POSITION", "VEC3", SQUARE),
        ("NORMAL", "VEC3", [(0.6, 0, 0.8)] * 4),
        ("TEXCOORD_0", "VEC2", [(u, 1 - v) for u, v in TEXCOORDS]),
    ] + [("COLOR_0", "VEC4", [colors] * 4)] * bool(colors)
    pieces = [packed(rows) for _, _, rows in arrays] + [packed(TRIANGLES, "<u4"), texture(alpha)]
    accessors = [{"componentType": 5126, "count": 4, "type": kind} for _, kind, _ in arrays]
    accessors.append({"componentType": 5125, "count": 6, "type": "SCALAR"})
    attributes = {name: i for i, (name, _, _) in enumerate(arrays)}
    return {
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_texture_transform"],
        "scenes": [{"nodes": [0]}],
        "scene": 0,
        "nodes": nodes,
        "meshes": [
            {"primitives": [{"attributes": attributes, "indices": len(arrays), "material": 0}]}
        ],
        "materials": [{"name": "paint", "pbrMetallicRoughness": material}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": len(pieces) - 1, "mimeType": "image/png"}],
        "accessors": [accessor | {"bufferView": i} for i, accessor in enumerate(accessors)],
        "bufferViews": [
            {"buffer": 0, "byteOffset": sum(map(len, pieces[:i])), "byteLength": len(piece)}
            for i, piece in enumerate(pieces)
        ],
        "buffers": [{"byteLength": sum(map(len, pieces))}],
    }, b"".join(pieces)


def glb(document, buffer):
    chunks = b""
    for kind, content, padding in (b"JSON", json.dumps(document).encode(), b" "), (
        b"BIN\0",
        buffer,
        b"\0",
    ):
        content += padding * (-len(content) % 4)
        chunks += struct.pack("<I", len(content)) + kind + content
    return b"glTF" + struct.pack("<II", 2, 12 + len(chunks)) + chunks


TEXTURED = {"baseColorTexture": {"index": 0}}


@needs("assimp")
class GltfTest(FormatTest):
    def test_an_embedded_texture_is_opaque_unless_the_material_says_otherwise(self):
        document, buffer = gltf(TEXTURED, alpha=10)
        self.assert_quarters(self.write("a.glb", glb(document, buffer)), QUARTERS)
        document["materials"][0]["alphaMode"] = "MASK"
        self.write("a.glb", glb(document, buffer))
        self.assertEqual(self.picture("a.glb", *VIEW, "--background", "none")[..., 3].max(), 0)

    def test_buffers_and_textures_may_be_files_beside_it(self):
        document, buffer = gltf(TEXTURED)
        document["buffers"][0]["uri"] = "my%20shape.bin"
        self.write("in/My Shape.bin", buffer)
        document["images"] = [{"uri": "my%20skin.png"}]
        self.write("in/my skin.png", texture())
        self.write("in/a.gltf", json.dumps(document))
        self.assert_quarters("in/a.gltf", QUARTERS)

    def test_a_texture_transform_moves_the_texture(self):
        transform = {"KHR_texture_transform": {"offset": [0.5, 0], "scale": [1, 0.4]}}
        self.write("a.glb", glb(*gltf({"baseColorTexture": {"index": 0, "extensions": transform}})))
        self.assert_quarters("a.glb", [GREEN, RED, GREEN, RED])

    def test_colours_are_linear_and_multiply(self):
        material = {"baseColorFactor": [0.5, 1, 0, 1]}
        self.assert_quarters(self.write("a.glb", glb(*gltf(material))), [(188, 255, 0)] * 4)
        self.write("a.glb", glb(*gltf(material, colors=(0.5, 0.5, 1, 1))))
        self.assert_quarters("a.glb", [(137, 188, 0)] * 4)

    def test_a_texture_multiplies_the_colours_too(self):
        material = TEXTURED | {"baseColorFactor": [0.5, 1, 1, 1]}
        self.write("a.glb", glb(*gltf(material)))
        self.assert_quarters("a.glb", [(188, 0, 0), GREEN, BLUE, (188, 255, 255)])
        self.write("a.glb", glb(*gltf(material, colors=(1, 0, 0.5, 1))))
        self.assert_quarters("a.glb", [(188, 0, 0), (0, 0, 0), (0, 0, 188), (188, 0, 188)])

    def test_a_textures_alpha_blends_or_is_cut_off_as_the_material_says(self):
        for mode, factor, alpha, expected in [
            ({"alphaMode": "BLEND"}, 1, 100, 100),
            ({"alphaMode": "BLEND"}, 0.5, 200, 100),
            ({"alphaMode": "BLEND"}, 1, 0, 0),
            ({"alphaMode": "MASK", "alphaCutoff": 0.1}, 1, 100, 255),
            ({"alphaMode": "MASK", "alphaCutoff": 0.9}, 1, 200, 0),
            ({"alphaMode": "MASK"}, 0.6, 200, 0),
            ({"alphaMode": "MASK"}, 0.6, 255, 255),
            ({"alphaMode": "MASK"}, 0.4, 255, 0),
            ({"alphaMode": "MASK", "alphaCutoff": 2}, 1, 255, 0),
            ({"alphaMode": "OPAQUE"}, 0, 0, 255),
        ]:
            with self.subTest(mode=mode, factor=factor, alpha=alpha):
                material = TEXTURED | {"baseColorFactor": [1, 1, 1, factor]}
                document, buffer = gltf(material, alpha=alpha)
                document["materials"][0] |= mode
                self.write("a.glb", glb(document, buffer))
                picture = self.picture("a.glb", *VIEW, "--shading", "unlit", "--background", "none")
                np.testing.assert_allclose(picture[..., 3], expected, atol=1)

    def test_a_bare_skin_and_an_image_in_an_extension_are_no_obstacle(self):
        document, buffer = gltf(TEXTURED, [{"mesh": 0, "skin": 0}])
        document["skins"] = [{"joints": [0]}]
        document["textures"] = [{"extensions": {"EXT_texture_webp": {"source": 0}}}]
        self.assert_quarters(self.write("a.glb", glb(document, buffer)), QUARTERS)
        document["buffers"][0]["uri"] = self.write("a.bin", buffer).name
        self.assert_quarters(self.write("a.gltf", json.dumps(document)), QUARTERS)

    def test_what_assimp_would_misread_is_named(self):
        for accessor, status, message in [
            (0, 1, "has quantised positions"),
            (2, 0, "cannot read quantised texture coordinates"),
        ]:
            document, buffer = gltf(TEXTURED)
            document["accessors"][accessor]["componentType"] = 5123
            done = self.tumble(self.write("a.glb", glb(document, buffer)), "--info", status=status)
            self.assertIn(message, done.stderr)
        document["extensionsRequired"] = ["EXT_meshopt_compression"]
        done = self.tumble(self.write("a.glb", glb(document, buffer)), "--info", status=1)
        self.assertIn("needs EXT_meshopt_compression", done.stderr)

    def test_nodes_nest_and_share_a_mesh(self):
        quarter_turn = [0, 0, 0.5**0.5, 0.5**0.5]
        nodes = [
            {
                "name": "body",
                "mesh": 0,
                "children": [1],
                "translation": [10, 0, 0],
                "rotation": quarter_turn,
            },
            {"name": "arm", "mesh": 0, "translation": [5, 0, 1], "scale": [1, 3, 1]},
        ]
        self.assert_bounds(self.write("a.glb", glb(*gltf({}, nodes))), [[7, -1, 0], [13, 6, 1]])
        info = self.info("a.glb")
        self.assertEqual(
            info["parts"], [{"name": name, "triangles": 2} for name in ("body", "arm")]
        )
        self.assertEqual(info["materials"], [{"name": "paint", "triangles": 4}])

    def test_a_stretched_mirror_image_keeps_its_front_and_its_normals(self):
        self.write("a.glb", glb(*gltf({}, [{"mesh": 0, "scale": [-2, 1, 1]}])))
        normal = np.array([-0.3, 0, 0.8]) / np.hypot(0.3, 0.8)
        self.assert_quarters("a.glb", [(normal + 1) * 127.5] * 4, "normals")
