"""Finding and decoding the files that an OBJ names, on a real file system."""

import io
import os
import struct
import zlib

import numpy as np
from harness import TumbleTest, read_picture
from PIL import Image

QUAD = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
QUAD += "usemtl skin\nf 1/1 2/2 3/3 4/4\n"
VIEW = "--size 64x64 --view front --ortho-height 2 --shading unlit --aa off".split()
VIEW += ["--background", "ff00ff"]
RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
TILES = [RED, GREEN, BLUE, YELLOW]
PLAIN, HOLE = (0, 255, 255), (255, 0, 255)


def tiles(colors=TILES, size=32):
    """Four squares, in reading order."""
    return Image.fromarray(np.uint8(colors).reshape(2, 2, -1)).resize((size, size), Image.NEAREST)


def encoded(image, format="PNG", **options):
    stream = io.BytesIO()
    image.save(stream, format, **options)
    return stream.getvalue()


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


class Textures(TumbleTest):
    def draw(self, statements, library="ship.mtl", model="ship.obj"):
        """The colours of the quad's quarters, and the warnings."""
        self.write(model, f"mtllib {library}\n{QUAD}")
        if statements is not None:
            self.write(model.replace(".obj", ".mtl"), f"newmtl skin\nKd 0 1 1\n{statements}\n")
        warnings = self.tumble(model, *VIEW, "--output", "out.png").stderr
        with Image.open(self.folder / "out.png") as image:
            picture = np.asarray(image.convert("RGB")).astype(int)
        return picture[16::32, 16::32].reshape(4, 3), warnings

    def assert_shows(self, statements, colors, warning=None, **files):
        seen, warnings = self.draw(statements, **files)
        np.testing.assert_allclose(seen, colors, atol=12)
        if warning:
            self.assertRegex(warnings, warning)
            self.assertEqual(len(warnings.splitlines()), 1, warnings)
        else:
            self.assertEqual(warnings, "")

    def test_a_texture_is_found_where_its_author_meant(self):
        places = {
            "/home/artist/work/maps/wall.png": "ship/maps/wall.png",
            r"\\server\share\Wall.PNG": "ship/Textures/wall.png",
            "file:///C:/My%20Maps/old%20wall.png": "ship/old wall.png",
            "wall.png": "materials/textures/wall.png",
            "Стены/ÄŁČΩ.png": "ship/стены/äłčω.png",
            r"..\TEX\wall.png # from the archive": "tex/Wall.png",
            '-s 1 1 "wall #2 -o 1.png" -clamp off': "ship/wall #2 -o 1.png",
            "-s 1 1 01 wall.png": "ship/01 wall.png",
            "-s 1 1 1 wall.png": "ship/wall.png",
            "C:wall.png": "ship/wall.png",
            "-bm 1 7 walls.png": "ship/ship/7_walls.png",
        }
        for number, (name, place) in enumerate(places.items()):
            with self.subTest(name):
                self.write(f"{number}/{place}", encoded(tiles()))
                self.assert_shows(f"map_Kd {name}", TILES, model=f"{number}/ship/ship.obj")

    def test_the_exact_name_wins(self):
        for name in ("WALL.png", "textures/Wall.png", "wall.png"):
            self.write(name, encoded(tiles([BLUE] * 4)))
        self.write("Wall.png", encoded(tiles()))
        self.assert_shows("map_Kd Wall.png", TILES)

    def test_a_converted_texture_is_used_with_a_warning(self):
        self.write("wall.png", encoded(tiles()))
        self.assert_shows("map_Kd wall.dds", TILES, r"ship.mtl:3: .*wall.dds.*wall.png is used")

    def test_a_name_in_another_encoding_is_used_with_a_warning(self):
        composed, decomposed = "T\xfcr.png".encode(), "Tu\u0308r.png".encode()
        latin_1 = b"T\xfcr.png"
        pairs = [(composed, decomposed), (decomposed, composed)]
        pairs += [(latin_1, composed), (composed, latin_1), (latin_1, decomposed)]
        for number, (named, saved) in enumerate(pairs):
            with self.subTest(named=named, saved=saved):
                self.write(f"{number}/{os.fsdecode(saved)}", encoded(tiles()))
                self.write(f"{number}/ship.mtl", b"newmtl skin\nmap_Kd " + named)
                # Unicode's two spellings are one name, so nothing is guessed.
                warning = "is used instead" if latin_1 in (named, saved) else None
                self.assert_shows(None, TILES, warning, model=f"{number}/ship.obj")

    def test_of_two_lookalikes_neither_is_guessed(self):
        for name in ("T\xf6r.png", "T\xe4r.png"):
            self.write(name, encoded(tiles()))
        self.assert_shows("map_Kd T\xfcr.png", [PLAIN] * 4, "was not found in")

    def test_a_missing_texture_names_the_line_and_the_places(self):
        warning = r"^a/ship.mtl:3: texture 'lost.png' was not found in a/"
        self.assert_shows("map_Kd lost.png", [PLAIN] * 4, warning, model="a/ship.obj")

    def test_a_library_is_found_as_a_texture_is(self):
        self.write("Materials/My Ship.MTL", "newmtl skin\nKd 1 0 0\n")
        self.write("other.mtl", "newmtl other\n")
        names = (r'"D:\work\my ship.mtl"', "my ship.mtl other.mtl", "./my_ship.mtl ./other.mtl")
        for name in names:
            with self.subTest(name):
                self.assert_shows(None, [RED] * 4, library=name)

    def test_what_is_not_a_file_is_skipped(self):
        os.mkfifo(self.folder / "pipe")
        (self.folder / "folder").mkdir()
        (self.folder / "device").symlink_to(os.devnull)
        self.assert_shows("map_Kd device", [PLAIN] * 4, "was not found")
        said = self.tumble("ship.obj", "--info", "--confine", "/").stderr
        self.assertIn("is a pipe or a device", said)
        for name in ("pipe", "folder"):
            with self.subTest(name):
                warning = f"'{name}' is a .*{name}.*not a file"
                self.assert_shows(None, [(204,) * 3] * 4, warning, library=name, model="bare.obj")
                self.assert_shows(f"map_Kd {name}", [PLAIN] * 4, warning)

    def test_each_kind_of_image(self):
        clear = tiles([(*color, 0) for color in TILES])
        palette = tiles().quantize(4)
        png = encoded(tiles())
        mirrored = encoded(tiles().transpose(Image.Transpose.FLIP_LEFT_RIGHT), "TGA")
        files = {
            "GIF": encoded(palette, "GIF"),
            "TIFF": encoded(tiles(), "TIFF"),
            "TIFF with a private tag": encoded(tiles(), "TIFF", tiffinfo={50001: "scanner"}),
            "WebP": encoded(tiles(), "WEBP", lossless=True),
            "PPM": encoded(tiles(), "PPM"),
            "CMYK JPEG": encoded(tiles().convert("CMYK"), "JPEG"),
            "palette BMP": encoded(palette, "BMP"),
            "BMP with zero alpha": encoded(clear, "BMP"),
            "palette TGA": encoded(palette, "TGA"),
            "packed top-down TGA": encoded(tiles(), "TGA", rle=True, orientation=1),
            "right-to-left TGA": mirrored[:17] + bytes([mirrored[17] | 0x10]) + mirrored[18:],
            "TGA with zero alpha": encoded(clear, "TGA"),
            "PNG, bad profile": png[:33] + png_chunk(b"iCCP", b"x\0\0" + bytes(99)) + png[33:],
            "PNG with a gamma": png[:33] + png_chunk(b"gAMA", struct.pack(">I", 100000)) + png[33:],
        }
        for kind, content in files.items():
            with self.subTest(kind):
                self.write("image", content)
                self.assert_shows("map_Kd image", TILES)

    def test_each_kind_of_transparency(self):
        alpha = tiles([(*RED, 255), (*GREEN, 0), (*BLUE, 255), (*YELLOW, 255)])
        palette = tiles().quantize(4)
        files = {
            "TGA": encoded(alpha, "TGA"),
            "colour key": encoded(tiles(), transparency=GREEN),
            "palette PNG": encoded(palette, transparency=palette.getpixel((31, 0))),
            "GIF": encoded(palette, "GIF", transparency=palette.getpixel((31, 0))),
        }
        for kind, content in files.items():
            with self.subTest(kind):
                self.write("image", content)
                self.assert_shows("map_Kd image", [RED, HOLE, BLUE, YELLOW])

    def test_a_grey_tga_with_alpha(self):
        greys = tiles([(200,) * 3 + (255,), (0, 0, 0, 0), (31,) * 3 + (255,), (255,) * 4])
        for is_packed in False, True:
            self.write("image", encoded(greys.convert("LA"), "TGA", rle=is_packed))
            self.assert_shows("map_Kd image", [(200,) * 3, HOLE, (31,) * 3, (255,) * 3])

    def test_a_mask_of_any_size_cuts_a_texture_or_a_colour(self):
        self.write("wall.png", encoded(tiles()))
        for size in (8, 100):
            self.write("mask.png", encoded(tiles([(200,) * 3, (50,) * 3] * 2, size)))
            self.assert_shows("map_Kd wall.png\nmap_d mask.png", [RED, HOLE, BLUE, HOLE])
            self.assert_shows("map_d mask.png", [PLAIN, HOLE, PLAIN, HOLE])
        self.assert_shows("map_Kd wall.png\nmap_d lost.png", TILES, "lost.png")

    def test_a_mask_follows_its_own_options(self):
        self.write("wall.png", encoded(tiles()))
        self.write("mask.png", encoded(tiles([(0,) * 3] + [(255,) * 3] * 3)))
        both = tiles([(*RED, 0), (*GREEN, 255), (*BLUE, 255), (*YELLOW, 255)])
        self.write("both.png", encoded(both))
        cases = {
            "map_Kd wall.png\nmap_d -o .5 0 mask.png": [RED, HOLE, BLUE, YELLOW],
            "map_Kd wall.png\nmap_d -o 0 .5 mask.png": [RED, GREEN, HOLE, YELLOW],
            "map_Kd -o .5 0 wall.png\nmap_d mask.png": [HOLE, RED, YELLOW, BLUE],
            "map_Kd -s 3 3 wall.png\nmap_d mask.png": [HOLE, BLUE, GREEN, RED],
            "map_Kd wall.png\nmap_d -s 3 3 mask.png": [RED, GREEN, BLUE, HOLE],
            "map_Kd wall.png\nmap_d -s .4 .4 -o 0 .5 mask.png": [HOLE] * 4,
            "map_Kd wall.png\nmap_d -clamp on -o -.5 0 mask.png": [HOLE, HOLE, BLUE, YELLOW],
            "map_Kd both.png\nmap_d -o .5 0 both.png": [RED, HOLE, BLUE, YELLOW],
            "map_d -o .5 0 mask.png": [PLAIN, HOLE, PLAIN, PLAIN],
        }
        for statements, colors in cases.items():
            with self.subTest(statements):
                self.assert_shows(statements, colors)
        statements = "map_Kd -o .5 0 lost.png\nmap_d mask.png"
        self.assert_shows(statements, [HOLE] + [PLAIN] * 3, "lost.png")

    def test_a_header_that_claims_too_much_is_named(self):
        png, jpeg = encoded(tiles()), encoded(tiles(), "JPEG")
        tga, bmp = encoded(tiles(), "TGA"), encoded(tiles(), "BMP")
        frame = jpeg.index(b"\xff\xc0") + 5
        for side, cause in ((16000, "too short for the 16000x16000"), (60000, "limit of 16384")):
            header = png_chunk(b"IHDR", struct.pack(">II", side, side) + png[24:29])
            files = {
                "PNG": png[:8] + header + png[33:],
                "JPEG": jpeg[:frame] + struct.pack(">HH", side, side) + jpeg[frame + 4 :],
                "TGA": tga[:12] + struct.pack("<HH", side, side) + tga[16:],
                "BMP": bmp[:18] + struct.pack("<ii", side, -side) + bmp[26:],
            }
            for kind, content in files.items():
                with self.subTest(kind, side=side):
                    self.write("image", content)
                    self.assert_shows("map_Kd image", [PLAIN] * 4, cause)

    def test_the_size_of_every_other_format_is_checked_before_decoding(self):
        wide = Image.new("RGB", (16385, 1))
        webp, gif = encoded(tiles(), "WEBP", exif=b"Exif\0\0x"), encoded(tiles(), "GIF")
        files = {
            "TIFF": encoded(wide, "TIFF", compression="tiff_lzw"),
            "big-endian TIFF": encoded(Image.new("I;16B", wide.size), "TIFF"),
            "PPM": b"P6 # a comment\n16385 1 255\n",
            "QOI": b"qoif" + struct.pack(">II", 16385, 1) + bytes([3, 0]),
            "WebP": webp[:24] + (16384).to_bytes(3, "little") + bytes(3) + webp[30:],
            "GIF": gif[:6] + struct.pack("<HH", 16385, 1) + gif[10:],
            "OS/2 BMP": b"BM" + struct.pack("<IIIIHHHH", 0, 0, 26, 12, 16385, 1, 1, 24),
        }
        for kind, content in files.items():
            with self.subTest(kind):
                self.write("image", content)
                self.assert_shows("map_Kd image", [PLAIN] * 4, "is 16385x1, past the limit")

    def test_a_tiff_is_a_mask_by_its_grey_and_keeps_its_colours_under_alpha(self):
        self.write("mask.tif", encoded(tiles([(200,) * 3, (50,) * 3] * 2), "TIFF"))
        self.assert_shows("map_d mask.tif", [PLAIN, HOLE, PLAIN, HOLE])
        self.write("wall.tif", encoded(tiles([(*color, 150) for color in TILES]), "TIFF"))
        self.assert_shows("map_Kd wall.tif", TILES)

    def test_every_png_filter_gives_every_texel(self):
        random = np.random.default_rng(1)
        for color_type, mode in ((0, "L"), (2, "RGB"), (6, "RGBA")):
            # Any bytes are valid differences. Small ones make the ties that Paeth has to break.
            lines = random.choice(np.uint8([0, 1, 2, 255, 254, 97]), (64, 1 + 64 * len(mode)))
            lines[:, 0] = (np.arange(64) + color_type + 2) % 5
            stream = zlib.compress(lines.tobytes())
            chunks = [(b"IHDR", struct.pack(">IIBBBBB", 64, 64, 8, color_type, 0, 0, 0))]
            chunks += [(b"IDAT", stream[:1]), (b"IDAT", stream[1:]), (b"IEND", b"")]
            with self.subTest(mode):
                content = b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)
                expected = read_picture(self.write("image", content))
                expected[expected[..., 3] < 128] = (*HOLE, 255)
                self.assertEqual(self.draw("map_Kd image")[1], "")
                seen = read_picture(self.folder / "out.png")
                np.testing.assert_allclose(seen[..., :3], expected[..., :3], atol=2)

    def test_a_large_image_of_each_kind_shows_near_and_far(self):
        for kind in ("PNG", "JPEG", "TGA", "BMP", "TIFF", "WEBP", "PPM"):
            with self.subTest(kind):
                self.write("image", encoded(tiles(size=512), kind))
                self.assert_shows("map_Kd image", TILES)
                self.assert_shows("map_Kd -s .08 .08 -o .46 .46 image", TILES)

    def test_a_reduced_jpeg_looks_like_the_whole_one(self):
        noise = np.random.default_rng(1).integers(0, 256, (128, 128, 3), np.uint8)
        for size in ((2048, 2048), (2048, 1030), (1001, 999)):
            jpeg = self.write("image", encoded(Image.fromarray(noise).resize(size), "JPEG"))
            self.draw("map_Kd image")
            view = ("ship.obj", *VIEW, "--size", "200x200")
            with self.subTest(size), Image.open(jpeg) as whole:
                reduced = self.picture(*view)
                self.write("image", encoded(whole, "BMP"))
                self.assertLess(np.abs(reduced - self.picture(*view))[..., :3].mean(), 1.5)

    def test_a_report_warns_of_a_large_damaged_image_without_drawing(self):
        png = bytearray(encoded(tiles(size=512)))
        jpeg = encoded(tiles(size=512), "JPEG")
        for content, cause in ((png[:-200], "cut short"), (jpeg[:100], "damaged JPEG")):
            self.write("image", content)
            self.assert_shows("map_Kd image", [PLAIN] * 4, cause)
            self.assertRegex(self.tumble("ship.obj", "--info").stderr, cause)

    def test_damage_that_only_decoding_finds_is_still_a_warning(self):
        png = encoded(tiles(size=512))
        self.write("image", png[:33] + png_chunk(b"IDAT", b"\x78\x9c" + b"\xff" * 999) + png[-12:])
        self.assert_shows("map_Kd image", [PLAIN] * 4, "ship.obj: texture 'image' is a damaged PNG")

    def test_a_damaged_image_is_one_warning(self):
        causes = {b"": "is empty", encoded(tiles())[:-30]: "cut short", b"PVR " * 40: "not a PNG"}
        for content, cause in causes.items():
            self.write("image", content)
            self.assert_shows("map_Kd image", [PLAIN] * 4, cause)

    def test_a_large_image_is_the_same_on_many_threads(self):
        noise = np.random.default_rng(1).integers(130, 256, (90, 130, 4), np.uint8)
        photo = Image.fromarray(noise).resize((2104, 2056), Image.BILINEAR)
        view = ("ship.obj", *VIEW, "--size", "1200x1200")
        for mode, format in (("L", "PNG"), ("RGB", "PNG"), ("RGBA", "PNG"), ("RGB", "JPEG")):
            self.write("image", encoded(photo.convert(mode), format, compress_level=1))
            self.write("ship.obj", f"mtllib ship.mtl\n{QUAD}")
            self.write("ship.mtl", "newmtl skin\nmap_Kd image\n")
            alone, together = (self.picture(*view, "--threads", count) for count in (1, 5))
            with self.subTest(mode=mode, format=format):
                self.assertTrue(alone[..., :3].std() > 10 and np.array_equal(alone, together))
