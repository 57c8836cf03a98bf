"""glTF and GLB, from a file written here to its numbers and its picture."""

import json
import os

import numpy as np

from gltf_files import TOP_DOWN_TEXCOORDS, Gltf, square
from harness import ROOT, needs
from squares import BLUE, GREEN, QUARTERS, RED, SQUARE, TRIANGLES, VIEW, WHITE, FormatTest, texture

CASES = ROOT / "tests/cases"
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]  # About z.


class GltfTest(FormatTest):
    def save(self, file):
        return self.write("a.glb", file.glb())

    def assert_refused(self, file, message):
        path = self.save(file) if isinstance(file, Gltf) else self.write("a.glb", file)
        self.assertIn(message, self.tumble(path, "--info", status=1).stderr)

    def assert_warns(self, file, message, *flags):
        self.assertIn(message, self.tumble(self.save(file), "--info", *flags).stderr)


class Containers(GltfTest):
    def test_buffers_and_textures_may_be_files_beside_it(self):
        file = square(textured=True)
        self.write("in/My Shape.bin", file.buffer)
        file["images"] = [{"uri": "my%20skin.png"}]
        self.write("in/my skin.png", texture())
        self.assert_quarters(self.write("in/a.gltf", file.text("my%20shape.bin")), QUARTERS)

    def test_the_content_decides_whatever_the_name_and_the_encoding(self):
        file = square(textured=True)
        for name, content in [
            ("a.gltf", file.text()),
            ("a.gltf", file.text().encode("utf-8-sig")),
            ("a.gltf", file.text().encode("utf-16")),
            ("a.gltf", file.glb()),
            ("a.glb", file.text()),
            ("download", file.glb()),
            ("avatar.vrm", file.glb()),
        ]:
            with self.subTest(name=name, start=content[:4]):
                self.assert_quarters(self.write(name, content), QUARTERS)

    def test_a_vrm_0_avatar_is_turned_to_face_the_front(self):
        for extension, z in ("VRM", 1), ("VRMC_vrm", -1):
            file = Gltf()
            file.mesh([(-1, 0, -1), (1, 0, -1), (0, 1, -1)])
            file["extensions"] = {extension: {}}
            self.assert_bounds(self.write("a.vrm", file.glb()), [(-1, 0, z), (1, 1, z)])

    def test_any_attribute_with_no_elements_is_passed_over(self):
        for name, width in ("NORMAL", 3), ("COLOR_0", 4), ("TEXCOORD_0", 2), ("TANGENT", 4):
            file = square()
            file.primitive["attributes"][name] = file.accessor([(0,) * width], count=0)
            self.assert_quarters(self.save(file), [WHITE] * 4)

    def test_a_buffer_that_nothing_uses_may_be_missing(self):
        file = square()
        file.add("buffers", {"uri": "animation.bin", "byteLength": 4})
        self.assert_quarters(self.save(file), [WHITE] * 4)

    def test_a_download_that_broke_off_in_an_image_keeps_its_shape(self):
        done = self.tumble(self.write("a.glb", square(textured=True).glb()[:-20]), "--info")
        self.assertRegex(done.stderr, r"images\[0\] is left out .* cut short")


