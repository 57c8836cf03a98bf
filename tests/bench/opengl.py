"""What the benchmarks beside moderngl share: a context on llvmpipe, and a camera's matrix."""

import os
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
NEAR_SHARE = 0.05  # Of the far plane's distance.
HEADLIGHT_SHADER = """#version 330
in vec3 n; uniform vec3 light; out vec4 pixel;
void main() { pixel = vec4(vec3(0.8 * (0.2 + 0.8 * abs(dot(normalize(n), light)))), 1); }"""


def open_framebuffer(width: int, height: int) -> tuple[Any, Any]:
    """Gives the context too."""
    os.environ.update(LIBGL_ALWAYS_SOFTWARE="1", EGL_PLATFORM="surfaceless")
    context = moderngl.create_standalone_context(backend="egl")
    size = width, height
    framebuffer = context.framebuffer(context.renderbuffer(size), context.depth_renderbuffer(size))
    framebuffer.use()
    context.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    return context, framebuffer


def headlit_mesh(
    context: Any, vertex_shader: str, vertices: Array, faces: Array, normals: Array
) -> tuple[Any, Any]:
    """Gives the program and the vertex array, for cameras from clip_matrix()."""
    context.front_face = "cw"
    program = context.program(vertex_shader=vertex_shader, fragment_shader=HEADLIGHT_SHADER)
    buffer = context.buffer(np.hstack([vertices, normals]).astype("f4"))
    content = [(buffer, "3f 3f", "position", "normal")]
    return program, context.vertex_array(program, content, context.buffer(faces))


def clip_matrix(K: Array, world_to_camera: Array, size: tuple[int, int], far: float) -> bytes:
    """The picture comes out with its top row first, which also reverses the triangles."""
    near, (width, height) = NEAR_SHARE * far, size
    projection = np.zeros((4, 4))
    projection[:2, :3] = K[:2] * [[2 / width], [2 / height]] - [0, 0, 1]
    projection[2:, 2:] = [[(far + near) / (far - near), -2 * far * near / (far - near)], [1, 0]]
    return bytes((projection @ world_to_camera).T.astype("f4").tobytes())
