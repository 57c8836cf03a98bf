"""--channel, on a square whose every quantity is known."""

import numpy as np

from gltf_files import square
from harness import TumbleTest
from shapes import box, obj
from squares import QUARTERS, VIEW, texture

GREY = [0x8A] * 3


class Channels(TumbleTest):
    def quarters(self, file, channel, *flags):
        model = self.write("a.glb", file.glb())
        picture = self.picture(model, *VIEW, "--channel", channel, *flags)
        return picture[10::20, 10::20, :3].reshape(4, 3)

    def test_a_material_s_numbers_are_greys_from_their_maps(self):
        file = square(metallicFactor=0.4, roughnessFactor=0.8, textured=True)
        np.testing.assert_equal(self.quarters(file, "metallic"), 102)
        image = file.texture(texture())
        file.material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = image
        file.material["occlusionTexture"] = image | {"strength": 0.6}
        for channel, greys in [
            ("metallic", [0, 0, 102, 102]),
            ("roughness", [0, 204, 0, 204]),
            ("occlusion", [255, 102, 102, 255]),
        ]:
            np.testing.assert_equal(self.quarters(file, channel), np.repeat(greys, 3).reshape(4, 3))

    def test_emission_is_its_colour(self):
        file = square()
        np.testing.assert_equal(self.quarters(file, "emission"), 0)
        file.material.update(emissiveFactor=[1, 1, 1], emissiveTexture=file.texture(texture()))
        np.testing.assert_equal(self.quarters(file, "emission"), QUARTERS)

    def test_fronts_are_blue_and_backs_red_also_in_a_mirror(self):
        for flags, strongest in [((), 2), (("--scale", "-1,1,1"), 2), (("--eye", "0,0,-5"), 0)]:
            seen = self.quarters(square(), "facing", "--cull", "none", *flags)
            np.testing.assert_equal(seen.argmax(axis=1), strongest)

    def test_the_checker_has_sixteen_squares_a_side(self):
        model = self.write("a.glb", square().glb())
        blue = self.picture(model, *VIEW, "--size", "256x256", "--channel", "uv")[8, :, 2]
        self.assertEqual(np.count_nonzero(np.diff(blue > blue.mean())), 15)

    def test_each_part_has_a_colour_and_height_rises_anywhere(self):
        boxes = obj(a=box((-1, -1, -1), (0, 1, 0)), b=box((0, -1, -1), (1, 1, 0)))
        flags = self.write("a.obj", boxes), *VIEW
        parts = self.picture(*flags, "--channel", "parts")[..., :3]
        self.assertEqual(len(np.unique(parts.reshape(-1, 3), axis=0)), 2)
        np.testing.assert_equal(self.picture(*flags, "--channel", "class")[20, 10, :3], GREY)

        near = self.picture(*flags, "--channel", "height")[..., :3]
        self.assertTrue((np.diff(near[:, 10].sum(axis=1)[::8]) < 0).all())
        away = "--translate", "0,5e6,0", "--eye", "0,5e6,5", "--target", "0,5e6,0"
        far = self.picture(*flags, "--channel", "height", *away)[..., :3]
        np.testing.assert_allclose(far, near, atol=2)
