"""Terminals for tumble to run in: a real tmux, and a pseudo-terminal that answers as it is told."""

import fcntl
import math
import os
import re
import select
import struct
import subprocess
import termios
import time

from harness import TIMEOUT, TUMBLE, environment

SEQUENCE = re.compile(r"\x1b\[[0-?]*[@-~]|\x1b[P_\]].*?\x1b\\|\x1b[()].|\x1b.", re.S)


def terminal_environment(**extra):
    """A UTF-8 xterm's, whatever terminal the tests themselves run in."""
    hidden = ("TMUX", "STY", "COLORTERM", "NO_COLOR", "LINES", "COLUMNS")
    kept = {name: value for name, value in environment().items() if name not in hidden}
    return kept | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"} | extra


def wait_until(condition, describe):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"still waiting, with:\n{describe()}")
        time.sleep(0.02)
    return result


def sphere(rings=24):
    """The OBJ text of a unit sphere."""
    lines = []
    for ring in range(rings + 1):
        radius, y = math.sin(math.pi * ring / rings), math.cos(math.pi * ring / rings)
        for step in range(2 * rings):
            angle = math.pi * step / rings
            lines.append(f"v {radius * math.cos(angle)} {y} {radius * math.sin(angle)}")
    for ring in range(rings):
        for step in range(2 * rings):
            a, b = (1 + 2 * rings * ring + i % (2 * rings) for i in (step, step + 1))
            lines.append(f"f {a} {b} {b + 2 * rings} {a + 2 * rings}")
    return "\n".join(lines) + "\n"


class Tmux:
    """A shell in a tmux server of its own, at 80x24."""

    def __init__(self, folder):
        self.socket = folder / "tmux"
        shell = "env PS1='$ ' HISTFILE= bash --norc --noprofile --noediting"
        self.run("-f", os.devnull, "new-session", "-d", "-x", 80, "-y", 24, "-c", folder, shell)
        self.wait_for("$")

    def run(self, *arguments):
        command = ["tmux", "-u", "-S", self.socket, *map(str, arguments)]
        options = {"env": terminal_environment(), "timeout": TIMEOUT, "encoding": "utf-8"}
        return subprocess.check_output(command, **options)

    def close(self):
        self.run("kill-server")

    def keys(self, *names):
        self.run("send-keys", *names)

    def type(self, text):
        self.run("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def mouse(self, code, column, row, released=False):
        """An SGR report. The column and the row count from 0."""
        self.type(f"\x1b[<{code};{column + 1};{row + 1}{'m' if released else 'M'}")

    def value(self, name):
        return self.run("display-message", "-p", f"#{{{name}}}").strip()

    def screen(self):
        return self.run("capture-pane", "-p")

    def wait(self, condition):
        """Waits until `condition` holds for the screen, and gives that screen."""
        return wait_until(lambda: condition(screen := self.screen()) and screen, self.screen)

    def wait_for(self, text):
        return self.wait(lambda screen: text in screen)


class PseudoTerminal:
    """Runs tumble, keeps all that it sends, and replies to each key of `answers` with its value."""

    ATTRIBUTES, RECEIPT = b"\x1b[c", b"\x1b[5n"
    PLAIN = {ATTRIBUTES: b"\x1b[?62;22c", RECEIPT: b"\x1b[0n"}

    def __init__(
        self, arguments, answers=PLAIN, size=(80, 24), cell=(10, 20), program=TUMBLE, **variables
    ):
        self.device, self.inner = os.openpty()
        pixels = (size[0] * cell[0], size[1] * cell[1])
        fcntl.ioctl(self.inner, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], *pixels))
        self.answers, self.received, self.answered = dict(answers), b"", 0
        self.process = subprocess.Popen(
            [program, *map(str, arguments)],
            env=terminal_environment(**variables),
            stdin=self.inner,
            stdout=self.inner,
            stderr=self.inner,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.device)
        os.close(self.inner)

    def send(self, data):
        os.write(self.device, data)

    def receive(self, seconds):
        """Takes what comes within that time, and says whether anything did."""
        if not select.select([self.device], [], [], seconds)[0]:
            return False
        self.received += os.read(self.device, 1 << 16)
        if self.answers:
            questions = re.compile(b"|".join(map(re.escape, self.answers)))
            for question in questions.finditer(self.received, self.answered):
                self.send(self.answers[question[0]])
                self.answered = question.end()
            self.answered = max(self.answered, len(self.received) - 16)
        return True

    def wait(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            assert time.monotonic() < deadline, f"still waiting, with {self.received[-500:]!r}"
            self.receive(0.02)

    def wait_for(self, data, count=1):
        self.wait(lambda: self.received.count(data) >= count)

    def wait_for_silence(self, seconds=0.5):
        self.wait(lambda: not self.receive(seconds))

    def finish(self):
        """Waits for the program to end, and gives its status."""
        self.wait(lambda: self.process.poll() is not None and not self.receive(0))
        return self.process.returncode
