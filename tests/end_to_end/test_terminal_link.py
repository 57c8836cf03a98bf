"""--terminal byte by byte: what it asks, what it makes of the answers, and how little it sends."""

import base64
import io
import os
import re
import select
import signal
import termios

import numpy as np

from harness import CUBE, DIE, TIMEOUT, TumbleTest, needs, read_picture
from terminals import SEQUENCE, PseudoTerminal, wait_until

ATTRIBUTES, RECEIPT, PLAIN = PseudoTerminal.ATTRIBUTES, PseudoTerminal.RECEIPT, PseudoTerminal.PLAIN
SIXEL = PLAIN | {ATTRIBUTES: b"\x1b[?63;4c", b"\x1b[?2;4;0S": b"\x1b[?2;0;500;300S"}
KITTY = {b"a=q": b"\x1b_Gi=1;OK\x1b\\"} | PLAIN
TRUE_COLOR = {b"$qm": b"\x1bP1$r0;38:2::1:2:3m\x1b\\"} | PLAIN
FRAME_END, BLOCK = b"\x1b[?2026l", "▀".encode()
SIGNS = {"blocks": BLOCK, "sixel": b"\x1bP0;1;0q", "kitty": b"\x1b_Ga=T"}
LOADED = ("--label", "0,0,0:$$")


