"""What a render gives."""

import struct
import zlib
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from tumble._arrays import Array


def _chunk(kind: bytes, content: bytes) -> bytes:
    body = kind + content
    return struct.pack(f">I{len(body)}sI", len(content), body, zlib.crc32(body))


class Frame:
    """The arrays that were asked for, height by width, and the camera that they were drawn with.

    All but the colour describe one and the same surface: the nearest at each pixel's centre.
    """

    color: NDArray[np.uint8]  # Red, green, blue and alpha, which is not premultiplied.
    depth: NDArray[np.float32]  # Along the view axis; 0 where nothing is drawn.
    normals: NDArray[np.float32]  # Unit vectors in the scene's axes, or 0.
    ids: NDArray[np.int32]  # Places in the model's parts, or -1.
    faces: NDArray[np.int32]  # Triangles, in the order given, or -1.
    objects: NDArray[np.int32]  # A scene's objects or a model's files, in their order, or -1.

    def __init__(self, arrays: Mapping[str, Array], K: Array, world_to_camera: Array) -> None:
        self.__dict__.update(arrays)
        self.K, self.world_to_camera = K, world_to_camera

    def png(self) -> bytes:
        """The colour, as the bytes of a file."""
        height, width, _ = self.color.shape
        rows = np.pad(self.color.reshape(height, -1), ((0, 0), (1, 0)))  # Each has a filter of 0.
        header = _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
        pixels = _chunk(b"IDAT", zlib.compress(rows.tobytes()))
        return b"\x89PNG\r\n\x1a\n" + header + pixels + _chunk(b"IEND", b"")

    def _repr_png_(self) -> bytes | None:
        """Jupyter shows this."""
        return self.png() if "color" in self.__dict__ else None

    def __repr__(self) -> str:
        return f"<tumble.Frame: {', '.join(self.__dict__)}>"


class Frames(Frame):
    """The views of many cameras. Each array has one more axis, first, and an item is a Frame."""

    def __len__(self) -> int:
        return len(self.K)

    def __getitem__(self, index: int) -> Frame:
        arrays = {name: array[index] for name, array in self.__dict__.items()}
        return Frame(arrays, arrays["K"], arrays["world_to_camera"])

    def __iter__(self) -> Iterator[Frame]:
        return map(self.__getitem__, range(len(self)))

    def png(self) -> bytes:
        """The views' colours, one under another."""
        column = self.color.reshape(-1, *self.color.shape[2:])
        return Frame({"color": column}, self.K, self.world_to_camera).png()
