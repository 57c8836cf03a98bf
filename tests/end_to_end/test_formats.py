"""Every format but OBJ, from a file written here to its numbers and its picture."""

import io
import json
import resource
import struct
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from harness import TUMBLE, TumbleTest, needs

VIEW = "--size 40x40 --eye 0,0,5 --target 0,0,0 --ortho-height 2 --aa off --cull back".split()
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
QUARTERS = [RED, GREEN, BLUE, WHITE]  # Across the top, and then across the bottom.
SQUARE = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
TEXCOORDS = [(0, 0), (1, 0), (1, 1), (0, 1)]
TRIANGLES = [(0, 1, 2), (0, 2, 3)]


def texture(alpha=255):
    image = Image.new("RGBA", (2, 2))
    image.putdata([(*color, alpha) for color in QUARTERS])
    file = io.BytesIO()
    image.resize((16, 16), Image.NEAREST).save(file, "PNG")
    return file.getvalue()


def packed(rows, kind="<f4"):
    return np.array(rows, kind).tobytes()


def listed(rows, separator=" "):
    return separator.join(map(str, np.ravel(rows)))


class FormatTest(TumbleTest):
    def assert_quarters(self, name, expected, shading="unlit"):
        self.assertEqual(self.tumble(name, "--info").stderr, "")
        picture = self.picture(name, *VIEW, "--shading", shading)
        np.testing.assert_allclose(picture[10::20, 10::20, :3].reshape(4, 3), expected, atol=2)

    def assert_bounds(self, name, expected):
        np.testing.assert_allclose(self.info(name)["bounds"], expected, atol=1e-5)


