"""--print: what each mode draws, decoded and compared with --output."""

import base64
import re

import numpy as np

from harness import CUBE, DIE, TumbleTest, needs
from terminals import SEQUENCE, PseudoTerminal, sphere, terminal_environment

ON_BLUE = ("--background", "000064")


def decode_blocks(text):
    """Two pixels a cell from true colour half blocks; the terminal's own background is -1."""
    rows = []
    for line in text.splitlines():
        inks, upper, lower = {3: (-1,) * 3, 4: (-1,) * 3}, [], []
        for parameters, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            for layer, color in re.findall(r"([34])(?:8;2;(\d+;\d+;\d+)|9)", parameters):
                inks[int(layer)] = tuple(map(int, (color or "-1;-1;-1").split(";")))
            if character:
                upper.append(inks[3 if character == "▀" else 4])
                lower.append(inks[3 if character == "▄" else 4])
        rows += [upper, lower]
    width = max(map(len, rows))
    return np.array([row + [(-1,) * 3] * (width - len(row)) for row in rows])


def decode_sixel(text):
    width, height, body = re.search(r'\x1bP[\d;]*q"1;1;(\d+);(\d+)(.*?)\x1b\\', text, re.S).groups()
    pixels = np.full((int(height), int(width), 3), -1)
    colors, x, y = {}, 0, 0
    for token in re.finditer(r"#(\d+)(?:;2;(\d+;\d+;\d+))?|(?:!(\d+))?([?-~])|([$-])", body):
        register, percentages, count, sixel, movement = token.groups()
        if percentages:
            colors[register] = [round(int(value) * 2.55) for value in percentages.split(";")]
        if register:
            color = colors[register]
        elif sixel:
            end = x + int(count or 1)
            for bit in range(6):
                if (ord(sixel) - 63) >> bit & 1:
                    pixels[y + bit, x:end] = color
            x = end
        else:
            x, y = 0, y + 6 * (movement == "-")
    return pixels


def decode_kitty(text):
    chunks = re.findall(r"\x1b_G([^;\x1b]*);?([^\x1b]*)\x1b\\", text[text.index("\x1b_Ga=T") :])
    keys = dict(pair.split("=") for pair in chunks[0][0].split(","))
    # The protocol splits one base64 text, so only its end may have padding.
    assert all(len(payload) <= 4096 and "=" not in payload for _, payload in chunks[:-1])
    data = base64.b64decode("".join(payload for _, payload in chunks), validate=True)
    pixels = np.frombuffer(data, np.uint8).reshape(int(keys["v"]), int(keys["s"]), 4)
    return pixels.astype(int), keys


def ascii_mask(text):
    lines = SEQUENCE.sub("", text).splitlines()
    return np.array([[character != " " for character in line.ljust(200)] for line in lines])


def extent(mask):
    rows, columns = np.nonzero(mask)
    return np.ptp(columns) + 1, np.ptp(rows) + 1


def count_pieces(mask):
    """Of cells that touch at a side or a corner."""
    left, pieces = set(zip(*np.nonzero(mask))), 0
    while left:
        pieces += 1
        frontier = [left.pop()]
        while frontier:
            y, x = frontier.pop()
            near = left & {(y + dy, x + dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1)}
            left -= near
            frontier += near
    return pieces


