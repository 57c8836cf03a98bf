"""Each texel of each image format. A 64x64 image is drawn with one texel to a pixel."""

import io
import os
import subprocess

import image_files as files
import numpy as np
from harness import TUMBLE, TumbleTest, needs, read_picture
from PIL import Image
from test_textures import BLUE, GREEN, HOLE, QUAD, RED, VIEW, YELLOW, encoded

SIDE = 64


def to_linear(levels):
    return np.where(levels <= 10, levels / 255 / 12.92, ((levels / 255 + 0.055) / 1.055) ** 2.4)


class ImageFormats(TumbleTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(1)
        self.noise = self.random.integers(0, 256, (SIDE, SIDE, 4), np.uint8)
        self.noise[..., 3] = self.random.choice([0, 40, 200, 255], (SIDE, SIDE))
        self.write("a.obj", f"mtllib a.mtl\n{QUAD}")

    def draw(self, statements):
        self.write("a.mtl", f"newmtl skin\n{statements}\n")
        warnings = self.tumble("a.obj", *VIEW, "--output", "out.png").stderr
        return read_picture(self.folder / "out.png")[..., :3].astype(int), warnings

    def assert_decodes(self, kind, content, expected):
        expected = np.atleast_3d(expected).astype(int)
        if expected.shape[2] == 4:
            expected = np.where(expected[..., 3:] < 128, HOLE, expected[..., :3])
        with self.subTest(kind):
            self.write("image", content)
            seen, warnings = self.draw("map_Kd image")
            self.assertEqual(warnings, "")
            np.testing.assert_allclose(seen, np.broadcast_to(expected, seen.shape), atol=2)

    def test_random_blocks_of_each_bc_coding_are_as_pillow_reads_them(self):
        blocks = self.random.integers(0, 256, (SIDE * SIDE // 16, 16), np.uint8)
        for letters in b"DXT1", b"DXT3", b"DXT5":
            content = files.dds(SIDE, SIDE, [blocks.tobytes()], letters)
            self.assert_decodes(letters, content, read_picture(io.BytesIO(content)))
        # BC5 is two channels of BC4, and holds the x and y of normals.
        content = files.dds(SIDE, SIDE, [blocks.tobytes()], dxgi=83)
        xy = read_picture(io.BytesIO(content))[..., :2]
        z = np.sqrt(np.maximum(1 - ((xy / 127.5 - 1) ** 2).sum(2), 0)) * 127.5 + 127.5
        self.assert_decodes("BC5", content, np.dstack([xy, z.round()]))
        content = files.dds(SIDE, SIDE, [blocks[:, :8].tobytes()], b"ATI1")
        self.assert_decodes("BC4", content, xy[..., 0])
        for mode in range(8):
            blocks[:, 0] = (self.random.integers(0, 128, len(blocks)) * 2 + 1) << mode & 255
            content = files.dds(SIDE, SIDE, [blocks.tobytes()], dxgi=98)
            self.assert_decodes(f"BC7 {mode}", content, read_picture(io.BytesIO(content)))

    def test_plain_texels(self):
        noise, bgra_masks = self.noise, (0xFF0000, 0xFF00, 0xFF, 0xFF000000)
        bgra = files.dds(SIDE, SIDE, [noise[..., [2, 1, 0, 3]].tobytes()], masks=bgra_masks)
        self.assert_decodes("BGRA DDS", bgra, noise)
        fields = noise[..., :3].astype(int) >> [3, 2, 3]
        packed = (fields << [11, 5, 0]).sum(2).astype("<u2").tobytes()
        content = files.dds(SIDE, SIDE, [packed], masks=(0xF800, 0x7E0, 0x1F, 0), bits=16)
        self.assert_decodes("5:6:5 DDS", content, fields * 255 // [31, 63, 31])
        self.assert_decodes("RGBA KTX2", files.ktx2(SIDE, SIDE, [noise.tobytes()], 43), noise)
        keys = b"\x12\0\0\0KTXorientation\0ru\0\0\0"
        content = files.ktx2(SIDE, SIDE, [noise[::-1, :, :3].tobytes()], 29, keys=keys)
        self.assert_decodes("bottom-up KTX2", content, noise[..., :3])

    def test_etc1s(self):
        self.assert_decodes("ETC1S", *files.etc1s(SIDE, self.random))

    @needs("zstd")
    def test_uastc_under_zstandard(self):
        """Mode 1 is two RGB endpoints of 8 bits, and weights of two bits but for the first."""
        blocks, expected = b"", np.zeros((SIDE, SIDE, 3))
        for y, x in np.ndindex(SIDE // 4, SIDE // 4):
            ends, weights = self.random.integers(0, 256, (3, 2)), self.random.integers(0, 4, 16)
            weights[0] %= 2
            bits = files.Bits()
            bits.put(0x35, 6 + 15)
            for value in ends.ravel():
                bits.put(value, 8)
            for texel, weight in enumerate(weights):
                bits.put(weight, 2 if texel else 1)
            blocks += bits.bytes().ljust(16, b"\0")
            blend = ends[:, 0] + weights.reshape(4, 4, 1) / 3 * (ends[:, 1] - ends[:, 0])
            expected[4 * y:4 * y + 4, 4 * x:4 * x + 4] = blend.round()
        content = files.ktx2(SIDE, SIDE, [files.zstd(blocks)], model=166, scheme=2)
        self.assert_decodes("UASTC", content, expected)

    def test_a_far_view_shows_the_files_own_mip_levels(self):
        levels = [bytes(RED) * 1024**2, bytes(GREEN) * 512**2, bytes(BLUE) * 256**2]
        dds = files.dds(1024, 1024, levels, masks=(0xFF, 0xFF00, 0xFF0000, 0), bits=24)
        for content in dds, files.ktx2(1024, 1024, levels, 29):
            self.write("image", content)
            for scale, color in (1, BLUE), (1 / 8, GREEN), (1 / 16, RED):
                seen, _ = self.draw(f"map_Kd -s {scale} {scale} image")
                np.testing.assert_allclose(seen[32, 32], color, atol=2)

    def test_psd(self):
        noise = self.noise
        noise[::2, : SIDE // 2] = 77, 88, 99, 255
        self.assert_decodes("RGB", files.psd(noise[..., :3]), noise[..., :3])
        self.assert_decodes("alpha channel", files.psd(noise, is_packed=True), noise)
        self.assert_decodes("grey", files.psd(noise[..., :1], mode=1), noise[..., 0])
        deep = (noise[..., :3].astype(int) * 257).astype(">u2")
        self.assert_decodes("16 bits", files.psd(deep), noise[..., :3])
        share = noise[..., 3:] / 255
        self.assert_decodes("CMYK", files.psd(noise, mode=4), noise[..., :3] * share)
        matted = np.dstack([noise[..., :3] * share + 255 * (1 - share), noise[..., 3]]).round()
        self.assert_decodes("transparent", files.psd(np.uint8(matted), is_matted=True), noise)

    @needs("tiff")
    def test_float_tiff_holds_linear_light(self):
        colors = self.noise[..., :3]
        light = to_linear(colors)
        with_alpha = np.dstack([light, self.noise[..., 3] / 255]).astype("<f4")
        self.assert_decodes("alpha", files.float_tiff(with_alpha), self.noise)
        self.assert_decodes("grey", files.float_tiff(light[..., :1]), colors[..., 0])
        self.assert_decodes("planes", files.float_tiff(light.astype("<f2"), True), colors)
        self.assert_decodes("tiles", files.float_tiff(light.astype("<f4"), tile=48), colors)

    @needs("exr")
    def test_exr_holds_premultiplied_linear_light(self):
        alpha = self.noise[..., 3] / 255
        planes = dict(zip("RGB", to_linear(self.noise[..., :3]).transpose(2, 0, 1)))
        self.assert_decodes("RGB", files.exr(planes), self.noise[..., :3])
        blended = {name: plane * alpha for name, plane in planes.items()}
        self.assert_decodes("RGBA", files.exr({**blended, "A": alpha}), self.noise)
        layer = {f"albedo.{name}": plane for name, plane in planes.items()}
        self.assert_decodes("a layer", files.exr({**layer, "Z": alpha}), self.noise[..., :3])
        self.assert_decodes("grey", files.exr({"Y": planes["R"]}), self.noise[..., 0])
        # As a mask the numbers are no colours, and 0.4 is below a half.
        self.write("image", files.exr({"Y": np.full((SIDE, SIDE), 0.4)}))
        np.testing.assert_equal(self.draw("map_d image")[0][9, 9], HOLE)

    def test_bmp_with_a_gap_before_its_pixels_or_one_bit_to_a_pixel(self):
        plain = encoded(Image.fromarray(self.noise[..., :3]), "BMP")
        content = plain[:10] + bytes([54 + 8]) + plain[11:54] + bytes(8) + plain[54:]
        self.assert_decodes("gap", content, self.noise[..., :3])
        dots = self.noise[..., 0] > 127
        self.assert_decodes("one bit", encoded(Image.fromarray(dots), "BMP"), 255 * dots)

    def test_packed_bmp(self):
        indices, palette = self.noise[..., 0] % 16, self.noise[0, :16, :3]
        indices[:, : SIDE // 2] = indices[:, :1]
        for bits in 4, 8:
            self.assert_decodes(bits, files.packed_bmp(indices, palette, bits), palette[indices])

    def test_pnm(self):
        colors, dots = self.noise[..., :3], self.noise[..., 0] % 2

        def text(numbers):
            return " ".join(map(str, numbers.ravel())).encode()

        self.assert_decodes("P1", b"P1 64 64\n" + text(dots), 255 - 255 * dots)
        self.assert_decodes("P2", b"P2 64 64 #\n5\n" + text(dots * 4), 204 * dots)
        self.assert_decodes("P3", b"P3 64 64 255\n" + text(colors), colors)
        self.assert_decodes("P4", b"P4 64 64\n" + np.packbits(dots).tobytes(), 255 - 255 * dots)
        self.assert_decodes("P6", b"P6 64 64 65535\n" + colors.repeat(2, 2).tobytes(), colors)

    def test_qoi(self):
        # RGBA, a small step, a step led by green, RGB, the first colour again, and a run.
        row = bytes([255, 100, 110, 120, 255, 0x72, 0xAA, 0x5C, 254, 9, 8, 7, 15, 0xC0 + 58])
        colors = [(100, 110, 120), (101, 108, 120), (108, 118, 134), (9, 8, 7)]
        expected = np.array([colors + colors[:1] * 60])
        self.assert_decodes("QOI", b"qoif\0\0\0\x40\0\0\0\x40\3\0" + row * SIDE, expected)

    def test_udim_tiles_of_any_size_cover_their_own_squares(self):
        for number, color, side in (1001, RED, 8), (1002, GREEN, 600), (1012, YELLOW, 1024):
            self.write(f"skin.{number}.png", encoded(Image.new("RGB", (side, side), color)))
        self.write("mask.1001.png", encoded(Image.new("L", (8, 8), 255)))
        self.write("mask.1012.png", encoded(Image.new("L", (8, 8), 0)))
        color = "map_Kd -s 2 2 skin.<UDIM>.png"
        for mask, corner in ("", YELLOW), ("map_d -s 2 2 mask.<udim>.png", HOLE):
            seen, warnings = self.draw(f"{color}\n{mask}")
            self.assertEqual(warnings, "")
            np.testing.assert_equal(seen[16::32, 16::32], [[(204,) * 3, corner], [RED, GREEN]])
        self.assertIn("'lost.<UDIM>.png' was not found", self.draw("map_Kd lost.<UDIM>.png")[1])

    def test_a_large_cut_out_has_its_holes_in_little_memory(self):
        side = 4095
        image = Image.new("RGBA", (side, side), (*RED, 255))
        image.paste((0, 0, 0, 0), (0, 0, side // 2, side))
        self.write("leaf.png", encoded(image, compress_level=1))
        self.write("red.png", encoded(image.convert("RGB"), compress_level=1))
        self.write("mask.png", encoded(image.getchannel("A"), compress_level=1))
        for statements in "map_Kd leaf.png", "map_Kd red.png\nmap_d mask.png":
            np.testing.assert_equal(self.draw(statements)[0][32, 16::32], [HOLE, RED])
            self.tumble("a.obj", *VIEW, "--depth", "depth.npy")
            depths = np.load(self.folder / "depth.npy")[32, 16::32]
            self.assertEqual((np.isfinite(depths) & (depths > 0)).tolist(), [False, True])
            if os.environ["TUMBLE_SANITIZE"] == "none":
                # Meson has malloc() fill its blocks, even those that tumble never touches.
                timer = "env", "-u", "MALLOC_PERTURB_", "time", "-f", "%M"
                command = *timer, TUMBLE, "a.obj", "--size=64x64", "--output=a.png"
                done = subprocess.run(command, cwd=self.folder, capture_output=True, check=True)
                self.assertLess(int(done.stderr.split()[-1]) * 1024, 2 * 4 * side**2)

    def test_an_absurd_size_or_an_unknown_coding_is_named(self):
        causes = {
            files.dds(16000, 16000, [bytes(64)], b"DXT1"): "is a damaged DDS: it is cut short",
            files.dds(4, 4, [bytes(16)], dxgi=95): "BC6H",
            files.ktx2(16000, 16000, [bytes(64)], model=166): "too short for the 16000x16000",
            files.ktx2(60000, 4, [bytes(64)], model=166): "past the limit",
            files.ktx2(4, 4, [bytes(16)], 157): "ASTC",
            files.psd(self.noise)[:999]: "too short for the 64x64",
        }
        for content, cause in causes.items():
            self.write("image", content)
            self.assertIn(cause, self.draw("map_Kd image")[1])
