"""An X server of our own, and the program's window on it."""

import select
import shlex
import subprocess
import time
from contextlib import closing

import numpy as np
from harness import TIMEOUT, TUMBLE, environment
from PIL import ImageGrab
from Xlib import X, Xatom
from Xlib.display import Display
from Xlib.protocol import event


def wait_for(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain for {what}")
        time.sleep(0.02)
    return result


def read_line(stream):
    """The next line of a pipe whose lines are read as they come."""
    assert select.select([stream], [], [], TIMEOUT)[0], "waited in vain for a line"
    return stream.readline()


class Desktop:
    """Xvfb, with no window manager."""

    def __init__(self, size="800x600", depth=24, options=""):
        self.server = subprocess.Popen(
            f"Xvfb -displayfd 1 -screen 0 {size}x{depth} -nolisten tcp -noreset".split()
            + options.split(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.name = f":{int(read_line(self.server.stdout))}"
        # It has no session bus. Left to look for one, libdbus leaks, which fails the sanitizer.
        self.environment = environment(DISPLAY=self.name, DBUS_SESSION_BUS_ADDRESS="disabled:")

    def close(self):
        self.server.terminate()
        self.server.communicate(timeout=TIMEOUT)

    def set_density(self, dots_an_inch):
        """As a desktop does when its user picks a scale."""
        with closing(Display(self.name)) as display:
            resources = f"Xft.antialias:\t1\nXft.dpi:\t{dots_an_inch}\n".encode()
            root = display.screen().root
            root.change_property(Xatom.RESOURCE_MANAGER, Xatom.STRING, 8, resources)
            display.sync()

    def run(self, *command):
        options = {"env": self.environment, "capture_output": True, "timeout": TIMEOUT}
        return subprocess.run(list(map(str, command)), text=True, **options).stdout.strip()

    def xdotool(self, *arguments):
        return self.run("xdotool", *arguments)


class Window:
    """The program, started with `arguments`, once its window is on the screen with the focus."""

    def __init__(self, desktop, arguments, folder):
        self.desktop = desktop
        desktop.xdotool("mousemove", 0, 0)  # Where an earlier test left it, it might call the bar.
        self.process = subprocess.Popen(
            [TUMBLE, *map(str, arguments)],
            cwd=folder,
            env=desktop.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.id = wait_for(self.find, "the window")
        desktop.xdotool("windowmove", self.id, 0, 0, "windowfocus", "--sync", self.id)

    def find(self):
        assert self.process.poll() is None, self.process.stderr.read()
        return self.desktop.xdotool("search", "--onlyvisible", "--name", " - tumble")

    def close(self):
        self.process.kill()
        self.process.communicate()

    def send(self, actions):
        """xdotool's commands. The window is at the screen's corner, so they share coordinates."""
        self.desktop.xdotool(*actions.split())

    def title(self):
        return self.desktop.xdotool("getwindowname", self.id)

    def pixels(self):
        """Height x width x RGB."""
        width, height = self.desktop.xdotool("getwindowgeometry", self.id).split()[-1].split("x")
        screen = ImageGrab.grab((0, 0, int(width), int(height)), xdisplay=self.desktop.name)
        return np.asarray(screen).astype(int)

    def press_c(self):
        """The line that it prints."""
        self.send("key c")
        return read_line(self.process.stdout)

    def arguments(self):
        return shlex.split(self.press_c())[1:]

    def camera(self):
        """The eye and the target."""
        words = self.arguments()
        values = (words[words.index(flag) + 1] for flag in ("--eye", "--target"))
        return [np.array(value.split(","), float) for value in values]

    def count(self, file, name):
        """One of the counters that Linux keeps for the main thread."""
        with open(f"/proc/{self.process.pid}/task/{self.process.pid}/{file}") as lines:
            return next(int(line.split()[1]) for line in lines if line.startswith(name))

    def drop(self, *paths):
        """Plays a file manager's part in X's drag and drop protocol."""
        with closing(Display(self.desktop.name)) as display:
            atom, uris = display.intern_atom, display.intern_atom("text/uri-list")
            source = display.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
            source.set_selection_owner(atom("XdndSelection"), X.CurrentTime)
            target = display.create_resource_object("window", int(self.id))
            middle = 100 << 16 | 100
            for name, values in (
                ("XdndEnter", [5 << 24, uris, 0, 0]),
                ("XdndPosition", [0, middle, 0, atom("XdndActionCopy")]),
                ("XdndDrop", [0, 0, 0, 0]),
            ):
                data = (32, [source.id, *values])
                message = event.ClientMessage(window=target, client_type=atom(name), data=data)
                target.send_event(message)

            def has_finished():
                display.flush()
                request = display.next_event() if display.pending_events() else None
                if request and request.type == X.SelectionRequest:
                    text = "".join(f"{path.as_uri()}\r\n" for path in paths)
                    request.requestor.change_property(request.property, uris, 8, text.encode())
                    fields = ("time", "requestor", "selection", "target", "property")
                    values = {name: getattr(request, name) for name in fields}
                    request.requestor.send_event(event.SelectionNotify(**values))
                return getattr(request, "client_type", None) == atom("XdndFinished")

            wait_for(has_finished, "the window to take what was dropped")
