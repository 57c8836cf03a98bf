"""Colour, depth, normals and masks of 3D models, with no GPU and no OpenGL.

    model = tumble.load("ship.glb")
    camera = tumble.Camera.framing(model, azimuth=35, elevation=25)
    frame = tumble.render(model, camera, size=(640, 480), outputs=("color", "depth"))
"""

from tumble._camera import Camera
from tumble._frame import Frame, Frames
from tumble._library import ArgumentError, Error, FileError, OutOfMemoryError, version
from tumble._look import Environment
from tumble._model import Clip, Deviation, Group, Model, Report, load, mesh, splats
from tumble._render import Hit, pick, render
from tumble._scene import Light, Object, Scene

__version__ = version()
__all__ = [
    "ArgumentError",
    "Camera",
    "Clip",
    "Deviation",
    "Environment",
    "Error",
    "FileError",
    "Frame",
    "Frames",
    "Group",
    "Hit",
    "Light",
    "Model",
    "Object",
    "OutOfMemoryError",
    "Report",
    "Scene",
    "load",
    "mesh",
    "pick",
    "render",
    "splats",
]