@needs("terminal")
class PrintTest(TumbleTest):
    def printed(self, *arguments, status=0, **variables):
        """Into a pipe, with no terminal anywhere, so a cell is 10 by 20 pixels."""
        environment = terminal_environment(**({"COLORTERM": "truecolor"} | variables))
        options = {"env": environment, "start_new_session": True, "encoding": "utf-8"}
        done = self.tumble(*arguments, status=status, **options)
        return done.stderr if status else done.stdout

    def on_terminal(self, *arguments, **options):
        terminal = PseudoTerminal(arguments, **options)
        self.addCleanup(terminal.close)
        self.assertEqual(terminal.finish(), 0)
        return terminal.received.decode().replace("\r", "")

    def test_a_pipe_gets_plain_text_of_the_size_asked_for(self):
        text = self.printed(DIE, "--print=ascii", "--size", "40x12")
        self.assertRegex(text, r"\A([ -~]{0,40}\n){12}\Z")
        self.assertGreaterEqual(len(set(text) & set(".:-=+*#%@")), 5)
        self.assertEqual(self.printed(DIE, "--print", "--size", "40x12"), text)
        self.assertEqual(self.printed(DIE, "--print").count("\n"), 24)

    def test_a_terminal_gets_color_unless_no_color_is_set(self):
        self.assertIn("\x1b[38;5;", self.on_terminal(DIE, "--print=ascii"))
        self.assertRegex(self.on_terminal(DIE, "--print", NO_COLOR="1"), r"\A([ -~]*\n){23}\Z")

    def test_blocks_use_the_colors_that_the_terminal_has(self):
        def kinds(**variables):
            text = self.printed(DIE, "--print=blocks", **variables)
            return set(re.findall(r"[\[;][34]8;([25]);", text)), "▀" in text

        self.assertEqual(kinds(), ({"2"}, True))
        self.assertEqual(kinds(COLORTERM=""), ({"5"}, True))
        self.assertEqual(kinds(COLORTERM="", TERM="linux"), (set(), True))
        self.assertEqual(kinds(COLORTERM="", TERM="not-in-terminfo"), ({"5"}, True))

    def test_blocks_are_the_picture_shrunk(self):
        blocks = decode_blocks(self.printed(DIE, "--print=blocks", "--size", "80x24"))
        picture = self.picture(DIE, "--size", "320x192")[..., :3]
        shrunk = np.sqrt((picture**2).reshape(48, 4, 80, 4, 3).mean(axis=(1, 3)))
        self.assertLessEqual(abs(blocks - shrunk).max(), 1)

    def test_sixel_is_the_picture(self):
        pixels = decode_sixel(self.printed(DIE, "--print=sixel", "--size", "40x12"))
        error = abs(pixels - self.picture(DIE, "--size", "400x240")[..., :3])
        # Sixel has 255 colours, each in whole percentages.
        self.assertLess(error.mean(), 3)
        self.assertLess(np.percentile(error, 99.9), 24)

    def test_sixel_has_every_pixel_of_a_picture_with_few_colors(self):
        scene = (CUBE, "--shading", "normals", "--aa", "off")
        pixels = decode_sixel(self.printed(*scene, "--print=sixel", "--size", "40x12"))
        error = abs(pixels - self.picture(*scene, "--size", "400x240")[..., :3])
        self.assertLessEqual(error.max(), 3)  # One percent.

    def test_sixel_paints_a_flat_background_and_leaves_a_transparent_one(self):
        size = ("--print=sixel", "--size", "40x12")
        is_background = self.picture(DIE, "--background", "none", "--size", "400x240")[..., 3] == 0
        for background, color in ("3366cc", (0x33, 0x66, 0xCC)), ("none", (-1, -1, -1)):
            pixels = decode_sixel(self.printed(DIE, "--background", background, *size))
            self.assertTrue((pixels[is_background] == color).all(), background)

    def test_kitty_is_the_picture(self):
        pixels, keys = decode_kitty(self.printed(DIE, "--print=kitty", "--size", "40x12"))
        self.assertEqual((keys["c"], keys["r"]), ("40", "12"))
        np.testing.assert_array_equal(pixels, self.picture(DIE, "--size", "400x240"))

    def test_a_sphere_is_round_in_every_mode_and_font(self):
        model = self.write("sphere.obj", sphere())
        for width, height in (10, 20), (6, 15), (9, 14):

            def frame(mode, *look):
                arguments = (model, f"--print={mode}", "--shading", "unlit", *look)
                return self.on_terminal(*arguments, cell=(width, height), COLORTERM="truecolor")

            def model_in(pixels):
                return pixels[..., 0] > 140

            blocks = frame("blocks", *ON_BLUE).rpartition("\x1b[c")[2]
            for mode, mask, step in (
                ("ascii", ascii_mask(frame("ascii")), (width, height)),
                ("blocks", model_in(decode_blocks(blocks)), (width, height / 2)),
                ("sixel", model_in(decode_sixel(frame("sixel", *ON_BLUE))), (1, 1)),
                ("kitty", model_in(decode_kitty(frame("kitty", *ON_BLUE))[0]), (1, 1)),
            ):
                with self.subTest(mode=mode, cell=(width, height)):
                    across, down = np.multiply(extent(mask), step)
                    self.assertGreater(down, 10 * height)
                    self.assertLessEqual(abs(across - down), sum(step))

    def test_a_line_is_unbroken_and_thin_at_any_angle(self):
        model = self.write("line.obj", "v -1 0.013 0\nv 1 0.013 0\nl 1 2\n")
        view = (model, "--view", "front", "--ortho-height", "2.4", "--size", "80x24")
        for degrees in range(0, 180, 15):
            turned = (*view, "--roll", degrees, "--aa", ("on", "off")[degrees % 2])
            length = 2 / 2.4 * 48
            across = length * abs(np.cos(np.radians(degrees)))
            down = length * abs(np.sin(np.radians(degrees)))
            blocks = decode_blocks(self.printed(*turned, "--print=blocks", *ON_BLUE))
            for mask, steps in (
                (ascii_mask(self.printed(*turned, "--print=ascii")), max(across, down / 2)),
                (blocks[..., 0] > 60, max(across, down)),
            ):
                with self.subTest(degrees=degrees, rows=len(mask)):
                    self.assertEqual(count_pieces(mask), 1)
                    self.assertTrue(steps - 2 <= mask.sum() <= 2 * steps + 4, mask.sum())

    def test_a_wireframe_cube_is_one_hollow_piece(self):
        for azimuth in 10, 35, 62:
            arguments = (CUBE, "--style", "wireframe", "--azimuth", azimuth, "--print=ascii")
            mask = ascii_mask(self.printed(*arguments))
            self.assertEqual(count_pieces(mask), 1)
            self.assertLess(mask.sum(), np.prod(extent(mask)) * 0.4)

    def test_a_label_is_text_in_the_cell_of_its_point(self):
        view = (CUBE, "--view", "front", "--ortho-height", "4.8", "--size", "80x24")
        labels = ("--label", "1.05,0.9,1:日本e\u0301!", "--label", "-0.95,-1.1,1:a\x1b[2Jb")
        for mode in "ascii", "blocks":
            lines = SEQUENCE.sub("", self.printed(*view, *labels, f"--print={mode}")).splitlines()
            self.assertEqual(lines[7].index("日本e\u0301!"), 50)
            self.assertEqual(lines[17].lower().index("a\\x1b[2jb"), 30)
        self.assertEqual(len(lines[7]), 80 - 2 + 1)  # Two are wide, and one takes no room.
        self.assertIn("??e?!", self.printed(*view, *labels, "--print=ascii", LC_ALL="C"))
        for mode in "sixel", "kitty":
            self.assertIn("\x1b[50C", self.printed(*view, *labels, f"--print={mode}"))

    def test_a_size_meant_in_pixels_is_explained(self):
        self.assertIn("counts cells", self.printed("--print", "--size", "3840x2160", status=1))

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            self.assertIn("standard output", self.tumble("--print", stdout=full, status=1).stderr)
