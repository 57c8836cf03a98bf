"""Times a crowd of one skinned model, beside llvmpipe with the skinning in its vertex shader.

    python3 tests/bench/crowd.py build/tumble Fox.glb

The GLB has one skinned primitive with a colour texture and no indices, and linear keys. Each copy
has a skeleton of its own, and is at its own moment of the last clip. llvmpipe is handed the joints'
matrices ready made, where tumble's time includes working them out.
"""

import io
import json
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from opengl import Array, clip_matrix, open_framebuffer
from PIL import Image

COLUMNS, ROWS, FRAMES, ROUNDS, SIZE = 25, 20, 12, 7, (1920, 1080)
VERTEX_SHADER = """#version 330
in vec3 position; in vec2 uv; in vec4 joints, weights;
uniform mat4 to_clip; uniform sampler2D matrices; out vec2 t;
void main() {
    vec4 rows[3] = vec4[3](vec4(0), vec4(0), vec4(0)), p = vec4(position, 1);
    for (int i = 0; i < 4; i++)
        for (int k = 0; k < 3; k++)
            rows[k] += weights[i] *
                texelFetch(matrices, ivec2(3 * joints[i] + k, gl_InstanceID), 0);
    gl_Position = to_clip * vec4(dot(rows[0], p), dot(rows[1], p), dot(rows[2], p), 1); t = uv;
}"""
FRAGMENT_SHADER = """#version 330
in vec2 t; uniform sampler2D image; out vec4 pixel;
void main() { pixel = texture(image, t); }"""


class Glb:
    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        end = 20 + struct.unpack_from("<I", content, 12)[0]
        self.json, self.buffer = json.loads(content[20:end]), content[end + 8 :]

    def view(self, number: int) -> bytes:
        view = self.json["bufferViews"][number]
        return self.buffer[view.get("byteOffset", 0) :][: view["byteLength"]]

    def read(self, number: int) -> Array:
        accessor = self.json["accessors"][number]
        width = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}[accessor["type"]]
        kind = {5121: "u1", 5123: "u2", 5126: "f4"}[accessor["componentType"]]
        view, start = self.view(accessor["bufferView"]), accessor.get("byteOffset", 0)
        return np.frombuffer(view, kind, accessor["count"] * width, start).reshape(-1, width)

    def add(self, values: Array) -> int:
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": values.nbytes}
        self.buffer += values.tobytes()
        self.json["bufferViews"].append(view)
        accessor = {"componentType": 5126, "count": len(values), "type": f"VEC{values.shape[1]}"}
        self.json["accessors"].append(accessor | {"bufferView": len(self.json["bufferViews"]) - 1})
        return len(self.json["accessors"]) - 1

    def save(self, path: Path) -> None:
        self.json["buffers"] = [{"byteLength": len(self.buffer)}]
        text = json.dumps(self.json).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.buffer), b"BIN") + self.buffer
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