class NativeTest(FormatTest):
    def test_a_binary_stl_faces_the_way_its_corners_turn(self):
        facets = [
            packed([(0, 0, -1)] + [SQUARE[i] for i in corners]) + b"\0\0" for corners in TRIANGLES
        ]
        self.write("a.stl", b"solid".ljust(80) + struct.pack("<I", 2) + b"".join(facets))
        self.assert_quarters("a.stl", [(128, 128, 255)] * 4, "normals")

    def test_a_ply_shows_its_texture_the_right_way_up(self):
        self.write("my skin.png", texture())
        header = (
            "ply\nformat binary_big_endian 1.0\ncomment TextureFile my skin.png\nelement vertex 4\n"
            + "".join(f"property float {name}\n" for name in "xyzst")
            + "element face 1\nproperty list uchar uchar vertex_indices\nend_header\n"
        )
        self.write(
            "a.ply", header.encode() + packed(np.hstack([SQUARE, TEXCOORDS]), ">f4") + b"\4\0\1\2\3"
        )
        self.assert_quarters("a.ply", QUARTERS)

    def test_a_false_count_is_named_when_memory_is_short(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

        if b"__asan_init" in Path(TUMBLE).read_bytes():
            self.skipTest("AddressSanitizer needs terabytes of address space")
        header = "ply\nformat %s 1.0\nelement vertex 400000000\nproperty float x\nproperty float y\nend_header\n"
        for name, content in {
            "a.stl": bytes(80) + struct.pack("<I", 400000000) + bytes(500),
            "text.ply": header % "ascii" + "0 0\n",
            "binary.ply": header % "binary_little_endian" + "\0" * 80,
        }.items():
            done = self.tumble(
                self.write(name, content), "--info", "--threads", 2, status=1, preexec_fn=limit
            )
            self.assertIn("the header claims 400000000", done.stderr)

    def test_a_build_without_assimp_says_so_and_one_with_it_names_the_fault(self):
        done = self.tumble(self.write("a.gltf", "{"), "--info", status=1)
        has_assimp = "assimp" in self.tumble("--version").stdout
        self.assertIn(
            "a.gltf: " + ("Assimp cannot read it" if has_assimp else ".gltf files need Assimp"),
            done.stderr,
        )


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
        document["buffers"][0]["uri"] = self.write("in/a.bin", buffer).name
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


COLLADA = f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_effects><effect id="e"><profile_COMMON><technique sid="t"><lambert>
  <diffuse><color>1 0.2 0 1</color></diffuse>
</lambert></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
  <source id="p"><float_array id="a" count="12">{listed(SQUARE)}</float_array>
    <technique_common><accessor source="#a" count="4" stride="3">
      <param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
    </accessor></technique_common></source>
  <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
  <polylist count="1" material="s"><input semantic="VERTEX" source="#v" offset="0"/>
    <vcount>4</vcount><p>0 1 2 3</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node><translate>0 0 -3</translate>
  <instance_geometry url="#g"><bind_material><technique_common>
    <instance_material symbol="s" target="#m"/>
  </technique_common></bind_material></instance_geometry>
</node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene>
</COLLADA>"""

FBX = f"""; FBX 7.4.0 project file
FBXHeaderExtension: {{
  FBXVersion: 7400
}}
Objects: {{
  Geometry: 1, "Geometry::square", "Mesh" {{
    Vertices: *12 {{
      a: {listed(SQUARE, ",")}
    }}
    PolygonVertexIndex: *4 {{
      a: 0,1,2,-4
    }}
    LayerElementMaterial: 0 {{
      MappingInformationType: "AllSame"
      ReferenceInformationType: "IndexToDirect"
      Materials: *1 {{
        a: 0
      }}
    }}
    Layer: 0 {{
      LayerElement: {{
        Type: "LayerElementMaterial"
        TypedIndex: 0
      }}
    }}
  }}
  Model: 2, "Model::square", "Mesh" {{
    Properties70: {{
      P: "Lcl Translation", "Lcl Translation", "", "A",0,0,-3
    }}
  }}
  Material: 3, "Material::paint", "" {{
    ShadingModel: "lambert"
    Properties70: {{
      P: "DiffuseColor", "Color", "", "A",1,0.2,0
    }}
  }}
}}
Connections: {{
  C: "OO",2,0
  C: "OO",1,2
  C: "OO",3,2
}}
"""


def three_mf():
    vertices = "".join('<vertex x="%d" y="%d" z="%d"/>' % position for position in SQUARE)
    triangles = "".join('<triangle v1="%d" v2="%d" v3="%d"/>' % corners for corners in TRIANGLES)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "_rels/.rels",
            '<Relationships><Relationship Id="r" Target="/3D/3dmodel.model" Type="http://'
            'schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>',
        )
        archive.writestr(
            "3D/3dmodel.model",
            '<model><resources><basematerials id="1"><base name="paint" displaycolor="#FF3300"/>'
            '</basematerials><object id="2" type="model" pid="1" pindex="0"><mesh>'
            f"<vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh></object>"
            '</resources><build><item objectid="2" transform="1 0 0 0 1 0 0 0 1 0 0 -3"/></build>'
            "</model>",
        )
    return file.getvalue()


def three_ds():
    def chunk(tag, *pieces):
        return struct.pack("<HI", tag, 6 + sum(map(len, pieces))) + b"".join(pieces)

    material = chunk(0xAFFF, chunk(0xA000, b"paint\0"), chunk(0xA020, chunk(0x0011, b"\xff\x33\0")))
    # The format has z up, and is turned to have y up.
    vertices = chunk(0x4110, b"\4\0", packed([(x, 3, y) for x, y, _ in SQUARE]))
    use = chunk(0x4130, b"paint\0", packed([2, 0, 1], "<u2"))
    faces = chunk(0x4120, b"\2\0", packed([(*corners, 0) for corners in TRIANGLES], "<u2"), use)
    return chunk(
        0x4D4D, chunk(0x3D3D, material, chunk(0x4000, b"a\0", chunk(0x4100, vertices, faces)))
    )


@needs("assimp")
class OtherTest(FormatTest):
    def test_each_format_gives_its_colour_and_its_place(self):
        for name, content in {
            "a.dae": COLLADA,
            "a.fbx": FBX,
            "a.3mf": three_mf(),
            "a.3DS": three_ds(),
        }.items():
            with self.subTest(name):
                self.assert_bounds(self.write(name, content), [[-1, -1, -3], [1, 1, -3]])
                self.assert_quarters(name, [(255, 51, 0)] * 4)
