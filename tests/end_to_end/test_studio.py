"""The studio's flags, and the materials of glTF and MTL in its light."""

import io

import numpy as np
from PIL import Image

from gltf_files import TOP_DOWN_TEXCOORDS, square
from harness import CUBE, TumbleTest, needs
from image_files import exr
from squares import QUARTERS, VIEW, texture

QUAD = "mtllib a.mtl\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
QUAD += "vn 0.6 0 0.8\nusemtl paint\nf 1/1/1 2/2/1 3/3/1 4/4/1\n"
SMALL = "--size", "120x120"
MATTE = {"KHR_materials_specular": {"specularFactor": 0}}


def radiance_file(pixels):
    """Rows of linear colours under 2, without run-length encoding."""
    steps = np.uint8(np.array(pixels) * 128)
    height, width, _ = steps.shape
    header = f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {width}\n"
    return header.encode() + np.dstack([steps, np.full((height, width), 129, np.uint8)]).tobytes()


def plain_image(*color, side=16):
    file = io.BytesIO()
    Image.new("RGBA", (side, side), color).save(file, "PNG")
    return file.getvalue()


def shown(light):
    """What a grey light from 0.08 to 0.8 comes out as: the tone curve takes 0.04 off it."""
    return 255 * (1.055 * (light - 0.04) ** (1 / 2.4) - 0.055)


class StudioTest(TumbleTest):
    def quarters(self, model, *flags):
        path = self.write("a.glb", model.glb()) if isinstance(model, dict) else model
        return self.picture(path, *VIEW, *flags)[10::20, 10::20, :3].reshape(4, 3)

    def from_mtl(self, statements):
        self.write("a.mtl", f"newmtl paint\n{statements}\n")
        return self.quarters(self.write("a.obj", QUAD))


