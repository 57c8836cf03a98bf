"""Writes small STEP and IGES files, from their specifications."""

import itertools
import re

import numpy as np

MILLIMETER = "(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.))"


class Step:
    """An AP214 file. Each method adds entities, and returns the reference to the main one."""

    def __init__(self, inches=False):
        self.entities, self.styles = [], []
        length = self.add(MILLIMETER)
        if inches:
            measure = self.add(f"LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),{length})")
            powers = self.add("DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.)")
            inch = f"CONVERSION_BASED_UNIT('INCH',{measure})"
            length = self.add(f"({inch}LENGTH_UNIT()NAMED_UNIT({powers}))")
        angle = self.add("(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.))")
        self.space = self.add(
            f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT(({length},{angle}))"
            "REPRESENTATION_CONTEXT('',''))"
        )
        self.application = self.add("APPLICATION_CONTEXT('automotive design')")
        self.origin = self.frame(0, 0, 0)

    def add(self, entity):
        self.entities.append(entity)
        return f"#{len(self.entities)}"

    def point(self, *at):
        return self.add(f"CARTESIAN_POINT('',({','.join(f'{v:f}' for v in at)}))")

    def frame(self, *at, right=1):
        z, x = self.add("DIRECTION('',(0.,0.,1.))"), self.add(f"DIRECTION('',({right}.,0.,0.))")
        return self.add(f"AXIS2_PLACEMENT_3D('',{self.point(*at)},{z},{x})")

    def paint(self, item, rgb):
        style = self.add(f"COLOUR_RGB('',{','.join(f'{v / 255:f}' for v in rgb)})")
        for wrapper in [
            "FILL_AREA_STYLE_COLOUR('',%s)",
            "FILL_AREA_STYLE('',(%s))",
            "SURFACE_STYLE_FILL_AREA(%s)",
            "SURFACE_SIDE_STYLE('',(%s))",
            "SURFACE_STYLE_USAGE(.BOTH.,%s)",
            "PRESENTATION_STYLE_ASSIGNMENT((%s))",
        ]:
            style = self.add(wrapper % style)
        self.styles.append(self.add(f"STYLED_ITEM('',({style}),{item})"))

    def cylinder(self, radius, bottom, top, x=0, color=None, top_color=None, flare=0):
        """With a flare, the radius gained for each unit of height, it is a cone with a seam."""

        def face(surface, sense, *loops):
            bounds = []
            for edges in loops:
                used = [self.add(f"ORIENTED_EDGE('',*,*,{edge},{way})") for edge, way in edges]
                loop = self.add(f"EDGE_LOOP('',({','.join(used)}))")
                bounds.append(self.add(f"FACE_BOUND('',{loop},.T.)"))
            return self.add(f"ADVANCED_FACE('',({','.join(bounds)}),{self.add(surface)},{sense})")

        def rim(z):
            own = radius + flare * (z - bottom)
            vertex = self.add(f"VERTEX_POINT('',{self.point(x + own, 0, z)})")
            circle = self.add(f"CIRCLE('',{self.frame(x, 0, z)},{own:f})")
            return self.add(f"EDGE_CURVE('',{vertex},{vertex},{circle},.T.)"), vertex

        (low, start), (high, end) = rim(bottom), rim(top)
        wall = f"CYLINDRICAL_SURFACE('',{self.frame(x, 0, bottom)},{radius:f})"
        loops = [(low, ".T.")], [(high, ".F.")]
        if flare:
            frame = self.frame(x, 0, bottom, right=-1)
            wall = f"CONICAL_SURFACE('',{frame},{radius:f},{np.arctan(flare)})"
            slant = self.add(f"DIRECTION('',({flare:f},0.,1.))")
            step = self.add(f"VECTOR('',{slant},1.)")
            line = self.add(f"LINE('',{self.point(x + radius, 0, bottom)},{step})")
            seam = self.add(f"EDGE_CURVE('',{start},{end},{line},.T.)")
            loops = ([(seam, ".T."), (high, ".F."), (seam, ".F."), (low, ".T.")],)
        faces = [
            face(f"PLANE('',{self.frame(x, 0, top)})", ".T.", [(high, ".T.")]),
            face(f"PLANE('',{self.frame(x, 0, bottom)})", ".F.", [(low, ".F.")]),
            face(wall, ".T.", *loops),
        ]
        shell = self.add(f"CLOSED_SHELL('',({','.join(faces)}))")
        solid = self.add(f"MANIFOLD_SOLID_BREP('',{shell})")
        for item, rgb in (solid, color), (faces[0], top_color):
            if rgb:
                self.paint(item, rgb)
        return solid

    def product(self, name, *solids):
        """Returns the product's definition and its shape's representation."""
        context = self.add(f"PRODUCT_CONTEXT('',{self.application},'mechanical')")
        product = self.add(f"PRODUCT('{name}','{name}','',({context}))")
        version = self.add(f"PRODUCT_DEFINITION_FORMATION('','',{product})")
        stage = f"PRODUCT_DEFINITION_CONTEXT('part definition',{self.application},'design')"
        definition = self.add(f"PRODUCT_DEFINITION('design','',{version},{self.add(stage)})")
        kind = "ADVANCED_BREP_SHAPE_REPRESENTATION" if solids else "SHAPE_REPRESENTATION"
        shape = self.add(f"{kind}('',({','.join([self.origin, *solids])}),{self.space})")
        owner = self.add(f"PRODUCT_DEFINITION_SHAPE('','',{definition})")
        self.add(f"SHAPE_DEFINITION_REPRESENTATION({owner},{shape})")
        return definition, shape

    def external(self, name, file):
        """A product whose shape is in another file."""
        definition, shape = self.product(name)
        kind = self.add("DOCUMENT_TYPE('')")
        document = self.add(f"DOCUMENT_FILE('{file}','','',{kind},'',$)")
        self.add(f"APPLIED_DOCUMENT_REFERENCE({document},'',({definition}))")
        return definition, shape

    def place(self, assembly, child, *at):
        use = self.add(f"NEXT_ASSEMBLY_USAGE_OCCURRENCE('1','1','',{assembly[0]},{child[0]},$)")
        move = self.add(f"ITEM_DEFINED_TRANSFORMATION('','',{self.origin},{self.frame(*at)})")
        link = self.add(
            f"(REPRESENTATION_RELATIONSHIP('','',{child[1]},{assembly[1]})"
            f"REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION({move})"
            "SHAPE_REPRESENTATION_RELATIONSHIP())"
        )
        owner = self.add(f"PRODUCT_DEFINITION_SHAPE('','',{use})")
        self.add(f"CONTEXT_DEPENDENT_SHAPE_REPRESENTATION({link},{owner})")

    def text(self):
        if self.styles:
            kind = "MECHANICAL_DESIGN_GEOMETRIC_PRESENTATION_REPRESENTATION"
            self.add(f"{kind}('',({','.join(self.styles)}),{self.space})")
        rows = "".join(f"#{i + 1}={entity};\n" for i, entity in enumerate(self.entities))
        return (
            "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION((''),'2;1');\n"
            "FILE_NAME('','',(''),(''),'','','');\nFILE_SCHEMA(('AUTOMOTIVE_DESIGN'));\nENDSEC;\n"
            f"DATA;\n{rows}ENDSEC;\nEND-ISO-10303-21;\n"
        )