class Accessors(GltfTest):
    def test_every_type_of_component(self):
        for kind, is_normalized, least, most, expected in [
            ("i1", False, -128, 127, (-128, 127)),
            ("i1", True, -128, 127, (-1, 1)),
            ("u1", True, 51, 255, (0.2, 1)),
            ("i2", False, -30000, 5, (-30000, 5)),
            ("i2", True, -32767, 16384, (-1, 16384 / 32767)),
            ("u2", False, 1, 65535, (1, 65535)),
            ("u2", True, 0, 65535, (0, 1)),
            ("u4", False, 7, 1 << 31, (7, 1 << 31)),
        ]:
            with self.subTest(kind=kind, is_normalized=is_normalized):
                file = square()
                corners = [(least if x < 0 else most, y > 0, 0) for x, y, _ in SQUARE]
                accessor = file.accessor(corners, kind, normalized=is_normalized)
                file.primitive["attributes"]["POSITION"] = accessor
                bounds = np.array(self.info(self.save(file))["bounds"])
                np.testing.assert_allclose(bounds[:, 0], expected, atol=1e-6)

    def test_interleaved_attributes(self):
        file = square(textured=True)
        rows = np.hstack([SQUARE, TOP_DOWN_TEXCOORDS]).astype("<f4")
        view = file.view(rows.tobytes(), byteStride=20)
        for name, offset in ("POSITION", 0), ("TEXCOORD_0", 12):
            accessor = file["accessors"][file.primitive["attributes"][name]]
            accessor |= {"bufferView": view, "byteOffset": offset}
        self.assert_quarters(self.save(file), QUARTERS)

    def test_primitives_take_their_own_vertices_from_a_shared_accessor(self):
        file = Gltf()
        positions = [(i, i % 2, 0) for i in range(1000)]
        first = file.mesh(positions, [500, 501, 502])
        file.add("meshes", {"primitives": [first | {"indices": file.accessor([900, 3, 40], "u4")}]})
        file["accessors"][0]["sparse"] = {
            "count": 2,
            "indices": {"bufferView": file.view(bytes([40, 41])), "componentType": 5121},
            "values": {"bufferView": file.view(np.array([40, 0, 9, 0, 0, 99], "<f4").tobytes())},
        }
        self.assert_bounds(self.save(file), [[500, 0, 0], [502, 1, 0]])
        file["nodes"] = [{"mesh": 1}]
        self.assert_bounds(self.save(file), [[3, 0, 0], [900, 1, 9]])


class Primitives(GltfTest):
    def test_each_mode_counts_its_elements(self):
        hexagon = [(np.cos(i), np.sin(i), 0) for i in range(6)]
        kinds = ["points"] + ["lines"] * 3 + ["triangles"] * 3
        for mode, count in enumerate([6, 3, 6, 5, 2, 4, 4]):
            for indices in None, range(6):
                file = Gltf()
                file.mesh(hexagon, indices, mode=mode)
                self.assertEqual(self.info(self.save(file))[kinds[mode]], count, mode)

    def test_strips_and_fans_face_the_front_and_are_flat_without_normals(self):
        for mode, indices in (5, [0, 1, 3, 2]), (6, [0, 1, 2, 3]):
            file = Gltf()
            file.mesh([*SQUARE[:2], (1, 1, 0.4), SQUARE[3]], indices, mode=mode)
            picture = self.picture(self.save(file), *VIEW, "--shading", "normals")
            self.assertEqual(len(np.unique(picture.reshape(-1, 4), axis=0)), 2)
            self.assertGreater(picture[..., 2].min(), 240)

    def test_a_triangle_with_an_index_too_large_is_skipped(self):
        file = Gltf()
        file.mesh(SQUARE, [0, 1, 2, 0, 2, 4])
        self.assert_warns(file, "meshes[0] has indices past its 4 vertices; skipped 1 of 2")