class Environments(StudioTest):
    def light(self, pixels):
        return "--environment", self.write("sky.hdr", radiance_file(pixels))

    def test_each_stop_doubles_the_light_and_leaves_the_background(self):
        even = self.light([[(0.25,) * 3]])
        for stops in -1, 0, 1.5:
            seen = self.quarters(square(), *even, "--exposure", stops)
            np.testing.assert_allclose(seen, shown(0.25 * 2**stops), atol=1.5)
        picture = self.picture(CUBE, *SMALL, *even, "--exposure", 3, "--background", "80c0ff")
        self.assertEqual(tuple(picture[0, 0]), (0x80, 0xC0, 0xFF, 255))

    def test_the_middle_is_x_and_three_quarters_across_is_z(self):
        minus_x, minus_z, x, z = (0.5, 0.5, 0), (0, 0.5, 0), (0.5, 0, 0), (0, 0, 0.5)
        sky = self.light([np.roll(np.repeat([minus_x, minus_z, x, z], 4, axis=0), -2, axis=0)])
        mirror = square(roughnessFactor=0)
        del mirror.primitive["attributes"]["NORMAL"]
        for flags, expected in [
            ((), z),
            (("--light-angle", 90), minus_x),
            (("--light-angle", -90), x),
            (("--rotate", "0,45,0", "--ortho-height", 1), x),
            (("--rotate", "0,90,0", "--eye", "5,0,0"), x),
        ]:
            with self.subTest(flags):
                seen = self.quarters(mirror, *sky, *flags)
                np.testing.assert_allclose(seen[0], np.array(expected) * 2 * 188, atol=3)

    @needs("exr")
    def test_an_exr_lights_as_the_same_radiance_picture_does(self):
        sky = np.random.default_rng(1).choice([0.125, 0.5, 1.75], (8, 16, 3))
        for planes, pixels in (dict(zip("RGB", sky.transpose(2, 0, 1))), sky), (
            {"Y": sky[..., 0]},
            sky[..., [0, 0, 0]],
        ):
            flags = "--exposure", -2, "--environment", self.write("sky.exr", exr(planes))
            expected = self.picture(CUBE, *SMALL, "--exposure", -2, *self.light(pixels))
            np.testing.assert_allclose(self.picture(CUBE, *SMALL, *flags), expected, atol=1)
        cut = self.write("cut.exr", exr(planes)[:-9])
        failed = self.tumble(CUBE, "--environment", cut, "--output", "a.png", status=1)
        self.assertIn("damaged EXR", failed.stderr)

    def test_a_backdrop_shows_the_environment_in_every_shading(self):
        minus_x, minus_z, x, z = (0.5, 0.5, 0), (0, 0.5, 0), (0.5, 0, 0), (0, 0, 0.5)
        around = np.roll(np.repeat([minus_x, minus_z, x, z], 16, axis=0), -8, axis=0)
        sky = self.light([around] * 24 + [np.zeros((64, 3))] * 8)
        for flags, expected in [
            (("--azimuth", 0), minus_z),
            (("--azimuth", 90, "--aa", "off"), minus_x),
            (("--azimuth", 180, "--shading", "unlit"), z),
            (("--azimuth", -90, "--ortho", "--style", "wireframe"), x),
            (("--azimuth", 0, "--light-angle", 90, "--backdrop", 0.1), x),
            (("--elevation", 89), (0, 0, 0)),
        ]:
            with self.subTest(flags):
                seen = self.picture(CUBE, *SMALL, *sky, "--elevation", 0, "--backdrop", 0, *flags)
                np.testing.assert_allclose(seen[1, 60], [*np.array(expected) * 376, 255], atol=3)
        self.tumble(CUBE, "--backdrop", 1.5, status=2)

    def test_more_blur_leaves_less_of_a_backdrops_detail(self):
        stripes = self.light([[(0.5,) * 3, (0.1,) * 3] * 16])
        view = CUBE, *SMALL, *stripes, "--elevation", 0, "--backdrop"
        spreads = [self.picture(*view, blur)[1, :, 0].std() for blur in (0, 0.2, 1)]
        self.assertGreater(spreads[0], spreads[1] + 3)
        self.assertGreater(spreads[1], spreads[2] + 3)

    def test_each_preset_has_its_own_light_and_the_last_flag_counts(self):
        def light(*names):
            flags = [f"--environment={name}" for name in names]
            return self.quarters(square(metallicFactor=0), *flags)[0].astype(int)

        np.testing.assert_equal(light("missing.hdr", "sunset", "studio"), light())
        sunset, overcast = light("sunset"), light("overcast")
        self.assertGreater(sunset[0], sunset[2] + 30)
        self.assertLess(np.ptp(overcast), 8)
        self.assertGreater(light("daylight").min(), 180)

    def test_runs_and_plain_rows_give_the_same_picture(self):
        pixels = np.repeat(np.random.default_rng(1).random((4, 2, 3)), 8, axis=1)
        header, size, plain = radiance_file(pixels).partition(b"+X 16\n")
        packed = b""
        for row in np.frombuffer(plain, np.uint8).reshape(4, 16, 4):
            packed += b"\2\2\0\x10" + b"".join(bytes([136, c[0], 8, *c[8:]]) for c in row.T)
        view = CUBE, *SMALL, "--backdrop", 0
        seen = self.picture(*view, "--environment", self.write("b.hdr", header + size + packed))
        np.testing.assert_equal(seen, self.picture(*view, *self.light(pixels)))

    def test_an_occlusion_map_dims_by_its_red_and_its_strength(self):
        file = square()
        file.material["occlusionTexture"] = file.texture(texture()) | {"strength": 0.5}
        seen = self.quarters(file, *self.light([[(0.5,) * 3]]))
        np.testing.assert_allclose(seen[:, 1], shown(np.array([0.5, 0.25, 0.25, 0.5])), atol=1.5)

    def test_a_bad_file_is_refused_with_the_cause(self):
        header = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n"
        for content, cause in [
            (texture(), "is not a Radiance picture"),
            (b"", "sky.hdr"),
            (radiance_file(np.ones((4, 4, 3)))[:-9], "is cut short or damaged"),
            (header + b"-Y 1 +X 16\n\2\2\0\x10\x88\1", "is cut short or damaged"),
            (header + b"-Y 16000 +X 16000\n", "is cut short or damaged"),
            (header + b"-Y 1 +X 20000\n", "is over 16384 pixels a side"),
        ]:
            with self.subTest(content[-20:]):
                flags = "--environment", self.write("sky.hdr", content), "--output", "a.png"
                self.assertIn(cause, self.tumble(CUBE, *flags, status=1).stderr)


class Flags(StudioTest):
    def test_a_background_that_is_named_has_no_ground_shadow_unless_asked(self):
        def has_shadow(*flags):
            off = self.picture(CUBE, *SMALL, *flags, "--ground", "off")
            return (self.picture(CUBE, *SMALL, *flags) != off).any()

        self.assertTrue(has_shadow())
        self.assertFalse(has_shadow("--aa", "off"))
        self.assertTrue(has_shadow("--ground", "on", "--aa", "off"))
        self.assertFalse(has_shadow("--background", "ffffff"))
        self.assertTrue(has_shadow("--background", "ffffff", "--ground", "on"))
        self.assertTrue(has_shadow("--ground", "on", "--background", "none"))

    def test_shadows_only_darken(self):
        file = square(metallicFactor=0)
        file["nodes"] = [{"mesh": 0, "children": [1]}]
        file.add("nodes", {"mesh": 0, "translation": [-0.5, 0.5, 0.5], "scale": [0.3] * 3})
        view = self.write("a.glb", file.glb()), *VIEW, "--aa", "on", "--light-angle", 20
        loss = self.picture(*view, "--shadows", "off") - self.picture(*view)
        self.assertEqual(loss.min(), 0)
        self.assertGreater(loss.max(), 15)

    def test_each_file_takes_its_colour_unless_it_has_its_own(self):
        def quarter(name, x, y, head=""):
            corners = "".join(f"v {x + i} {y + j} 0\n" for i, j in ((0, 0), (1, 0), (1, 1), (0, 1)))
            return self.write(name, f"{head}{corners}f 1 2 3 4\n")

        self.write("own.mtl", "newmtl white\nKd 1 1 1\n")
        files = quarter("a.obj", -1, 0), quarter("b.obj", 0, 0), quarter("c.obj", -1, -1)
        files += (quarter("d.obj", 0, -1, "mtllib own.mtl\nusemtl white\n"),)
        colors = [f"--color={color}" for color in ("ff0000", "00ff00", "0000ff", "123456")]
        np.testing.assert_equal(self.quarters(*files, *colors, "--shading", "unlit"), QUARTERS)


