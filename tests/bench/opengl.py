"""What the benchmarks beside moderngl share: a context on llvmpipe, and a camera's matrix."""

import os
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
NEAR_SHARE = 0.05  # Of the far plane's distance.


def open_framebuffer(width: int, height: int) -> tuple[Any, Any]:
    """Gives the context too."""
    os.environ.update(LIBGL_ALWAYS_SOFTWARE="1", EGL_PLATFORM="surfaceless")
    context = moderngl.create_standalone_context(backend="egl")
    size = width, height
    framebuffer = context.framebuffer(context.renderbuffer(size), context.depth_renderbuffer(size))
    framebuffer.use()
    context.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    return context, framebuffer


def clip_matrix(K: Array, world_to_camera: Array, size: tuple[int, int], far: float) -> bytes:
    """The picture comes out with its top row first, which also reverses the triangles."""
    near, (width, height) = NEAR_SHARE * far, size
    projection = np.zeros((4, 4))
    projection[:2, :3] = K[:2] * [[2 / width], [2 / height]] - [0, 0, 1]
    projection[2:, 2:] = [[(far + near) / (far - near), -2 * far * near / (far - near)], [1, 0]]
    return bytes((projection @ world_to_camera).T.astype("f4").tobytes())
