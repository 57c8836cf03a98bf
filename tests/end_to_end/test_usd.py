"""USD and USDZ, through the importer of OpenUSD."""

import io
import json
import zipfile

import numpy as np
from harness import needs
from squares import BLUE, GREEN, QUARTERS, RED, SQUARE, TEXCOORDS, VIEW, WHITE, FormatTest, texture

IMAGE = "/square/paint/image"


def layer(body, settings=""):
    return f"#usda 1.0\n(\n{settings}\n)\n{body}\n"


def square(name="square", body="", schemas='"MaterialBindingAPI"'):
    return f"""def Mesh "{name}" (apiSchemas = [{schemas}]) {{
        point3f[] points = {SQUARE}
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [0, 1, 2, 3]
        texCoord2f[] primvars:map = {TEXCOORDS[::-1]} (interpolation = "faceVarying")
        int[] primvars:map:indices = [3, 2, 1, 0]
        {body}
    }}\n"""


def textured(image, moved="", inputs=""):
    """A square with its own material, which is the layer's default prim."""
    material = f"""rel material:binding = </square/paint>
    def Material "paint" {{
        token outputs:surface.connect = </square/paint/surface.outputs:surface>
        def Shader "surface" {{
            uniform token info:id = "UsdPreviewSurface"
            color3f inputs:diffuseColor.connect = </square/paint/image.outputs:rgb>
            token outputs:surface
            {inputs}
        }}
        def Shader "image" {{
            uniform token info:id = "UsdUVTexture"
            asset inputs:file = @{image}@
            float2 inputs:st.connect = </square/paint/move.outputs:result>
            float3 outputs:rgb
            float outputs:r
            float outputs:a
        }}
        def Shader "move" {{
            uniform token info:id = "UsdTransform2d"
            float2 inputs:in.connect = </square/paint/read.outputs:result>
            float2 outputs:result
            {moved}
        }}
        def Shader "read" {{
            uniform token info:id = "UsdPrimvarReader_float2"
            string inputs:varname = "map"
            float2 outputs:result
        }}
    }}"""
    return layer(square(body=material), 'defaultPrim = "square"')