class Nodes(GltfTest):
    def test_nodes_nest_and_share_a_mesh(self):
        file = square()
        body = {"translation": [10, 0, 0], "rotation": QUARTER_TURN, "children": [1]}
        file["nodes"] = [
            {"name": "body", "mesh": 0} | body,
            {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 3, 0, 0, 0, 0, 1, 0, 5, 0, 1, 1]},
            {"name": "in no scene", "mesh": 0},
        ]
        self.assert_bounds(self.save(file), [[7, -1, 0], [13, 6, 1]])
        info = self.info("a.glb")
        names = "body", "nodes[1]"
        self.assertEqual(info["parts"], [{"name": name, "triangles": 2} for name in names])
        self.assertEqual(info["materials"], [{"name": "paint", "triangles": 4}])

    def test_a_stretched_mirror_image_keeps_its_front_and_its_normals(self):
        file = square()
        file["nodes"][0]["scale"] = [-2, 1, 1]
        expected = [(np.array([-0.3, 0, 0.8]) / np.hypot(0.3, 0.8) + 1) * 127.5] * 4
        self.assert_quarters(self.save(file), expected, "normals")

        file["skins"] = [{"joints": [0]}]
        file["nodes"][0]["skin"] = 0
        file.primitive["attributes"]["JOINTS_0"] = file.accessor([(0, 0, 0, 0)] * 4, "u1")
        file.primitive["attributes"]["WEIGHTS_0"] = file.accessor([(1, 0, 0, 0)] * 4)
        self.assert_quarters(self.save(file), expected, "normals")

    def test_without_scenes_or_nodes_the_meshes_are_still_shown(self):
        file = square()
        for collection, part in ("scenes", "nodes[0]"), ("nodes", "meshes[0]"):
            del file[collection]
            self.assertEqual(self.info(self.save(file))["parts"], [{"name": part, "triangles": 2}])

    def test_an_invisible_node_hides_its_children(self):
        file = square()
        hidden = {"extensions": {"KHR_node_visibility": {"visible": False}}, "children": [2]}
        file["nodes"] = [{"mesh": 0, "children": [1]}, hidden, {"mesh": 0}]
        self.assertEqual(self.info(self.save(file))["triangles"], 2)

    def test_a_chain_of_a_hundred_thousand_nodes(self):
        file = square()
        count = 100_000
        link = {"mesh": 0, "translation": [1, 0, 0]}
        file["nodes"] = [link | {"children": [i + 1]} for i in range(count - 1)] + [link]
        self.assert_bounds(self.save(file), [[0, -1, 0], [count + 1, 1, 0]])

    def test_a_nodes_morph_weights_replace_its_meshs(self):
        file = square()
        steps = (0, 0, 1), (0, 0, 10)
        file.primitive["targets"] = [{"POSITION": file.accessor([step] * 4)} for step in steps]
        file["meshes"][0]["weights"] = [0.5, 0]
        file["nodes"] = [{"mesh": 0, "children": [1]}, {"mesh": 0, "weights": [1, 0.5]}]
        self.assert_bounds(self.save(file), [[-1, -1, 0.5], [1, 1, 6]])

    def test_a_skin_blends_joints_of_every_set_after_the_morph(self):
        file = square()
        file["nodes"] = [
            {"mesh": 0, "skin": 0, "translation": [100, 0, 0], "weights": [1]},
            {"translation": [0, 0, 4], "children": [2]},
            {"scale": [5, 1, 1]},
        ]
        file["skins"] = [{"joints": [1, 2]}]
        file.primitive["targets"] = [{"POSITION": file.accessor([(1, 0, 0)] * 4)}]
        attributes = file.primitive["attributes"]
        for joint, weight in enumerate([150, 50]):
            attributes[f"JOINTS_{joint}"] = file.accessor([(joint, 0, 0, 0)] * 4, "u1")
            weights = [(weight, 0, 0, 0)] * 4
            attributes[f"WEIGHTS_{joint}"] = file.accessor(weights, "u1", normalized=True)
        self.assert_bounds(self.save(file), [[0, -1, 4], [4, 1, 4]])

    def test_instances_are_placed_before_their_node(self):
        file = square()
        attributes = {
            "TRANSLATION": file.accessor([(0, 0, 0), (10, 0, 0)]),
            "ROTATION": file.accessor([(0, 0, 0, 1), QUARTER_TURN]),
            "SCALE": file.accessor([(1, 1, 1), (3, 1, 1)]),
        }
        instancing = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
        file["nodes"][0] |= {"scale": [2, 1, 1], "extensions": instancing}
        self.assert_bounds(self.save(file), [[-2, -3, 0], [22, 3, 0]])