def multiply(file: Glb, step: Array) -> None:
    """Makes the crowd. A copy's keys are the original's, moved round by its number."""
    nodes, skin, clip = file.json["nodes"], file.json["skins"][0], file.json["animations"][-1]
    roots = file.json["scenes"][0]["nodes"]
    crowd: dict[str, list[Any]] = {name: [] for name in ("nodes", "skins", "channels", "samplers")}
    for copy in range(COLUMNS * ROWS):
        first = len(crowd["nodes"])
        for node in nodes:
            own = {"children": [first + child for child in node.get("children", [])]}
            crowd["nodes"].append(node | own | ({"skin": copy} if "skin" in node else {}))
        place = step * [copy % COLUMNS - COLUMNS / 2, 0, copy // COLUMNS - ROWS / 2]
        crowd["nodes"].append({"children": [first + i for i in roots], "translation": list(place)})
        joints = [first + joint for joint in skin["joints"]]
        binds = skin["inverseBindMatrices"]
        crowd["skins"].append({"joints": joints, "inverseBindMatrices": binds})
        for channel in clip["channels"]:
            sampler, target = clip["samplers"][channel["sampler"]], channel["target"]
            keys = file.add(np.roll(file.read(sampler["output"]), copy, axis=0))
            target = target | {"node": first + target["node"]}
            crowd["channels"].append({"sampler": len(crowd["samplers"]), "target": target})
            crowd["samplers"].append(sampler | {"output": keys})
    file.json.update(nodes=crowd["nodes"], skins=crowd["skins"])
    file.json["animations"] = [{name: crowd[name] for name in ("channels", "samplers")}]
    file.json["scenes"] = [{"nodes": list(range(len(nodes), len(crowd["nodes"]), len(nodes) + 1))}]


def first_matrices(file: Glb) -> Array:
    """Three rows for each joint of each copy, at the clip's start."""
    nodes, clip = [dict(node) for node in file.json["nodes"]], file.json["animations"][0]
    for channel, sampler in zip(clip["channels"], clip["samplers"]):
        target = channel["target"]
        nodes[target["node"]][target["path"]] = file.read(sampler["output"])[0]
    in_scene = {}

    def place(number: int, parent: Array) -> None:
        node, own = nodes[number], np.eye(4)
        x, y, z, w = node.get("rotation", (0, 0, 0, 1))
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        own[:3, :3] = (np.eye(3) + 2 * cross @ (w * np.eye(3) + cross)) * node.get("scale", 1)
        own[:3, 3] = node.get("translation", 0)
        in_scene[number] = parent @ own
        for child in node["children"]:
            place(child, in_scene[number])

    for root in file.json["scenes"][0]["nodes"]:
        place(root, np.eye(4))
    skins = file.json["skins"]
    binds = file.read(skins[0]["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
    joints = np.array([[in_scene[joint] for joint in skin["joints"]] for skin in skins])
    return np.ascontiguousarray((joints @ binds)[:, :, :3], "f4")


def compare(tumble: str, file: Glb, folder: Path) -> None:
    attributes = file.json["meshes"][0]["primitives"][0]["attributes"]
    names = "POSITION", "TEXCOORD_0", "JOINTS_0", "WEIGHTS_0"
    vertices = np.hstack([file.read(attributes[name]).astype("f4") for name in names])
    size = np.ptp(vertices[:, :3], axis=0).astype(float)
    multiply(file, np.full(3, size.max()))
    file.save(folder / "crowd.glb")
    far = 60 * size.max()
    command = [tumble, folder / "crowd.glb", "--size", "{}x{}".format(*SIZE), "--animation", "#1"]
    command += f"--eye 0,{far / 6},{far / 3} --target 0,0,0 --shading unlit --aa off".split()

    def run(*flags: str) -> bytes:
        return subprocess.check_output([*map(str, command), "--background", "000000", *flags])

    ours = Image.open(io.BytesIO(run("--time", "0", "--output", "-"))).convert("RGB")
    camera = json.loads(run("--camera", "-"))
    context, framebuffer = open_framebuffer(*SIZE)
    context.front_face = "cw"
    program = context.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
    # Welded, so that llvmpipe's vertex cache has something to reuse.
    distinct, indices = np.unique(vertices, axis=0, return_inverse=True)
    content = [(context.buffer(distinct), "3f 2f 4f 4f", "position", "uv", "joints", "weights")]
    array = context.vertex_array(program, content, context.buffer(indices.astype("i4")))
    image = Image.open(io.BytesIO(file.view(file.json["images"][0]["bufferView"]))).convert("RGBA")
    colors = context.texture(image.size, 4, image.tobytes())
    colors.build_mipmaps()
    matrices = first_matrices(file)
    joints = context.texture((3 * matrices.shape[1], len(matrices)), 4, dtype="f4")
    colors.use(0)
    joints.use(1)
    program["matrices"].value = 1

    def their_time() -> float:
        start = time.perf_counter()
        for frame in range(FRAMES, 0, -1):
            angle, turn = 2 * np.pi * (frame - 1) / FRAMES, np.eye(4)
            turn[::2, ::2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
            pose = camera["world_to_camera"] @ turn
            program["to_clip"].write(clip_matrix(np.array(camera["K"]), pose, SIZE, far))
            joints.write(matrices)
            framebuffer.clear()
            array.render(instances=len(matrices))
            context.finish()
        return 1000 * (time.perf_counter() - start) / FRAMES

    their_time()
    theirs = np.frombuffer(framebuffer.read(), "u1").reshape(SIZE[1], SIZE[0], 3)
    error = np.abs(np.asarray(ours, int) - theirs).mean()
    rounds = [
        (json.loads(run("--benchmark", str(FRAMES)))["mean_ms"], their_time())
        for _ in range(ROUNDS)
    ]
    our_ms, their_ms = (statistics.median(column) for column in zip(*rounds))
    ratio = statistics.median(b / a for a, b in rounds)
    print(f"tumble {our_ms:.1f} ms, llvmpipe {their_ms:.1f} ms: {ratio:.1f}x; error {error:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(sys.argv[1], Glb(Path(sys.argv[2])), Path(scratch))
