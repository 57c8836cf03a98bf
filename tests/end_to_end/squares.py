"""One textured square, for tests to write in each format and to find again in its picture."""

import io

import numpy as np
from PIL import Image

from harness import TumbleTest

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
