"""Formats other than OBJ and glTF, from a file written here to its numbers and its picture."""

import resource
import struct
from pathlib import Path

import numpy as np

from harness import TUMBLE, needs
from squares import QUARTERS, SQUARE, TEXCOORDS, TRIANGLES, FormatTest, packed, texture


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
        header = "ply\nformat %s 1.0\nelement vertex 400000000\n"
        header += "property float x\nproperty float y\nend_header\n"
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
        done = self.tumble(self.write("a.3ds", "{"), "--info", status=1)
        has_assimp = "assimp" in self.tumble("--version").stdout
        self.assertIn(
            "a.3ds: " + ("Assimp cannot read it" if has_assimp else "is 3DS, and this build"),
            done.stderr,
        )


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
    def test_3ds_gives_its_colour_its_place_and_its_up_axis(self):
        self.assert_bounds(self.write("a.3DS", three_ds()), [[-1, -1, -3], [1, 1, -3]])
        self.assert_quarters("a.3DS", [(255, 51, 0)] * 4)
        info = self.info("a.3DS")
        self.assertEqual((info["up"], info["unit"]), ("y", None))
