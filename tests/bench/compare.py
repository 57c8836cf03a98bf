"""Times tumble beside llvmpipe on the same work, and checks that their pictures agree."""
import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from scenes import SCENES, model_path

SAME_WORK = "--cull back --aa off --background ff00ff --fov 45".split()
BACKGROUND = (255, 0, 255)
WHITE_SKY = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x81"


def report_of(*command: object) -> dict[str, object]:
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed")
    return dict(json.loads(done.stdout))


def framing(tumble: Path, model: Path) -> list[object]:
    low, high = np.array(report_of(tumble, model, "--info", "--json")["bounds"])
    target = (low + high) / 2
    eye = target + np.linalg.norm(high - low) * np.array([0, 0.35, 1])
    return [model, "--eye", ",".join(map(str, eye)), "--target", ",".join(map(str, target))]


def work_for(name: str, build: Path) -> list[object]:
    if name not in SCENES:
        return framing(build / "tumble", Path(name))
    scene = SCENES[name]
    model = model_path(scene, build / "scenes")
    view = ["--eye", scene.eye, "--target", scene.target]
    return [model, *view, "--size", scene.size, "--cull", scene.cull]


def mean_error(ours: Path, theirs: Path) -> float:
    """Of 255, over the pixels that either picture covers."""
    a, b = (np.asarray(Image.open(path).convert("RGB")).astype(int) for path in (ours, theirs))
    covered = (a != BACKGROUND).any(axis=2) | (b != BACKGROUND).any(axis=2)
    return float(np.abs(a - b).max(axis=2)[covered].mean())


def compare(name: str, options: argparse.Namespace, flags: list[str], folder: Path) -> str:
    work = [*SAME_WORK, "--size", "1920x1080", *work_for(name, options.build)]
    work += ["--shading", options.shading]
    work += ["--benchmark", options.frames, "--threads", options.threads, *flags]
    ours, theirs = folder / "tumble.png", folder / "llvmpipe.png"
    tumble = [options.build / "tumble", *work, "--output", ours]
    tumble += ["--cpu", options.cpu] if options.cpu else []
    if options.shading == "studio":
        (folder / "sky.hdr").write_bytes(WHITE_SKY)
        tumble += ["--environment", folder / "sky.hdr"]
    llvmpipe = [options.build / "tests/bench/llvmpipe", *work, "--output", theirs]

    # The two take turns, so that the machine's moods fall on both alike.
    rounds = [(report_of(*tumble), report_of(*llvmpipe)) for _ in range(options.rounds)]
    times = [[float(str(report["mean_ms"])) for report in pair] for pair in rounds]
    our_time, their_time = (statistics.median(column) for column in zip(*times))
    ratio = statistics.median(b / a for a, b in times)
    return (
        f"{Path(name).name:20} {rounds[0][0]['triangles']:>10} {our_time:9.2f} {their_time:11.2f}"
        f" {ratio:6.1f}x {mean_error(ours, theirs):6.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="After --, any of --eye, --target, --fov, --size and --cull go to both programs.",
    )
    parser.add_argument("models", nargs="*", help=f"OBJ files, or any of: {', '.join(SCENES)}")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--frames", type=int, default=12)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--shading", choices=["headlight", "studio"], default="headlight")
    parser.add_argument("--cpu", choices=["baseline", "avx2", "avx512"])
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:split])

    print(f"{'model':20} {'triangles':>10} tumble ms llvmpipe ms   ratio  error")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.models or SCENES:
            print(compare(name, options, sys.argv[split + 1 :], Path(folder)), flush=True)


if __name__ == "__main__":
    main()