class Materials(StudioTest):
    def test_emission_follows_its_map_its_set_and_its_strength(self):
        file = square(metallicFactor=0, baseColorFactor=[0, 0, 0, 1])
        strength = {"KHR_materials_emissive_strength": {"emissiveStrength": 2}}
        file.material.update(emissiveFactor=[0.25] * 3, extensions=MATTE | strength)
        file.material["emissiveTexture"] = file.texture(texture())
        expected = np.array([(188, 0, 0), (0, 188, 0), (0, 0, 188), (shown(0.5),) * 3])
        np.testing.assert_allclose(self.quarters(file), expected, atol=1.5)

        file.material["occlusionTexture"] = file.texture(texture())
        file.material["emissiveTexture"]["texCoord"] = 1
        mirrored = [(1 - u, v) for u, v in TOP_DOWN_TEXCOORDS]
        file.primitive["attributes"]["TEXCOORD_1"] = file.accessor(mirrored)
        np.testing.assert_allclose(self.quarters(file), expected[[1, 0, 3, 2]], atol=1.5)

    def test_a_plain_map_does_what_its_factor_does(self):
        # The image is large, so that it is not decoded until a frame asks for it.
        image, (red, green, blue, alpha) = plain_image(51, 102, 153, 204, side=512), (1, 2, 3, 4)
        linear = [((channel / 5 + 0.055) / 1.055) ** 2.4 for channel in (red, green, blue)]
        for extension, name, value, others in [
            ("specular", "specular", alpha / 5, {"specularColorFactor": [6] * 3}),
            ("specular", "specularColor", linear, {}),
            ("clearcoat", "clearcoat", red / 5, {"clearcoatRoughnessFactor": 0.9}),
            ("clearcoat", "clearcoatRoughness", green / 5, {"clearcoatFactor": 1}),
            ("sheen", "sheenColor", linear, {"sheenRoughnessFactor": 1}),
            ("sheen", "sheenRoughness", alpha / 5, {"sheenColorFactor": [1] * 3}),
            ("transmission", "transmission", red / 5, {}),
        ]:
            with self.subTest(name):
                file = square(metallicFactor=0, roughnessFactor=0.5, baseColorFactor=[0.1] * 4)
                settings = others | {name + "Factor": value}
                file.material["extensions"] = {"KHR_materials_" + extension: settings}
                flags = "--light-angle", 100, "--exposure", 1
                by_factor = self.quarters(file, *flags)
                settings[name + "Factor"] = np.ones_like(value).tolist()
                self.assertGreater(np.abs(self.quarters(file, *flags) - by_factor).max(), 3)
                settings[name + "Texture"] = file.texture(image)
                np.testing.assert_allclose(self.quarters(file, *flags), by_factor, atol=1)

    def test_mtl_and_gltf_agree_on_roughness_and_metal(self):
        red = {"baseColorFactor": [1, 0, 0, 1]}
        expected = self.quarters(square(roughnessFactor=0.2, metallicFactor=0.8, **red))
        self.assertGreater(np.abs(self.from_mtl("Kd 1 0 0") - expected).max(), 10)
        np.testing.assert_allclose(self.from_mtl("Kd 1 0 0\nPr 0.2\nPm 0.8"), expected, atol=1)

        self.write("r.png", plain_image(51, 51, 51, side=512))
        self.write("m.png", plain_image(204, 204, 204, side=512))
        mapped = self.from_mtl("Kd 1 0 0\nPr 0.9\nmap_Pr r.png\nmap_Pm m.png")
        np.testing.assert_allclose(mapped, expected, atol=1)
        file = square(**red)
        image = file.texture(plain_image(0, 51, 204, side=512))
        file.material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = image
        np.testing.assert_allclose(self.quarters(file), expected, atol=1)

    def test_a_declared_normal_map_is_used_whatever_its_pixels(self):
        # This is grey, and no unit vector. It leans toward the texture's top right.
        self.write("n.png", plain_image(160, 160, 160))
        flat = self.from_mtl("")
        np.testing.assert_equal(self.from_mtl("bump n.png"), flat)
        self.assertGreater(np.abs(self.from_mtl("norm n.png") - flat).max(), 10)