def tilted(text, angle):
    """Turns all of a STEP file about z and then about x, which rounds its numbers."""
    c, s = np.cos(angle), np.sin(angle)

    def turn(match):
        x, y, z = map(float, match[2].split(","))
        moved = c * x - s * y, s * c * x + c * c * y - s * z, s * s * x + s * c * y + c * z
        return f"{match[1]}({','.join(f'{value:.15f}' for value in moved)})"

    return re.sub(r"((?:POINT|DIRECTION)\('',)\((.*?)\)", turn, text)


def iges_cube(size, group_count=0):
    """In inches: six loose red patches, of which half face inward. Or a row of touching cubes, each
    in a group."""
    directory, parameters = [], []

    def add(numbers, status="00000000", form=0):
        rows = [numbers[i : i + 8] for i in range(0, len(numbers), 8)]
        lines = [",".join(map(str, row)) + (";" if row is rows[-1] else ",") for row in rows]
        first = [numbers[0], len(parameters) + 1, 0, 0, 0, 0, 0, 0, status]
        parameters.extend(f"{line:64}{len(directory) + 1:8}" for line in lines)
        for fields in first, [numbers[0], 0, 2, len(lines), form]:
            directory.append("".join(f"{field:>8}" for field in fields))
        return len(directory) - 1

    for cube in range(max(group_count, 1)):
        patches = []
        for axis, level in itertools.product(range(3), (0, size)):
            corners = [np.roll([level, u, v], axis) for v in (0, size) for u in (0, size)]
            numbers = [128, 1, 1, 1, 1, 0, 0, 1, 0, 0, *[0.0, 0.0, 1.0, 1.0] * 2, *[1.0] * 4]
            numbers += [*map(float, np.add(corners, [cube * size, 0, 0]).flat), 0.0, 1.0, 0.0, 1.0]
            patches.append(add(numbers, "00020000" if group_count else "00000000"))
        if group_count:
            add([402, len(patches), *patches], form=7)
    settings = [
        "1H,,1H;,1Ha,1Ha,1Ha,1Ha,32,38,6,308,15,1Ha,1.,1,2HIN,1,1.,",
        "15H20200101.000000,1.E-6,100.,1Ha,1Ha,11,0,15H20200101.000000;",
    ]
    sections = {"S": [""], "G": settings, "D": directory, "P": parameters}
    sections["T"] = ["".join(f"{letter}{len(lines):7}" for letter, lines in sections.items())]
    return "".join(
        f"{line:72}{letter}{number:7}\n"
        for letter, lines in sections.items()
        for number, line in enumerate(lines, 1)
    )