class Materials(GltfTest):
    def test_a_texture_transform_moves_and_turns_the_texture(self):
        file = square(textured=True)
        info = file.material["pbrMetallicRoughness"]["baseColorTexture"]
        for transform, expected in [
            ({"offset": [0.5, 0], "scale": [1, 0.4]}, [GREEN, RED, GREEN, RED]),
            ({"offset": [0, 1], "rotation": np.pi / 2}, [BLUE, RED, WHITE, GREEN]),
        ]:
            info["extensions"] = {"KHR_texture_transform": transform}
            self.assert_quarters(self.save(file), expected)

    def test_a_mask_cuts_by_the_product_of_all_three_alphas(self):
        for vertex_alpha, is_drawn in (0.9, True), (0.7, False):
            file = square(textured=True, alpha=204, baseColorFactor=[1, 1, 1, 0.8])
            file.material["alphaMode"] = "MASK"
            file.primitive["attributes"]["COLOR_0"] = file.accessor([(1, 1, 1, vertex_alpha)] * 4)
            # Large and small triangles are rasterised by different code.
            for height in 2, 40:
                flags = "--ortho-height", height, "--background", "none"
                picture = self.picture(self.save(file), *VIEW, *flags)
                self.assertEqual(picture[..., 3].any(), is_drawn)

    def test_colours_are_linear_and_multiply(self):
        file = square(baseColorFactor=[0.5, 1, 0, 1])
        self.assert_quarters(self.save(file), [(188, 255, 0)] * 4)
        file.primitive["attributes"]["COLOR_0"] = file.accessor([(0.5, 0.5, 1, 0)] * 4)
        self.assert_quarters(self.save(file), [(137, 188, 0)] * 4)

    def test_a_texture_multiplies_the_colours_too(self):
        file = square(textured=True, baseColorFactor=[0.5, 1, 1, 1])
        self.assert_quarters(self.save(file), [(188, 0, 0), GREEN, BLUE, (188, 255, 255)])
        file.primitive["attributes"]["COLOR_0"] = file.accessor([(1, 0, 0.5)] * 4)
        self.assert_quarters(self.save(file), [(188, 0, 0), (0, 0, 0), (0, 0, 188), (188, 0, 188)])

    def test_a_textures_alpha_blends_or_is_cut_off_as_the_material_says(self):
        for mode, factor, alpha, expected in [
            ({}, 1, 10, 255),
            ({"alphaMode": "BLEND"}, 1, 100, 100),
            ({"alphaMode": "BLEND"}, 0.5, 200, 100),
            ({"alphaMode": "BLEND"}, 1, 0, 0),
            ({"alphaMode": "MASK", "alphaCutoff": 0.1}, 1, 100, 255),
            ({"alphaMode": "MASK", "alphaCutoff": 0.9}, 1, 200, 0),
            ({"alphaMode": "MASK"}, 0.6, 200, 0),
            ({"alphaMode": "MASK"}, 0.6, 255, 255),
            ({"alphaMode": "MASK"}, 0.4, 255, 0),
            ({"alphaMode": "MASK", "alphaCutoff": 2}, 1, 255, 0),
            ({"alphaMode": "OPAQUE"}, 0, 0, 255),
        ]:
            with self.subTest(mode=mode, factor=factor, alpha=alpha):
                file = square(textured=True, alpha=alpha, baseColorFactor=[1, 1, 1, factor])
                file.material.update(mode)
                flags = "--shading", "unlit", "--background", "none"
                picture = self.picture(self.save(file), *VIEW, *flags)
                np.testing.assert_allclose(picture[..., 3], expected, atol=1)

    def test_ktx2_gives_way_to_its_fallback(self):
        file = square(textured=True)
        source = file.add("images", {"bufferView": file.view(b"\xabKTX 20\xbb\r\n\x1a\n")})
        file["textures"][0]["extensions"] = {"KHR_texture_basisu": {"source": source}}
        self.assert_quarters(self.save(file), QUARTERS)
        del file["textures"][0]["source"]
        self.assert_warns(file, "is a damaged KTX2")

    def test_a_variant_replaces_the_materials_that_it_maps(self):
        file = square()
        green = file.add("materials", {"pbrMetallicRoughness": {"baseColorFactor": [0, 1, 0, 1]}})
        variants = [{"name": "snow"}, {"name": "moss"}]
        file["extensions"] = {"KHR_materials_variants": {"variants": variants}}
        mappings = [{"material": green, "variants": [1]}]
        file.primitive["extensions"] = {"KHR_materials_variants": {"mappings": mappings}}
        for name, expected in ("snow", WHITE), ("moss", GREEN):
            picture = self.picture(self.save(file), *VIEW, "--shading", "unlit", "--variant", name)
            self.assertEqual(tuple(picture[20, 20, :3]), expected)
        self.assertEqual(self.info("a.glb")["variants"], ["snow", "moss"])
        self.assert_warns(file, "it has 'snow', 'moss'", "--variant", "sand")

    def test_meshes_on_the_same_accessors_keep_their_own_materials(self):
        file = square()
        colors = [1, 0, 0, 1], [0, 1, 0, 0.5], [0, 0, 1, 0]
        file["materials"] = [
            {"pbrMetallicRoughness": {"baseColorFactor": color}, "alphaMode": "BLEND"}
            for color in colors
        ]
        file.primitive["attributes"]["COLOR_0"] = file.accessor([[0.5, 0.5, 0.5]] * 4)
        file["meshes"] = [{"primitives": [file.primitive | {"material": i}]} for i in range(3)]
        file["nodes"] = [{"mesh": i, "name": str(i)} for i in range(3)]
        file["scenes"] = [{"nodes": [0, 1, 2]}]
        path = self.save(file)
        for hidden, expected in ("1", (188, 0, 0, 255)), ("0", (0, 188, 0, 128)):
            flags = "--shading", "unlit", "--background", "none", "--hide", hidden
            picture = self.picture(path, *VIEW, *flags)
            np.testing.assert_allclose(picture[20, 20], expected, atol=1)
        self.assertEqual([item["triangles"] for item in self.info("a.glb")["materials"]], [2] * 3)

    def test_an_unknown_extension_is_a_warning_only_where_it_matters(self):
        file = square()
        file["extensionsUsed"] = ["ACME_sound", "ACME_materials_fur", "ACME_packing"]
        file["extensionsRequired"] = ["ACME_materials_fur", "ACME_packing"]
        warnings = self.tumble(self.save(file), "--info").stderr
        self.assertEqual([warnings.count(name) for name in file["extensionsUsed"]], [0, 1, 1])


