"""LAZ and E57, and a cloud that is too large to keep its doubles."""

import math
import struct

import numpy as np
from cloud_files import las, wkt
from harness import TumbleTest, needs
from scan_files import compress, e57
from squares import QUARTERS, VIEW

CORNERS = np.array([(-0.5, 0.5, 0), (0.5, 0.5, 0), (-0.5, -0.5, 0), (0.5, -0.5, 0)])


def survey(count, form, **options):
    """A LAS file of a thousand random records, repeated with other positions."""
    random = np.random.default_rng(form)
    colors, classes = random.integers(0, 256, (1000, 3)), random.integers(-1, 9, 1000)
    file = las(np.zeros((1000, 3)), colors, colors[:, 0], classes, form, **options)
    start, size = struct.unpack_from("<I5xH", file, 96)
    records = np.resize(np.frombuffer(file, np.uint8, offset=start), (count, size))
    records[:, :12] = random.integers(0, 10**6, (count, 3), "<i4").view(np.uint8)
    header = bytearray(file[:start])
    struct.pack_into("<I", header, 247 if form >= 6 else 107, count)
    return header + records.tobytes()


def cartesian(points):
    return dict(zip(["cartesianX", "cartesianY", "cartesianZ"], np.transpose(points)))


@needs("laz")
class Laz(TumbleTest):
    def test_a_laz_is_the_same_cloud_as_its_las_on_any_threads(self):
        feet = wkt('PROJCS["a",UNIT["foot",0.3048]]')
        for form, chunk_size in (3, 7000), (7, 50000), (0, 2**21):
            plain = self.write("a.las", survey(110000, form, vlrs=[feet], shift=(5e5, 4e6, 0)))
            compress(plain, self.folder / "a.laz", chunk_size)
            for key in "points", "bounds", "unit", "ignored":
                self.assertEqual(self.info("a.laz")[key], self.info("a.las")[key])
            for channel, threads in ("color", 1), ("class", 3), ("intensity", 2):
                flags = "--size", "64x64", "--threads", threads, "--shading", "unlit"
                flags += () if channel == "color" else ("--channel", channel)
                expected = self.picture("a.las", *flags)
                np.testing.assert_equal(self.picture("a.laz", *flags), expected)

    def test_a_download_that_broke_off_is_refused(self):
        compress(self.write("a.las", survey(5000, 1)), self.folder / "a.laz", 1000)
        self.write("a.laz", (self.folder / "a.laz").read_bytes()[:20000])
        self.assertIn("cut short", self.tumble("a.laz", "--info", status=1).stderr)


@needs("e57")
class E57(TumbleTest):
    def test_every_kind_of_number_gives_the_same_points_and_colours(self):
        for white, points in [
            (255, CORNERS),
            (4095, CORNERS.astype("f4")),
            (65535, (1000 * CORNERS).astype(int)),
        ]:
            channels = np.transpose(QUARTERS) * white // 255
            fields = {"unknown": [1, 2**61, 3, 4]} | cartesian(points)
            fields |= dict(zip(["colorRed", "colorGreen", "colorBlue"], channels))
            limits = f"<colorLimits><colorRedMaximum>{white}</colorRedMaximum></colorLimits>"
            self.write("a.e57", e57((limits, fields)))
            self.assertEqual(self.tumble("a.e57", "--info").stderr, "")
            flags = "--up", "y", "--point-size", 6, "--shading", "unlit"
            picture = self.picture("a.e57", *VIEW, *flags)
            np.testing.assert_equal(picture[10::20, 10::20, :3].reshape(4, 3), QUARTERS)

    def test_each_scan_is_a_named_part_at_its_pose(self):
        turned = """<name>hall</name><pose><rotation><w>0.7071067812</w><x/><y/><z>0.7071067812</z>
            </rotation><translation><x>500000</x><y>7</y><z/></translation></pose>"""
        line = cartesian([(1.0, 0, 0), (2, 0, 0)])
        info = self.info(self.write("a.e57", e57((turned, line), ("", line))))
        self.assertEqual([part["name"] for part in info["parts"]], ["hall", "scan 2"])
        self.assertEqual((info["up"], info["unit"]), ("z", "meter"))
        np.testing.assert_allclose(info["bounds"], [[1, 0, 0], [500000, 9, 0]], atol=1e-6)

    def test_spherical_points_are_placed_and_invalid_ones_left_out(self):
        fields = {
            "sphericalRange": [2.0, 3.0, 90.0],
            "sphericalAzimuth": [math.pi / 2, 0, 0],
            "sphericalElevation": [0, math.pi / 6, 0],
            "sphericalInvalidState": [0, 0, 1],
        }
        info = self.info(self.write("a.e57", e57(("", fields))))
        np.testing.assert_allclose(info["bounds"], [[0, 0, 0], [2.598076, 2, 1.5]], atol=1e-6)

    def test_a_scan_of_several_rounds_keeps_its_streams_in_step(self):
        steps = np.arange(150000)
        fields = cartesian(np.stack([steps % 7, steps % 2, steps * 0 + 5], 1))
        fields["cartesianInvalidState"] = 2 * (steps % 7 == 6)
        fields["intensity"] = steps % 8
        info = self.info(self.write("a.e57", e57(("", fields), packet_bytes=3001)))
        self.assertEqual(info["points"], np.sum(steps % 7 != 6))
        np.testing.assert_allclose(info["bounds"], [[0, 0, 0.005], [0.005, 0.001, 0.005]])

    def test_damage_is_named(self):
        whole = e57(("", cartesian(np.ones((99, 3)))))
        for content, status, cause in [
            (whole[:3000], 1, "cut short"),
            (whole.replace(b"<data3D>", b"<data3D<"), 1, "XML"),
            (e57(("", cartesian(np.ones((9999, 3), int)))), 1, "claims 9999 points"),
            (whole[:1023] + bytes([whole[1023] ^ 1]) + whole[1024:], 0, "checksums"),
        ]:
            said = self.tumble(self.write("a.e57", content), "--info", status=status).stderr
            self.assertIn(cause, said)


class Large(TumbleTest):
    def test_a_large_survey_keeps_its_place_without_its_doubles(self):
        file = survey(300000, 0, shift=(512345, 5432109, 0))
        info = self.info(self.write("a.las", file))
        np.testing.assert_allclose(info["bounds"][0], [512345, 5432109, 0], rtol=0, atol=0.05)
        flags = "--size", "32x32", "--channel", "height"
        near = self.picture(self.write("b.las", survey(300000, 0)), *flags)
        np.testing.assert_allclose(self.picture("a.las", *flags), near, atol=1)
