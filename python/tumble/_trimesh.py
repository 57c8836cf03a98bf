"""Reads trimesh's objects by their attributes, so that trimesh itself is never imported."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np


class Trimesh(Protocol):
    """A Trimesh, PointCloud, Path3D or Scene. All of them have this method."""

    def apply_transform(self, matrix: Any, /) -> Any:
        ...


def is_scene(source: object) -> bool:
    return hasattr(source, "graph") and hasattr(source, "geometry")


def is_trimesh(source: object) -> bool:
    return hasattr(source, "vertices") or is_scene(source)


def placed_geometries(scene: Any) -> Iterator[tuple[Any, Any]]:
    """Each comes after its matrix. Empty geometries are left out."""
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        if len(getattr(scene.geometry[name], "vertices", ())) > 0:
            yield matrix, scene.geometry[name]


def _material_keywords(visual: Any) -> dict[str, Any]:
    material = visual.material
    if hasattr(material, "baseColorFactor"):
        image, linear = material.baseColorTexture, material.baseColorFactor
        keywords = {
            "metallic": 1 if material.metallicFactor is None else material.metallicFactor,
            "roughness": 1 if material.roughnessFactor is None else material.roughnessFactor,
            "emission": None if material.emissiveTexture else material.emissiveFactor,
            "color": (1.0, 1.0, 1.0) if linear is None else _srgb(np.asarray(linear) / 255),
        }
        if material.metallicRoughnessTexture:  # The factors only scale a map, which is not read.
            keywords |= {"metallic": 0, "roughness": None}
    else:
        image = getattr(material, "image", None)
        # trimesh makes up an image of 2x2 for a material that has none.
        image = None if image is None or max(image.size) <= 2 else image
        has_color = image is None or visual.uv is None
        keywords = {"color": material.main_color if has_color else None}
    if image is not None and visual.uv is not None:
        keywords |= {"uv": visual.uv[:, :2], "texture": np.asarray(image.convert("RGBA"))}
    return keywords


def _srgb(linear: Any) -> Any:
    """The fourth number is an opacity."""
    curved = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.append(curved[:3], linear[3:])


def mesh_keywords(source: Any) -> dict[str, Any]:
    """The arguments of mesh(). A scene is joined into one mesh."""
    source = source.to_geometry() if is_scene(source) else source
    keywords = {"vertices": source.vertices, "faces": getattr(source, "faces", None)}
    if hasattr(source, "vertex_nodes"):
        flat = np.pad(source.vertices, ((0, 0), (0, 3 - source.vertices.shape[1])))
        return {"vertices": flat, "lines": source.vertex_nodes}
    visual: Any = getattr(source, "visual", None)
    kind = getattr(visual, "kind", None)
    if kind == "texture":
        keywords |= _material_keywords(visual)
    elif kind == "face":
        keywords["face_colors"] = visual.face_colors
    elif kind == "vertex" and len(visual.vertex_colors) > 0:
        keywords["colors"] = visual.vertex_colors
    return keywords
