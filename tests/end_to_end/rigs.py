"""Hand-made rigs, and where their vertices must be."""

import numpy as np
from gltf_files import Gltf, square

# A strip along x, whose elbow is at x = 1. The middle pair of vertices has half of each joint.
REST = np.array([(x, y, 0) for x in (0, 1, 3) for y in (-0.5, 0.5)])
ELBOW_SHARES = np.array([0, 0, 0.5, 0.5, 1, 1])
SWELLING = np.array([(0, 0, 0)] * 5 + [(0, 1, 0)])
ARM = [(0, 2, 3), (0, 3, 1), (2, 4, 5), (2, 5, 3)]


def add_clip(file, name, *channels):
    """Each channel is a node, a path, the times, the values and the interpolation."""
    clip = {"name": name, "channels": [], "samplers": []}
    for node, path, times, values, kind in channels:
        target = {"node": node, "path": path}
        clip["channels"].append({"sampler": len(clip["samplers"]), "target": target})
        keys = {"input": file.accessor(times), "output": file.accessor(values)}
        clip["samplers"].append(keys | {"interpolation": kind})
    file.add("animations", clip)


def arm():
    """In "bend" the elbow turns 90 degrees in 2 seconds, and the tip swells. "hop" is along z."""
    file = Gltf()
    primitive = file.mesh(REST, ARM, targets=[{"POSITION": file.accessor(SWELLING)}])
    primitive["attributes"]["JOINTS_0"] = file.accessor([(0, 1, 0, 0)] * 6, "u1")
    primitive["attributes"]["WEIGHTS_0"] = file.accessor([(1 - s, s, 0, 0) for s in ELBOW_SHARES])
    file["meshes"][0]["weights"] = [0.25]
    file["nodes"] = [
        {"name": "skin", "mesh": 0, "skin": 0, "translation": [70, 0, 0]},  # A skin ignores that.
        {"name": "shoulder", "children": [2]},
        {"name": "elbow", "translation": [1, 0, 0]},
    ]
    file["scenes"][0]["nodes"] = [0, 1]
    to_elbow = np.eye(4)
    to_elbow[3, 0] = -1
    binds = file.accessor([np.eye(4), to_elbow])
    file["skins"] = [{"joints": [1, 2], "inverseBindMatrices": binds}]
    turn = 2, "rotation", [0, 2], [(0, 0, 0, 1), (0, 0, 0.5**0.5, 0.5**0.5)], "LINEAR"
    add_clip(file, "bend", turn, (0, "weights", [0, 2], [0, 1], "LINEAR"))
    add_clip(file, "hop", (1, "translation", [0, 1], [(0, 0, 0), (0, 0, 3)], "LINEAR"))
    return file


def arm_at(degrees, swell):
    points = REST + swell * SWELLING
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turned = (points - [1, 0, 0]) @ [[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]] + [1, 0, 0]
    return points + ELBOW_SHARES[:, None] * (turned - points)


def slider(interpolation, keys):
    """A square that a clip of 2 seconds moves."""
    file = square()
    add_clip(file, "slide", (0, "translation", [0, 2], keys, interpolation))
    return file
