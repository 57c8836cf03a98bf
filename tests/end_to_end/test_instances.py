"""A mesh that a file shows many times is kept once, and files far apart keep their shapes."""

import json
import os
import subprocess
import unittest

import numpy as np
from harness import TUMBLE, TumbleTest, needs, read_picture
from shapes import box, obj, sphere


def collada(solid, matrices):
    """One solid, and a node for each 4x4 matrix."""
    vertices, faces = solid
    triangles = [(face[0], a, b) for face in faces for a, b in zip(face[1:], face[2:])]

    def listed(array):
        return " ".join(map(str, np.ravel(array)))

    nodes = "".join(
        f'<node name="copy{i}"><matrix>{listed(matrix)}</matrix>'
        '<instance_geometry url="#g"/></node>'
        for i, matrix in enumerate(matrices)
    )
    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_geometries><geometry id="g"><mesh>
  <source id="p"><float_array id="a" count="{3 * len(vertices)}">{listed(vertices)}</float_array>
    <technique_common><accessor source="#a" count="{len(vertices)}" stride="3">
      <param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
    </accessor></technique_common></source>
  <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
  <triangles count="{len(triangles)}"><input semantic="VERTEX" source="#v" offset="0"/>
    <p>{listed(triangles)}</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene>
</COLLADA>"""


def placed(x, y=0, scale=(1, 1, 1)):
    matrix = np.diag([*scale, 1])
    matrix[:2, 3] = x, y
    return matrix


class Instances(TumbleTest):
    @needs("collada")
    @unittest.skipIf(os.environ.get("TUMBLE_SANITIZE", "none") != "none", "ASan uses more memory")
    def test_twenty_million_triangles_of_one_mesh_take_under_150_megabytes(self):
        places = (placed(3 * (i % 200), 3 * (i // 200)) for i in range(20000))
        self.write("a.dae", collada(sphere(rings=17), places))
        self.assertEqual(self.info("a.dae")["triangles"], 20000 * 1088)
        flags = "--size 800x400 --view front --aa off --background none --threads 2 --output a.png"
        command = ["time", "-f", "%M", TUMBLE, "a.dae", *flags.split()]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, check=True)
        self.assertLess(1024 * int(done.stderr), 150e6)
        self.assertGreater(np.mean(read_picture(self.folder / "a.png")[..., 3] > 0), 0.15)

    @needs("collada")
    def test_a_mirrored_copy_is_sound_and_is_a_part_of_its_own(self):
        self.write("a.dae", collada(box(), [placed(0), placed(-1, scale=(-2, 1, 1))]))
        report = json.loads(self.tumble("a.dae", "--check", "--json").stdout)
        self.assertEqual((report["volume"], report["components"]), (3, 2))
        self.write("b.obj", obj(copy=box((-3, 0, 0), (-1, 1, 1))))
        flags = "--size", "80x60", "--aa", "off", "--cull", "back", "--shading", "normals"
        alone = self.picture("a.dae", "--only", "#2", *flags)
        self.assertLess((abs(alone - self.picture("b.obj", *flags)) > 2).mean(), 0.001)

    def test_a_file_far_from_the_others_keeps_its_shape(self):
        self.write("near.obj", obj(near=sphere()))
        self.write("far.obj", obj(far=sphere(center=(1e7, 0, 0))))
        flags = "--size", "120x90", "--aa", "off", "--shading", "normals"
        near = self.picture("near.obj", "--eye", "1,2,4", "--target", "0,0,0", *flags)
        camera = "--eye", "10000001,2,4", "--target", "10000000,0,0"
        far = self.picture("near.obj", "far.obj", *camera, *flags)
        self.assertLess((abs(near - far) > 2).mean(), 0.001)