class BrokenFiles(GltfTest):
    def test_the_message_names_the_cause_and_the_place(self):
        for collection, change, message in [
            ("accessors", {"count": 5}, "accessors[0] ends at byte 60 of bufferViews[0], which"),
            ("accessors", {"count": 4e9}, "accessors[0] has 4000000000 elements, which is past"),
            ("accessors", {"count": -1}, "accessors[0] has an impossible 'count' of -1"),
            ("accessors", {"count": None}, "accessors[0] has no 'count'"),
            ("accessors", {"count": 4e8, "bufferView": None}, "and no 'bufferView' to hold them"),
            ("accessors", {"type": "VEC2"}, "accessors[0] has the type 'VEC2'"),
            ("accessors", {"componentType": 1}, "accessors[0] has the unknown 'componentType' 1"),
            ("accessors", {"bufferView": 9}, "refers to bufferViews[9], but there are 4"),
            ("bufferViews", {"byteOffset": 1000}, "bufferViews[0] ends at byte 1048 of buffers[0]"),
            ("bufferViews", {"byteStride": 8}, "bufferViews[0] has a stride of 8"),
            ("buffers", {"uri": "gone.bin"}, "buffers[0] is in 'gone.bin', which was not found"),
            ("buffers", {"uri": "data:;base64,AA!A"}, "not base64 at character 16"),
            ("buffers", {"uri": "data:;base64,AAAA"}, "buffers[0] is cut short: it has 3 of its"),
            ("nodes", {"children": [0]}, "nodes[0] is its own ancestor"),
            ("nodes", {"mesh": 1}, "nodes[0] refers to meshes[1], but there are 1"),
        ]:
            with self.subTest(message):
                file = square()
                file[collection][0].update(change)
                self.assert_refused(file, message)

    def test_files_that_are_not_whole_or_not_gltf(self):
        whole = square().glb()
        self.assert_refused(whole[:-4], f"cut short: it has {len(whole) - 4} of its {len(whole)}")
        self.assert_refused(whole[:100], "cut short: it has 80 of its JSON's")
        self.assert_refused(b'{"asset":\n  {"version": two}}', "not valid at line 2, column 15")
        self.assert_refused(b'{"asset": {"version": "3.0"}}', "is glTF of version '3.0'")
        self.assert_refused(b'{"frames": []}', "is JSON, but not glTF")

    def test_nodes_with_two_parents_are_shown_twice_within_a_limit(self):
        file = square()
        for depth in 3, 60:
            file["nodes"] = [{"children": [i + 1, i + 1]} for i in range(depth)] + [{"mesh": 0}]
            if depth == 3:
                self.assertEqual(self.info(self.save(file))["triangles"], 16)
        self.assert_refused(file, "its nodes have several parents each")

    def damage(self, case):
        """The case's file, with the first bytes of its binary chunk changed."""
        content = bytearray((CASES / case / "model.glb").read_bytes())
        start = content.index(b"BIN\0") + 4
        content[start : start + 4] = b"\7\7\7\7"
        return content

    @needs("draco")
    def test_damaged_draco(self):
        self.assert_refused(self.damage("gltf-draco"), "has damaged Draco data")

    @needs("meshopt")
    def test_damaged_meshopt(self):
        self.assert_refused(self.damage("gltf-meshopt"), "has damaged meshopt data")

    @needs("meshopt")
    def test_the_color_filter_is_read_by_a_meshoptimizer_that_has_it(self):
        # No byte differs from the first vertex's, which ends the stream: red as Y, Co, Cg and A.
        encoded = b"\xa0" + bytes(4 + 28) + bytes([64, 127, 256 - 64, 255])
        file = square()
        compression = file["bufferViews"][file.view(encoded)].copy()
        compression |= {"mode": "ATTRIBUTES", "filter": "COLOR", "count": 4, "byteStride": 4}
        colors = file.accessor([[0] * 4] * 4, "u1", normalized=True)
        file.primitive["attributes"]["COLOR_0"] = colors
        file["bufferViews"][-1]["extensions"] = {"KHR_meshopt_compression": compression}
        file["buffers"].append({"byteLength": 16})
        file["bufferViews"][-1] |= {"buffer": 1, "byteOffset": 0}
        if int(os.environ["TUMBLE_MESHOPT_VERSION"]) < 1000:
            self.assert_refused(file, "a newer meshopt compression")
        else:
            self.assert_quarters(self.save(file), [(255, 0, 13)] * 4)


@needs("assimp")
class VersionOne(GltfTest):
    def test_it_is_left_to_assimp(self):
        file = Gltf()
        file.mesh(SQUARE, TRIANGLES)
        document = json.loads(file.text()) | {"asset": {"version": "1.0"}, "scene": "0"}
        document["scenes"], document["nodes"] = [{"nodes": ["node"]}], {"node": {"meshes": ["m"]}}
        primitive = {"attributes": {"POSITION": "accessors0"}, "indices": "accessors1"}
        document["meshes"] = {"m": {"primitives": [primitive]}}
        for accessor in document["accessors"]:
            accessor["bufferView"] = f"bufferViews{accessor['bufferView']}"
        for view in document["bufferViews"]:
            view["buffer"] = "buffers0"
        for name in "accessors", "bufferViews", "buffers", "scenes":
            document[name] = {f"{name}{i}": item for i, item in enumerate(document[name])}
        path = self.write("a.gltf", json.dumps(document | {"scene": "scenes0"}))
        self.assert_bounds(path, [[-1, -1, 0], [1, 1, 0]])