@needs("terminal")
class LinkTest(TumbleTest):
    def start(self, *arguments, **options):
        terminal = PseudoTerminal((CUBE, *LOADED, *arguments), **options)
        self.addCleanup(terminal.close)
        return terminal

    def test_auto_goes_by_the_answers_and_the_environment(self):
        for expected, answers, variables in (
            ("blocks", {}, {}),
            ("blocks", PLAIN, {"TERM": "not-in-terminfo"}),
            ("sixel", SIXEL, {}),
            ("kitty", KITTY, {}),
            ("blocks", SIXEL | KITTY, {"TERM": "screen-256color"}),
            ("blocks", SIXEL, {"TMUX": "yes"}),
            ("ascii", SIXEL, {"NO_COLOR": "1"}),
            ("ascii", SIXEL, {"LC_ALL": "C"}),
            ("ascii", PLAIN, {"TERM": "vt100"}),
        ):
            with self.subTest(expected=expected, **variables):
                terminal = self.start("--terminal", answers=answers, **variables)
                terminal.wait_for(b"$$")
                terminal.wait_for(SIGNS.get(expected, b"$$"))
                terminal.send(b"q")
                self.assertEqual(terminal.finish(), 0)
                if expected in ("ascii", "blocks"):
                    found = [mode for mode, sign in SIGNS.items() if sign in terminal.received]
                    self.assertEqual(found or ["ascii"], [expected])
                if "NO_COLOR" in variables:
                    self.assertNotRegex(terminal.received, rb"[\[;](3[0-8]|4[0-8])(;[\d;]*)?m")

    def test_true_color_is_found_without_colorterm(self):
        self.start("--terminal", answers=TRUE_COLOR).wait_for(b"48;2;")

    def test_a_late_answer_changes_the_mode_and_presses_no_key(self):
        terminal = self.start("--terminal", answers={})
        terminal.wait_for(BLOCK)
        terminal.answers = SIXEL
        terminal.send(SIXEL[ATTRIBUTES])
        terminal.wait_for(b'q"1;1;500;300')  # No larger than the terminal said it takes.

    def test_print_asks_too_and_reads_every_answer(self):
        terminal = self.start("--print", answers=SIXEL)
        before = termios.tcgetattr(terminal.inner)[:3]
        self.assertEqual(terminal.finish(), 0)
        self.assertIn(SIGNS["sixel"], terminal.received)
        self.assertEqual(SEQUENCE.sub("", terminal.received.decode()).strip(), "$$")
        modes = termios.tcgetattr(terminal.inner)
        self.assertEqual(modes[:3], before)
        self.assertTrue(modes[3] & termios.ECHO and modes[3] & termios.ICANON)

    def test_nothing_is_sent_while_idle(self):
        for mode in "ascii", "blocks", "sixel", "kitty":
            with self.subTest(mode=mode):
                terminal = self.start(f"--terminal={mode}", size=(40, 12))
                terminal.wait_for(b"$$")
                terminal.wait_for_silence(1)

    def test_only_changed_cells_are_sent(self):
        terminal = self.start("--terminal=blocks", "--aa", "off", size=(200, 50))
        terminal.wait_for(b"$$")
        terminal.wait_for_silence()
        start = len(terminal.received)
        terminal.send(b"x")  # The axes, in one corner.
        terminal.wait(lambda: FRAME_END in terminal.received[start:])
        cells = SEQUENCE.sub("", terminal.received[start:].decode())
        self.assertTrue(0 < len(cells) < 200, cells)

    def test_frames_wait_for_receipts_while_keys_still_work(self):
        terminal = self.start("--terminal=blocks", "--spin")
        terminal.wait_for(RECEIPT, 5)
        del terminal.answers[RECEIPT]
        answered = terminal.received.count(RECEIPT)
        terminal.wait_for(RECEIPT, answered + 2)
        terminal.wait_for_silence()
        self.assertEqual(terminal.received.count(RECEIPT), answered + 2)
        terminal.send(PLAIN[RECEIPT])
        terminal.wait_for(RECEIPT, answered + 3)
        terminal.send(b"q")
        self.assertEqual(terminal.finish(), 0)

    def test_kitty_ends_on_the_still_and_takes_its_pictures_away(self):
        still = self.picture(DIE, "--size", "400x240")
        terminal = PseudoTerminal((DIE, "--terminal=kitty"), size=(40, 13))
        self.addCleanup(terminal.close)

        def shows_still():
            frame = terminal.received.rpartition(FRAME_END)[0].partition(b"f=100")[2]
            chunks = re.findall(rb"m=[01];([^\x1b]*)", frame.rpartition(b"f=100")[2])
            png = io.BytesIO(base64.b64decode(b"".join(chunks)))
            return chunks and np.array_equal(read_picture(png), still)

        terminal.wait(shows_still)
        terminal.send(b"q")
        terminal.finish()
        shown = set()
        for action, number in re.findall(rb"_Ga=([Td]),[^\x1b]*\bi=(\d+)", terminal.received):
            (shown.add if action == b"T" else shown.discard)(number)
            self.assertLessEqual(len(shown), 2)
        self.assertEqual(shown, set())

    def test_sigterm_works_on_a_terminal_that_has_stopped_reading(self):
        terminal = self.start("--terminal=kitty", "--spin", answers={})
        terminal.wait_for(b"$$")
        wait_until(lambda: not select.select([], [terminal.inner], [], 0)[1], lambda: "room left")
        terminal.process.terminate()
        self.assertEqual(terminal.process.wait(TIMEOUT), -signal.SIGTERM)
        self.assertTrue(termios.tcgetattr(terminal.inner)[3] & termios.ECHO)

    def test_a_hang_up_ends_the_process_even_under_nohup(self):
        for handler in signal.SIG_DFL, signal.SIG_IGN:
            old_handler = signal.signal(signal.SIGHUP, handler)
            terminal = self.start("--terminal")
            signal.signal(signal.SIGHUP, old_handler)
            terminal.wait_for(b"$$")
            with open(os.devnull) as nothing:
                os.dup2(nothing.fileno(), terminal.device)
            self.assertIn(terminal.process.wait(TIMEOUT), (-signal.SIGHUP, 1))

    def test_without_a_usable_terminal_it_names_print(self):
        done = self.tumble(CUBE, "--terminal", status=1, start_new_session=True)
        self.assertIn("--print", done.stderr)
        terminal = self.start("--terminal", TERM="dumb")
        self.assertEqual(terminal.finish(), 1)
        self.assertRegex(terminal.received, rb"\A[ -~]*--print[ -~]*\r\n\Z")