def package(files, compression=zipfile.ZIP_STORED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


IDENTITY = "((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))"
BOUND = """rel skel:skeleton = </root/bones>
    uniform token[] skel:joints = ["hip/arm", "hip"]
    int[] primvars:skel:jointIndices = [1, 0, 0, 1] (interpolation = "vertex"; elementSize = 1)
    float[] primvars:skel:jointWeights = [1, 1, 1, 1] (interpolation = "vertex"; elementSize = 1)
    uniform token[] skel:blendShapes = ["rise"]
    rel skel:blendShapeTargets = </root/square/rise>
    def BlendShape "rise" {
        uniform vector3f[] offsets = [(0, 6, 0)]
        uniform int[] pointIndices = [3]
    }"""
RIG = f"""def SkelRoot "root" {{
    {square(body=BOUND, schemas='"SkelBindingAPI"')}
    def Skeleton "bones" (apiSchemas = ["SkelBindingAPI"]) {{
        token visibility = "invisible"
        uniform token[] joints = ["hip", "hip/arm"]
        uniform matrix4d[] bindTransforms = [{IDENTITY}, {IDENTITY}]
        uniform matrix4d[] restTransforms = [{IDENTITY}, {IDENTITY}]
        rel skel:animationSource = </root/wave>
    }}
    def SkelAnimation "wave" {{
        uniform token[] joints = ["hip/arm"]
        float3[] translations.timeSamples = {{0: [(0, 0, 0)], 24: [(4, 0, 0)]}}
        quatf[] rotations = [(1, 0, 0, 0)]
        half3[] scales = [(1, 1, 1)]
        uniform token[] blendShapes = ["rise"]
        float[] blendShapeWeights.timeSamples = {{0: [0], 24: [1]}}
    }}
}}"""


@needs("usd")
class Usd(FormatTest):
    def bounds(self, body, *arguments, settings=""):
        return self.info(self.write("a.usda", layer(body, settings)), *arguments)["bounds"]

    def test_the_stage_gives_the_axis_and_the_unit(self):
        stated = 'upAxis = "Z"\nmetersPerUnit = 0.001'
        for settings, expected in ("", ("y", "centimeter")), (stated, ("z", "millimeter")):
            info = self.info(self.write("a.usd", "\ufeff" + layer(square(), settings)))
            self.assertEqual((info["up"], info["unit"]), expected)

    def test_a_texture_is_found_from_its_own_layer_and_in_a_package(self):
        files = {
            "a.usda": layer('def "a" (references = @./parts/b.usda@) {}'),
            "parts/b.usda": textured("./maps/skin.png"),
            "parts/maps/skin.png": texture(),
        }
        for name, content in files.items():
            self.write(name, content)
        self.assert_quarters("a.usda", QUARTERS)
        self.assert_quarters(self.write("in/a.usdz", package(files)), QUARTERS)

    @needs("3mf")
    def test_a_package_from_an_ordinary_archiver_is_read(self):
        files = {"a.usda": textured("skin.png"), "skin.png": texture()}
        self.assert_quarters(self.write("a.usdz", package(files, zipfile.ZIP_DEFLATED)), QUARTERS)

    def test_texture_coordinates_are_scaled_turned_and_moved(self):
        self.write("skin.png", texture())
        moved = "float inputs:rotation = 90\nfloat2 inputs:translation = (1, 0)"
        self.write("a.usda", textured("skin.png", moved))
        self.assert_quarters("a.usda", [BLUE, RED, WHITE, GREEN])

    def test_opacity_comes_from_a_channel(self):
        self.write("skin.png", texture(alpha=100))
        inputs = f"float inputs:opacity.connect = <{IMAGE}.outputs:a>\n"
        for threshold, alpha in (0, 100), (0.3, 255), (0.5, 0):
            cut = f"float inputs:opacityThreshold = {threshold}"
            self.write("a.usda", textured("skin.png", inputs=inputs + cut))
            picture = self.picture("a.usda", *VIEW, "--background", "none", "--shading", "unlit")
            self.assertAlmostEqual(picture[10, 10, 3], alpha, delta=1)

    def test_a_number_comes_from_any_channel_and_may_be_inverted(self):
        self.write("skin.png", texture())
        plain = textured("skin.png", inputs=f"float inputs:metallic.connect = <{IMAGE}.outputs:r>")
        flip = "float4 inputs:scale = (-1, 1, 1, 1)\nfloat4 inputs:bias = (1, 0, 0, 0)\n"
        inverted = plain.replace("asset inputs:file", flip + "asset inputs:file")
        for text, expected in (plain, [1, 0, 0, 1]), (inverted, [0, 1, 1, 0]):
            picture = self.picture(self.write("a.usda", text), *VIEW, "--channel", "metallic")
            np.testing.assert_equal(picture[10::20, 10::20, 0].ravel() > 127, expected)

    def test_layers_and_textures_are_read_only_where_the_model_may_read(self):
        self.write("secret.usda", layer('def Cube "secret" {}', 'defaultPrim = "secret"'))
        self.write("secret.png", texture())
        for path in "../secret", self.folder / "secret":
            body = textured(f"{path}.png") + f'def "b" (references = @{path}.usda@) {{}}'
            said = self.tumble(self.write("in/a.usda", body), "--info").stderr
            self.assertRegex(said, r"secret.usda' was not.*--confine.*\n.*secret.png' was not")
            self.assertEqual(self.info("in/a.usda")["triangles"], 2)
            info = self.info("in/a.usda", "--confine", ".")
            self.assertEqual((info["triangles"], len(info["textures"])), (14, 1))

    def test_only_the_chosen_variant_and_visible_prims_are_shown(self):
        body = """def Xform "a" (variants = {string size = "small"}; variantSets = "size") {
            variantSet "size" = {
                "large" { def Cube "b" { double size = 9 } }
                "small" { def Cube "b" { double size = 1 } }
            }
            def Sphere "hidden" { token visibility = "invisible" }
            def Sphere "helper" { uniform token purpose = "guide" }
        }""".replace(" } }", "\n}\n}").replace('" }', '"\n}')
        np.testing.assert_allclose(self.bounds(body), [[-0.5] * 3, [0.5] * 3])

    def test_solids_are_closed_and_lie_along_their_axes(self):
        for kind, volume in ("Cube", 8), ("Sphere", 4.19), ("Cylinder", 6.28), ("Cone", 2.09):
            self.write("a.usda", layer(f'def {kind} "a" {{}}'))
            said = self.tumble("a.usda", "--check", "--json").stdout
            self.assertAlmostEqual(json.loads(said)["volume"] / volume, 1, delta=0.02)
        bounds = self.bounds('def Capsule "a" {\nuniform token axis = "X"\n}')
        np.testing.assert_allclose(bounds[1], [1, 0.5, 0.5], atol=1e-6)

    def test_instances_have_their_own_places_and_colours(self):
        body = f'class "kind" {{\n{square()}}}\n'
        for i, color in enumerate(QUARTERS):
            body += f"""def Xform "a{i}" (instanceable = true; references = </kind>) {{
                color3f[] primvars:displayColor = [{tuple(v / 255 for v in color)}]
                double3 xformOp:translate = ({i % 2 * 2 - 1}, {1 - i // 2 * 2}, 0)
                uniform token[] xformOpOrder = ["xformOp:translate"]
            }}\n"""
        self.assert_quarters(self.write("a.usda", layer(body)), QUARTERS)

    def test_a_point_instancer_shows_only_its_visible_copies(self):
        body = f"""def PointInstancer "a" {{
            rel prototypes = </a/hidden/square>
            int[] protoIndices = [0, 0, 0]
            point3f[] positions = [(0, 0, 0), (5, 0, 2), (90, 0, 0)]
            float3[] scales = [(1, 1, 1), (2, 3, 1), (1, 1, 1)]
            int64[] invisibleIds = [2]
            over "hidden" {{\n{square()}}}
        }}"""
        np.testing.assert_allclose(self.bounds(body), [[-1, -3, 0], [7, 3, 2]])
        self.write("a.usda", layer(body.replace("/a/hidden/square", "/a").replace("[2]", "[1, 2]")))
        self.assertIn("its own prototype", self.tumble("a.usda", "--info", status=1).stderr)

    def test_an_instancer_copies_another_and_may_shear_its_prototype(self):
        def instancer(name, prototype, arrays, inside):
            return f"""def PointInstancer "{name}" {{
                rel prototypes = <{prototype}>
                int[] protoIndices = [0, 0]
                {arrays}\n{inside}
            }}\n"""

        turned = 'float xformOp:rotateZ = 45\nuniform token[] xformOpOrder = ["xformOp:rotateZ"]'
        arrays = "point3f[] positions = [(0, 0, 0), (0, 0, 1)]"
        inner = instancer("b", "/a/b/square", arrays, square(body=turned))
        for stretch in 1, 2:
            arrays = "point3f[] positions = [(0, 0, 0), (0, 5, 0)]\n"
            arrays += f"float3[] scales = [({stretch}, 1, 1), (1, 1, 1)]"
            x, y = stretch * 2**0.5, 2**0.5
            bounds = self.bounds(instancer("a", "/a/b", arrays, inner))
            np.testing.assert_allclose(bounds, [[-x, -y, 0], [x, 5 + y, 1]], atol=1e-5)

    def test_a_light_moves_and_hides_what_is_under_it(self):
        moved = "double3 xformOp:translate = (0, 0, 3)\n"
        moved += 'uniform token[] xformOpOrder = ["xformOp:translate"]'
        body = f'def SphereLight "a" {{\n{moved}\n{square()}}}\n'
        body += f'def RectLight "b" {{\ntoken visibility = "invisible"\n{square()}}}\n'
        np.testing.assert_allclose(self.bounds(body), [[-1, -1, 3], [1, 1, 3]])

    def test_a_material_for_renders_is_used_when_there_is_no_other(self):
        self.write("skin.png", texture())
        text = textured("skin.png").replace("material:binding", "material:binding:full")
        self.assert_quarters(self.write("a.usda", text), QUARTERS)

    def test_an_angle_is_interpolated_through_a_whole_turn(self):
        turning = """float xformOp:rotateY.timeSamples = {10: 0, 50: 360}
            uniform token[] xformOpOrder = ["xformOp:rotateY"]"""
        settings = "startTimeCode = 10\nendTimeCode = 50\ntimeCodesPerSecond = 10"
        bounds = self.bounds(square(body=turning), "--time", 1, settings=settings)
        np.testing.assert_allclose(bounds, [[0, -1, -1], [0, 1, 1]], atol=1e-5)

    def test_a_skin_and_a_blend_shape_follow_their_animation(self):
        np.testing.assert_allclose(self.bounds(RIG, "--time", 0.5), [[-1, -1, 0], [3, 4, 0]])

    def test_a_skeleton_without_a_mesh_is_shown_as_lines(self):
        bare = self.write("a.usda", layer(RIG.replace("def Mesh", "over")))
        self.assertGreater(self.info(bare)["lines"], 0)

    def test_a_damaged_file_is_refused_with_the_cause(self):
        for name, content, cause in [
            ("a.usda", layer("def Mesh {{"), "OpenUSD cannot read it"),
            ("a.usdz", package({"a.usda": layer(square())})[:99], "cut short"),
            ("a.usdc", "PXR-USDC" + "x" * 200, "in none of USD's formats"),
            ("a.usda", layer(square().replace("2, 3]", "2, 9]")), "corners that it lacks"),
        ]:
            self.assertIn(cause, self.tumble(self.write(name, content), "--info", status=1).stderr)
