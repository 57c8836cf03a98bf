// tumble-import-step: has Open CASCADE (OCCT) read a STEP or IGES file and mesh its surfaces, and
// writes the assembly as a GLB. OCCT works in millimetres, and the GLB is in the file's unit.
#include "importers/cpp.h"

#include <BRepBuilderAPI_Sewing.hxx>
#include <BRepGProp.hxx>
#include <BRepMesh_Context.hxx>
#include <BRepMesh_IncrementalMesh.hxx>
#include <BRepMesh_ModelPreProcessor.hxx>
#include <BRep_Builder.hxx>
#include <BRep_Tool.hxx>
#include <Bnd_Box.hxx>
#include <GProp_GProps.hxx>
#include <Geom_Curve.hxx>
#include <Geom_Surface.hxx>
#include <IGESCAFControl_Reader.hxx>
#include <IGESData_IGESModel.hxx>
#include <IMeshData_Edge.hxx>
#include <IMeshData_Face.hxx>
#include <IMeshData_PCurve.hxx>
#include <Message.hxx>
#include <Message_ProgressIndicator.hxx>
#include <OSD.hxx>
#include <OSD_Parallel.hxx>
#include <OSD_ThreadPool.hxx>
#include <Poly_Polygon3D.hxx>
#include <Poly_Triangulation.hxx>
#include <STEPCAFControl_Controller.hxx>
#include <STEPCAFControl_Reader.hxx>
#include <ShapeBuild_ReShape.hxx>
#include <ShapeFix_Shape.hxx>
#include <ShapeUpgrade_ShapeDivideClosed.hxx>
#include <Standard_OutOfMemory.hxx>
#include <StepBasic_ProductDefinition.hxx>
#include <StepRepr_NextAssemblyUsageOccurrence.hxx>
#include <StepSelect_WorkLibrary.hxx>
#include <StepShape_ManifoldSolidBrep.hxx>
#include <TDataStd_Name.hxx>
#include <TDocStd_Document.hxx>
#include <TopExp_Explorer.hxx>
#include <TopoDS.hxx>
#include <TransferBRep.hxx>
#include <Transfer_TransientProcess.hxx>
#include <XCAFDoc_ColorTool.hxx>
#include <XCAFDoc_DocumentTool.hxx>
#include <XCAFDoc_ShapeTool.hxx>
#include <XCAFPrs.hxx>
#include <XCAFPrs_Style.hxx>
#include <XSControl_TransferReader.hxx>
#include <XSControl_WorkSession.hxx>
#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <vector>

static host_job job;

// OCCT's parser of IGES takes only a file's name, and opens the file with this function. The
// program's definition takes the place of the library's.
extern "C" FILE *OSD_OpenFile(const char *name, const char *)
{
    return strcmp(name, job.path) == 0 ? program_open_bytes(job.model.bytes, job.model.size)
                                       : nullptr;
}

namespace
{

// ---- Reading

bool contains_any(std::string_view text, std::initializer_list<const char *> words)
{
    return std::any_of(words.begin(), words.end(),
                       [&](const char *word) { return text.find(word) != text.npos; });
}

// One stage of the work, which covers a part of the whole job's progress.
struct stage_progress : Message_ProgressIndicator {
    double start, end;

    stage_progress(double start, double end) : start(start), end(end)
    {
    }

    void Show(const Message_ProgressScope &, Standard_Boolean) override
    {
        host_progress(start + (end - start) * GetPosition());
    }
};

// OCCT reads on past a damaged entity, and may then build another shape than the author's. Sound
// files often have faults in names, annotations and styles, so those are passed over.
void warn_of_damage(const Interface_InterfaceModel &model, const char *path)
{
    std::string fault = model.GlobalCheck()->HasFailed() ? model.GlobalCheck()->CFail(1) : "";
    for (int i = 1; fault.empty() && i <= model.NbEntities(); i++) {
        const Interface_Check &check = *model.Check(i, true);
        const std::string type = check.HasFailed() ? model.Value(i)->DynamicType()->Name() : "";
        if (!contains_any(type, {"StepGeom", "StepShape", "IGESGeom", "IGESSolid"}) ||
            contains_any(type, {"Representation"}))
            continue;
        for (int k = 1; fault.empty() && k <= check.NbFails(); k++)
            if (!contains_any(check.CFail(k), {"(name)"}))
                fault = model.StringLabel(model.Value(i))->ToCString() + std::string(": ") +
                        check.CFail(k);
    }
    if (fault.empty())
        return;
    // OCCT's words for a reference that leads nowhere end as in "(Id.#45)".
    const size_t id = fault.find("(Id.#");
    fault = id == fault.npos ? "has a fault (OCCT: " + fault + ")"
                             : "lacks entity " + fault.substr(id + 4, fault.size() - id - 5);
    if (path != job.path)
        fault += std::string(" in '") + path_file_name(path) + "'";
    host_warn(TUMBLE_WARNING_BAD_GEOMETRY, "%.500s, so its shape may be wrong", fault.c_str());
}

// Gives the reader of STEP the model, and the files that hold an assembly's parts.
struct hosted_library : StepSelect_WorkLibrary {
    mutable std::vector<const char *> paths;
    mutable std::set<std::string> names;

    Standard_Integer ReadFile(Standard_CString name, Handle(Interface_InterfaceModel) & model,
                              const Handle(Interface_Protocol) & protocol) const override
    {
        // OCCT reads each name once, unless the file is inside itself.
        if (!names.insert(name).second)
            return 1;
        // OCCT does not say which file gave the name, so each that has been read is tried.
        const char *path = paths.empty() ? job.path : nullptr;
        for (size_t i = 0; !path && i < paths.size(); i++)
            path = host_find(name, paths[(paths.size() - i) % paths.size()]);
        const host_file file = path ? host_open(path) : host_file{};
        if (!file.bytes) {
            host_lack(name);
            return -1;
        }
        paths.push_back(path);
        file_stream stream(without_preamble(file));
        const int status = ReadStream(name, stream, model, protocol);
        if (status != 0 && path != job.path)
            host_warn(TUMBLE_WARNING_UNREADABLE_FILE, "'%.200s' is damaged; it is left out", name);
        if (status == 0)
            warn_of_damage(*model, path);
        return status;
    }
};

struct hosted_controller : STEPCAFControl_Controller {
    // OCCT lets only a derived type replace its own controller.
    DEFINE_STANDARD_RTTI_INLINE(hosted_controller, STEPCAFControl_Controller)

    hosted_controller()
    {
        myAdaptorLibrary = new hosted_library;
    }
};

struct length_unit {
    const char *name; // As it starts in a STEP file, in lower case.
    double millimeters;
};

// A file in any other unit is shown in millimetres.
const length_unit UNITS[] = {{"milli", 1},   {"centi", 10},   {"micro", 1e-3}, {"met", 1000},
                             {"inch", 25.4}, {"foot", 304.8}, {"feet", 304.8}};

void warn_of_lost_entities(const XSControl_Reader &reader)
{
    const Handle(Transfer_TransientProcess) process =
        reader.WS()->TransferReader()->TransientProcess();
    if (process.IsNull())
        return;
    int count = 0;
    for (int i = 1; i <= process->NbMapped(); i++) {
        const Handle(Transfer_Binder) binder = process->MapItem(i);
        if (binder.IsNull() || process->Mapped(i).IsNull() ||
            !TransferBRep::ShapeResult(binder).IsNull())
            continue;
        // OCCT notes a fault in the entity that has it, and only warns in those that are lost by
        // it.
        const bool is_faulty = binder->Check()->HasFailed() || binder->Check()->HasWarnings();
        for (const char *kind : {"_AdvancedFace", "_FaceSurface", "Solid_Face", "ManifoldSolid",
                                 "TrimmedSurface", "BoundedSurface"})
            count += is_faulty && strstr(process->Mapped(i)->DynamicType()->Name(), kind);
    }
    if (count)
        host_warn(TUMBLE_WARNING_BAD_GEOMETRY,
                  "has %d faces or solids that OCCT cannot build; they are left out", count);
    // Nothing refers to the entities that tie a solid to its product, or a part to its place, so
    // only what OCCT never reached shows that they are missing.
    const Interface_InterfaceModel &model = *reader.Model();
    for (int i = 1; i <= model.NbEntities(); i++) {
        const Handle(Standard_Transient) &entity = model.Value(i);
        const auto *use = dynamic_cast<StepRepr_NextAssemblyUsageOccurrence *>(entity.get());
        const auto is_built = [&](const Handle(Standard_Transient) & asked) {
            return !asked.IsNull() &&
                   TopExp_Explorer(TransferBRep::ShapeResult(process, asked), TopAbs_FACE).More();
        };
        if (use ? is_built(use->RelatedProductDefinition()) && !is_built(entity)
                : entity->IsKind(STANDARD_TYPE(StepShape_ManifoldSolidBrep)) &&
                      process->Find(entity).IsNull())
            return host_warn(TUMBLE_WARNING_BAD_GEOMETRY,
                             "gives its %s %s no place in the model; it is left out",
                             use ? "part" : "solid", model.StringLabel(entity)->ToCString());
    }
}

// Each of these two returns the file's unit in millimetres. The readers are never freed, which
// would take a tenth as long as the reading.
double read_step(Handle(TDocStd_Document) & document, const Message_ProgressRange &progress)
{
    STEPCAFControl_Controller::Init();
    Handle(XSControl_Controller)(new hosted_controller)->AutoRecord();
    STEPCAFControl_Reader &reader = *new STEPCAFControl_Reader;
    reader.SetPropsMode(false);
    reader.SetGDTMode(false);
    reader.SetMatMode(false);
    reader.SetViewMode(false);
    // With no folder in this name, OCCT passes on the names of other files as they are written.
    if (reader.ReadFile(path_file_name(job.path)) != IFSelect_RetDone)
        host_fail("is not valid STEP; it may be cut short");
    host_progress(0.15);
    reader.Transfer(document, progress);
    warn_of_lost_entities(reader.Reader());
    TColStd_SequenceOfAsciiString lengths, angles, solid_angles;
    reader.ChangeReader().FileUnits(lengths, angles, solid_angles);
    TCollection_AsciiString name = lengths.IsEmpty() ? "" : lengths.First();
    name.LowerCase();
    for (const length_unit &unit : UNITS)
        if (name.StartsWith(unit.name))
            return unit.millimeters;
    return 1;
}

double read_iges(Handle(TDocStd_Document) & document, const Message_ProgressRange &progress)
{
    IGESCAFControl_Reader &reader = *new IGESCAFControl_Reader;
    reader.SetReadVisible(true);
    if (reader.ReadFile(job.path) != IFSelect_RetDone || reader.IGESModel()->NbEntities() == 0)
        host_fail("is neither STEP nor valid IGES");
    // The last line ends in T and seven columns for its number.
    const std::string_view text(job.model.bytes, job.model.size);
    const size_t last = text.find_last_of("0123456789");
    if (last - 7 >= text.size() || text[last - 7] != 'T')
        host_warn(TUMBLE_WARNING_TRUNCATED, "lacks its last line, so it may be cut short");
    warn_of_damage(*reader.Model(), job.path);
    host_progress(0.15);
    reader.Transfer(document, progress);
    warn_of_lost_entities(reader);
    const double stated = reader.IGESModel()->GlobalSection().UnitValue();
    for (const length_unit &unit : UNITS)
        if (std::abs(stated / unit.millimeters - 1) < 1e-6)
            return unit.millimeters;
    return 1;
}

// ---- The assembly

using float3 = std::array<float, 3>;

// Linear red, green, blue and alpha; or none, for the colour of whatever is above.
using paint = std::optional<std::array<float, 4>>;

paint paint_of(const Quantity_ColorRGBA &color)
{
    const NCollection_Vec4<float> &channels = color;
    return {{channels.r(), channels.g(), channels.b(), channels.a()}};
}

// A face, or a curve that belongs to no face, and then its triangles or lines.
struct piece {
    TopoDS_Shape shape;
    paint color;
    std::vector<gp_XYZ> positions = {};
    std::vector<float3> normals = {};
    std::vector<uint32_t> indices = {};
};

std::vector<piece *> pointers_to(std::vector<piece> &pieces)
{
    std::vector<piece *> pointers(pieces.size());
    std::iota(pointers.begin(), pointers.end(), pieces.data());
    return pointers;
}

// One solid, one of an IGES file's groups of faces, or all else that a product has. It is one of
// tumble's parts.
struct body {
    std::vector<piece> faces, curves;
    std::vector<gp_XYZ> extremes; // Points on the body, the farthest along each axis.
    gp_XYZ origin;                // Of the floats in the GLB.
    std::vector<std::pair<paint, cJSON *>> primitives; // Without their materials.
    std::map<paint, uint32_t> meshes;                  // By the colour from above.
};

// A leaf of the assembly, which may be placed many times.
struct product {
    paint color;
    body *loose;
    std::vector<body *> solids; // Or groups.
    bool takes_groups;
};

struct placement {
    body *shown;
    uint32_t parent; // A node.
    std::string name;
    paint color;
    gp_Trsf in_model;
};

struct converter {
    glb out;
    double scale; // From millimetres to the file's unit.
    Handle(XCAFDoc_ColorTool) colors;
    std::deque<body> bodies;
    std::map<int, product> products; // By the tags of their labels.
    product heap;
    std::vector<placement> placements;
    std::map<paint, uint32_t> materials;

    void gather(product &into, body *owner, const TopoDS_Shape &shape, paint color,
                const XCAFPrs_IndexedDataMapOfShapeStyle &styles);
    const product &product_of(const TDF_Label &label);
    uint32_t add_node(uint32_t parent, const std::string &name, const gp_Trsf &move, cJSON **node);
    void add_label(const TDF_Label &label, placement above);
    void add_roots(const TDF_LabelSequence &roots, bool is_iges);
    double measure();
    void add_primitives(body &body, const std::vector<piece> &pieces, uint32_t size);
    uint32_t material_of(const paint &color);
    uint32_t mesh_of(body &body, const paint &above);
};

void converter::gather(product &into, body *owner, const TopoDS_Shape &shape, paint color,
                       const XCAFPrs_IndexedDataMapOfShapeStyle &styles)
{
    const XCAFPrs_Style *style = styles.Seek(shape);
    if (style && !style->IsVisible())
        return;
    if (style && style->IsSetColorSurf())
        color = paint_of(style->GetColorSurfRGBA());
    if (shape.ShapeType() == TopAbs_SOLID ||
        (into.takes_groups && shape.NbChildren() > 1 &&
         TopoDS_Iterator(shape).Value().ShapeType() == TopAbs_FACE &&
         shape.ShapeType() == TopAbs_COMPOUND))
        into.solids.push_back(owner = &bodies.emplace_back());
    if (shape.ShapeType() == TopAbs_FACE)
        owner->faces.push_back({shape, color});
    else if (shape.ShapeType() == TopAbs_EDGE)
        owner->curves.push_back({shape, color});
    else
        for (TopoDS_Iterator child(shape); child.More(); child.Next())
            gather(into, owner, child.Value(), color, styles);
}

const product &converter::product_of(const TDF_Label &label)
{
    const auto [entry, is_new] = products.try_emplace(label.Tag());
    product &made = entry->second;
    if (!is_new)
        return made;
    XCAFPrs_IndexedDataMapOfShapeStyle styles;
    XCAFPrs::CollectStyleSettings(label, {}, styles);
    // A placement may replace the colour of the whole, but not the colours of single faces.
    const TopoDS_Shape shape = XCAFDoc_ShapeTool::GetShape(label);
    if (XCAFPrs_Style *style = styles.ChangeSeek(shape); style && style->IsSetColorSurf()) {
        made.color = paint_of(style->GetColorSurfRGBA());
        style->UnSetColorSurf();
    }
    made.loose = &bodies.emplace_back();
    if (!shape.IsNull())
        gather(made, made.loose, shape, {}, styles);
    return made;
}

// OCCT names a nameless shape after its type, and some writers name every leaf "SOLID".
std::string name_of(const TDF_Label &label, const std::string &otherwise)
{
    static const std::set<std::string> generic = {
        "", "ASSEMBLY", "COMPOUND", "COMPSOLID", "SOLID", "SHELL", "FACE", "WIRE", "EDGE", "NONE"};
    Handle(TDataStd_Name) attribute;
    TCollection_AsciiString name;
    if (label.FindAttribute(TDataStd_Name::GetID(), attribute))
        name = TCollection_AsciiString(attribute->Get());
    name.RightAdjust();
    const bool is_made_up = generic.count(name.ToCString()) || name.StartsWith("=>") ||
                            name.StartsWith("Open CASCADE STEP translator");
    return is_made_up ? otherwise : name.ToCString();
}

uint32_t converter::add_node(uint32_t parent, const std::string &name, const gp_Trsf &move,
                             cJSON **node)
{
    double matrix[16] = {};
    for (int column = 0; column < 4; column++)
        for (int row = 0; row < 3; row++)
            matrix[4 * column + row] = move.Value(row + 1, column + 1) * (column == 3 ? scale : 1);
    matrix[15] = 1;
    return glb_add_node(&out, parent, name.c_str(), move.Form() == gp_Identity ? nullptr : matrix,
                        node);
}

// The label is a component, which places an assembly or a product, or else it is a root.
void converter::add_label(const TDF_Label &label, placement above)
{
    TDF_Label placed = label;
    const bool is_component = XCAFDoc_ShapeTool::GetReferredShape(label, placed);
    if (!colors->IsVisible(label) || !colors->IsVisible(placed))
        return;
    const auto own_color = [&](const TDF_Label &at, const paint &otherwise) {
        Quantity_ColorRGBA color;
        return colors->GetColor(at, XCAFDoc_ColorSurf, color) ||
                       colors->GetColor(at, XCAFDoc_ColorGen, color)
                   ? paint_of(color)
                   : otherwise;
    };
    const gp_Trsf move = is_component ? XCAFDoc_ShapeTool::GetLocation(label) : TopLoc_Location();
    cJSON *node;
    above.name = name_of(placed, above.name);
    above.parent = add_node(above.parent, above.name, move, &node);
    above.in_model *= move;
    if (TDF_LabelSequence components; XCAFDoc_ShapeTool::GetComponents(placed, components)) {
        above.color = own_color(label, own_color(placed, above.color));
        for (const TDF_Label &component : components)
            add_label(component, above);
        return;
    }
    const product &leaf = product_of(placed);
    above.color = own_color(label, leaf.color ? leaf.color : above.color);
    for (size_t i = 0; i <= leaf.solids.size(); i++) {
        above.shown = i < leaf.solids.size() ? leaf.solids[i] : leaf.loose;
        placements.push_back(above);
    }
}

// Most IGES files are a heap of faces, each a root of its own. Together they are one part, except
// for the faces that the file puts in groups.
void converter::add_roots(const TDF_LabelSequence &roots, bool is_iges)
{
    heap = {{}, &bodies.emplace_back(), {}, true};
    placement whole = {heap.loose, GLB_NONE, stem_of(job.path), {}, {}};
    placements.push_back(whole);
    for (const TDF_Label &root : roots) {
        const TopoDS_Shape shape = XCAFDoc_ShapeTool::GetShape(root);
        if (!is_iges || XCAFDoc_ShapeTool::IsAssembly(root) ||
            TopExp_Explorer(shape, TopAbs_SOLID).More()) {
            add_label(root, whole);
            continue;
        }
        XCAFPrs_IndexedDataMapOfShapeStyle styles;
        XCAFPrs::CollectStyleSettings(root, {}, styles);
        gather(heap, heap.loose, shape, {}, styles);
    }
    for (body *group : heap.solids) {
        whole.shown = group;
        placements.push_back(whole);
    }
}

// ---- Meshing

void find_extremes(body &body)
{
    const auto consider = [&](const gp_XYZ &point) {
        body.extremes.resize(6, point);
        for (int i = 0; i < 6; i++)
            if ((point.Coord(i / 2 + 1) < body.extremes[i].Coord(i / 2 + 1)) == i % 2)
                body.extremes[i] = point;
    };
    for (const piece &piece : body.faces.empty() ? body.curves : body.faces)
        for (TopExp_Explorer edge(piece.shape, TopAbs_EDGE); edge.More(); edge.Next()) {
            double first, last;
            const Handle(Geom_Curve) curve =
                BRep_Tool::Curve(TopoDS::Edge(edge.Current()), first, last);
            for (int i = 0; !curve.IsNull() && last - first < 1e50 && i <= 4; i++)
                consider(curve->Value(first + (last - first) * i / 4).XYZ());
        }
}

// Returns the model's diagonal, or a little less. OCCT's own boxes are either loose or slow.
double converter::measure()
{
    OSD_Parallel::For(0, int(bodies.size()), [&](int i) { find_extremes(bodies[i]); });
    Bnd_Box box;
    for (const placement &placed : placements)
        for (const gp_XYZ &point : placed.shown->extremes)
            box.Add(gp_Pnt(point).Transformed(placed.in_model));
    return std::sqrt(box.SquareExtent());
}

// OCCT would fit new curves so that both faces run along a sewn edge at the same speed, which takes
// most of the sewing's time. The mesher needs no such curves: it projects the edge's points
// instead.
struct quick_sewing : BRepBuilderAPI_Sewing {
    using BRepBuilderAPI_Sewing::BRepBuilderAPI_Sewing;

    void SameParameter(const TopoDS_Edge &edge) const override
    {
        BRep_Builder().SameParameter(edge, true);
    }
};

// Faces that only touch would be meshed apart, with cracks between them, and may face either way.
// Adds the faces of each closed shell that results to the list, and returns the other faces.
std::vector<piece *> sew(const std::vector<piece *> &loose, double tolerance,
                         std::vector<std::vector<piece *>> &closed_shells)
{
    if (loose.size() < 2)
        return loose;
    quick_sewing sewing(tolerance);
    sewing.SetSameParameterMode(false);
    for (const piece *face : loose)
        sewing.Add(face->shape);
    stage_progress progress(0.5, 0.8);
    sewing.Perform(progress.Start());
    for (TopExp_Explorer edge(sewing.SewedShape(), TopAbs_EDGE); edge.More(); edge.Next())
        BRep_Builder().SameParameter(TopoDS::Edge(edge.Current()), false);
    NCollection_DataMap<TopoDS_Shape, piece *, TopTools_ShapeMapHasher> owners;
    for (piece *face : loose)
        owners.Bind(sewing.ModifiedSubShape(sewing.IsModified(face->shape)
                                                ? sewing.Modified(face->shape)
                                                : face->shape),
                    face);
    std::set<piece *> closed;
    for (TopExp_Explorer shell(sewing.SewedShape(), TopAbs_SHELL); shell.More(); shell.Next()) {
        std::vector<piece *> faces;
        for (TopExp_Explorer face(shell.Current(), TopAbs_FACE); face.More(); face.Next())
            if (piece *const *owner = owners.Seek(face.Current()))
                faces.emplace_back(*owner)->shape = face.Current();
        if (BRep_Tool::IsClosed(shell.Current())) {
            closed_shells.push_back(faces);
            closed.insert(faces.begin(), faces.end());
        }
    }
    std::vector<piece *> open;
    std::copy_if(loose.begin(), loose.end(), std::back_inserter(open),
                 [&](piece *face) { return !closed.count(face); });
    return open;
}

// A group is often one solid, which must not be sewn to the solids that it touches. Groups that do
// not close by themselves are sewn to the rest of the heap.
std::vector<std::vector<piece *>> sew_bodies(converter &scene, double tolerance)
{
    std::vector<std::vector<piece *>> closed_shells;
    std::vector<piece *> rest = pointers_to(scene.heap.loose->faces);
    for (body *group : scene.heap.solids)
        for (piece *face : sew(pointers_to(group->faces), tolerance, closed_shells))
            rest.push_back(face);
    sew(rest, tolerance, closed_shells);
    for (auto &[tag, product] : scene.products)
        sew(pointers_to(product.loose->faces), tolerance, closed_shells);
    return closed_shells;
}

// The triangles tell inside from outside far sooner than OCCT does from the surfaces.
void turn_outward(const std::vector<piece *> &shell)
{
    double volume = 0;
    const gp_XYZ *apex = nullptr;
    for (const piece *face : shell)
        for (size_t i = 0; i < face->indices.size(); i += 3) {
            apex = apex ? apex : face->positions.data();
            const auto corner = [&](size_t k) {
                return face->positions[face->indices[i + k]] - *apex;
            };
            volume += corner(0).DotCross(corner(1), corner(2));
        }
    if (volume >= 0)
        return;
    for (piece *face : shell) {
        std::reverse(face->indices.begin(), face->indices.end());
        for (float3 &normal : face->normals)
            normal = {-normal[0], -normal[1], -normal[2]};
    }
}

// A pole or an apex has no normal of its own, so there the surface is asked a little way inside.
gp_XYZ normal_at(const Geom_Surface &surface, const gp_XY &uv, const gp_XY &inside)
{
    for (const double step : {0.0, 1e-4}) {
        const gp_XY at = uv + (inside - uv) * step;
        gp_Pnt point;
        gp_Vec along_u, along_v;
        surface.D1(at.X(), at.Y(), point, along_u, along_v);
        const gp_XYZ normal = along_u.XYZ() ^ along_v.XYZ();
        if (normal.Modulus() > 1e-9 * (along_u.SquareMagnitude() + along_v.SquareMagnitude()))
            return normal / normal.Modulus();
    }
    return {};
}

// The vertex at each position. The two sides of a seam are joined through it, so that the only
// borders left are the model's own edges.
using vertex_table = std::map<std::array<double, 3>, uint32_t>;

void take_triangles(piece &face, const TopoDS_Face &meshed, vertex_table &known)
{
    TopLoc_Location mesh_location, surface_location;
    const Handle(Poly_Triangulation) mesh = BRep_Tool::Triangulation(meshed, mesh_location);
    const Handle(Geom_Surface) surface = BRep_Tool::Surface(meshed, surface_location);
    if (mesh.IsNull() || surface.IsNull() || !mesh->HasUVNodes())
        return;
    const gp_Trsf move = mesh_location, turn = surface_location;
    const bool is_reversed = meshed.Orientation() == TopAbs_REVERSED;
    gp_XY inside;
    for (int i = 1; i <= mesh->NbNodes(); i++)
        inside += mesh->UVNode(i).XY() / mesh->NbNodes();
    std::vector<uint32_t> vertex_of(mesh->NbNodes() + 1);
    for (int i = 1; i <= mesh->NbNodes(); i++) {
        const gp_XYZ at = mesh->Node(i).Transformed(move).XYZ();
        const gp_Vec turned =
            gp_Vec(normal_at(*surface, mesh->UVNode(i).XY(), inside)).Transformed(turn) /
            (is_reversed ? -1 : 1) / std::abs(turn.ScaleFactor());
        const float3 normal = {float(turned.X()), float(turned.Y()), float(turned.Z())};
        const auto [entry, is_new] = known.try_emplace({at.X(), at.Y(), at.Z()}, known.size());
        vertex_of[i] = entry->second;
        if (is_new) {
            face.positions.push_back(at);
            face.normals.push_back(normal);
        }
        // The library gives a vertex with no normal, such as a cone's apex, those of its triangles.
        float3 &kept = face.normals[entry->second];
        if (std::inner_product(normal.begin(), normal.end(), kept.begin(), 0.0f) < 0.99f)
            kept = {};
    }
    for (int i = 1; i <= mesh->NbTriangles(); i++) {
        const Poly_Triangle &nodes = mesh->Triangle(i);
        uint32_t a = vertex_of[nodes(1)], b = vertex_of[nodes(2)], c = vertex_of[nodes(3)];
        if (is_reversed != move.IsNegative())
            std::swap(b, c);
        if (a != b && b != c && c != a)
            face.indices.insert(face.indices.end(), {a, b, c});
    }
}

// A face that was mended is several.
void take_face(piece &face)
{
    vertex_table known;
    for (TopExp_Explorer part(face.shape, TopAbs_FACE); part.More(); part.Next())
        take_triangles(face, TopoDS::Face(part.Current()), known);
}

void take_lines(piece &curve)
{
    TopLoc_Location location;
    const Handle(Poly_Polygon3D) line = BRep_Tool::Polygon3D(TopoDS::Edge(curve.shape), location);
    for (uint32_t i = 0; !line.IsNull() && i < uint32_t(line->NbNodes()); i++) {
        curve.positions.push_back(line->Nodes()(int(i) + 1).Transformed(location).XYZ());
        if (i > 0)
            curve.indices.insert(curve.indices.end(), {i - 1, i});
    }
}

// OCCT 7.6 adds points along a cone's seam, and may put them on the seam's other side in the
// surface's parameters. The cone could then not be meshed.
struct seam_keeper : BRepMesh_ModelPreProcessor {
    bool performInternal(const Handle(IMeshData_Model) & model,
                         const IMeshTools_Parameters &parameters,
                         const Message_ProgressRange &progress) override
    {
        const bool is_done =
            BRepMesh_ModelPreProcessor::performInternal(model, parameters, progress);
        for (int i = 0; i < model->EdgesNb(); i++) {
            const IMeshData_Edge &edge = *model->GetEdge(i);
            if (edge.PCurvesNb() != 2 ||
                edge.GetPCurve(0)->GetFace() != edge.GetPCurve(1)->GetFace() ||
                edge.GetPCurve(0)->GetFace()->GetSurface()->GetType() != GeomAbs_Cone)
                continue;
            IMeshData_PCurve &one = *edge.GetPCurve(0), &other = *edge.GetPCurve(1);
            for (int k = 1; k < std::min(one.ParametersNb(), other.ParametersNb()); k++)
                if (std::abs(one.GetPoint(k).X() - one.GetPoint(k - 1).X()) > M_PI &&
                    std::abs(other.GetPoint(k).X() - one.GetPoint(k - 1).X()) < 1e-6)
                    std::swap(one.GetPoint(k), other.GetPoint(k));
        }
        return is_done;
    }
};

void mesh_shapes(const std::vector<piece *> &pieces, const IMeshTools_Parameters &parameters,
                 const Message_ProgressRange &progress = {})
{
    TopoDS_Compound all;
    BRep_Builder().MakeCompound(all);
    for (const piece *piece : pieces)
        BRep_Builder().Add(all, piece->shape);
    const Handle(BRepMesh_Context) steps = new BRepMesh_Context;
    steps->SetPreProcessor(new seam_keeper);
    BRepMesh_IncrementalMesh &mesher = *new BRepMesh_IncrementalMesh;
    mesher.SetShape(all);
    mesher.ChangeParameters() = parameters;
    mesher.Perform(steps, progress);
}

// OCCT fails to mesh a rare face, and then mostly succeeds when the face is healed again and, if it
// is closed, cut in two. Its neighbours take the same new edges, so that no crack opens.
void mend_faces(body &body, const IMeshTools_Parameters &parameters)
{
    const Handle(ShapeBuild_ReShape) changes = new ShapeBuild_ReShape;
    bool has_failed = false;
    for (const piece &face : body.faces)
        try {
            if (TopLoc_Location location;
                !BRep_Tool::Triangulation(TopoDS::Face(face.shape), location).IsNull())
                continue;
            has_failed = true;
            ShapeFix_Shape healer(changes->Apply(face.shape));
            healer.SetContext(changes);
            healer.Perform();
            ShapeUpgrade_ShapeDivideClosed divider(healer.Shape());
            divider.SetContext(changes);
            divider.Perform(false);
        } catch (const Standard_Failure &) {
            continue;
        }
    if (!has_failed)
        return;
    for (piece &face : body.faces)
        if (const TopoDS_Shape changed = changes->Apply(face.shape); !changed.IsNull())
            face.shape = changed;
    mesh_shapes(pointers_to(body.faces), parameters);
}

void mesh_pieces(std::deque<body> &bodies, const std::vector<piece *> &pieces, double diagonal)
{
    IMeshTools_Parameters parameters;
    parameters.Deflection = std::max(job.quality * diagonal, 1e-6);
    // The angle keeps the small parts of a large model round. It loosens with a coarse quality.
    parameters.Angle = std::clamp(0.4 * std::sqrt(job.quality / 2e-4), 0.4, 1.2);
    parameters.InParallel = true;
    stage_progress progress(0.8, 0.95);
    mesh_shapes(pieces, parameters, progress.Start());
    for (body &body : bodies)
        mend_faces(body, parameters);
    OSD_Parallel::For(0, int(pieces.size()), [&](int i) {
        pieces[i]->shape.ShapeType() == TopAbs_EDGE ? take_lines(*pieces[i])
                                                    : take_face(*pieces[i]);
    });
    // A sliver that is left out leaves no hole that could be seen.
    int lost_count = 0;
    for (const piece *piece : pieces) {
        GProp_GProps area;
        if (piece->indices.empty())
            BRepGProp::SurfaceProperties(piece->shape, area);
        lost_count += std::abs(area.Mass()) > 10 * parameters.Deflection * parameters.Deflection;
    }
    if (lost_count)
        host_warn(TUMBLE_WARNING_BAD_GEOMETRY,
                  "has %d faces that OCCT cannot mesh; they are left out", lost_count);
}

// ---- The GLB

// Adds a primitive for each colour. `size` is 3 for faces and 2 for curves.
void converter::add_primitives(body &body, const std::vector<piece> &pieces, uint32_t size)
{
    std::map<paint, std::vector<const piece *>> groups;
    for (const piece &piece : pieces)
        if (!piece.indices.empty())
            groups[piece.color].push_back(&piece);
    for (const auto &[color, group] : groups) {
        std::vector<float3> positions, normals;
        std::vector<uint32_t> indices;
        for (const piece *piece : group) {
            for (const uint32_t index : piece->indices)
                indices.push_back(uint32_t(positions.size()) + index);
            for (const gp_XYZ &position : piece->positions) {
                const gp_XYZ at = (position - body.origin) * scale;
                positions.push_back({float(at.X()), float(at.Y()), float(at.Z())});
            }
            normals.insert(normals.end(), piece->normals.begin(), piece->normals.end());
        }
        uint32_t *sent;
        cJSON *primitive =
            glb_add_primitive(&out, cJSON_CreateArray(), &sent, indices.size(), size);
        std::copy(indices.begin(), indices.end(), sent);
        cJSON *attributes = json_object_in(primitive, "attributes");
        glb_set_floats(&out, attributes, "POSITION", positions.data(), positions.size(), 3);
        if (!normals.empty())
            glb_set_floats(&out, attributes, "NORMAL", normals.data(), normals.size(), 3);
        body.primitives.emplace_back(color, primitive);
    }
}

uint32_t converter::material_of(const paint &color)
{
    const auto [entry, is_new] = materials.try_emplace(color);
    if (!is_new)
        return entry->second;
    cJSON *material;
    const auto [red, green, blue, alpha] = *color;
    entry->second = glb_add(&out, GLB_MATERIALS, &material);
    cJSON_AddStringToObject(
        material, "name",
        Quantity_Color::ColorToHex(Quantity_Color(red, green, blue, Quantity_TOC_RGB)).ToCString());
    cJSON_AddTrueToObject(material, "doubleSided");
    cJSON_AddStringToObject(material, "alphaMode", alpha < 1 ? "BLEND" : "OPAQUE");
    cJSON *base = json_object_in(material, "pbrMetallicRoughness");
    json_set_floats(base, "baseColorFactor", color->data(), 4);
    cJSON_AddNumberToObject(base, "metallicFactor", 0);
    cJSON_AddNumberToObject(base, "roughnessFactor", 0.5);
    return entry->second;
}

uint32_t converter::mesh_of(body &body, const paint &above)
{
    const auto [entry, is_new] = body.meshes.try_emplace(above);
    if (!is_new)
        return entry->second;
    cJSON *mesh;
    entry->second = glb_add(&out, GLB_MESHES, &mesh);
    for (const auto &[color, bare] : body.primitives)
        glb_use_primitive(mesh, bare,
                          color || above ? material_of(color ? color : above) : GLB_NONE);
    return entry->second;
}

void write_scene(converter &scene)
{
    for (body &body : scene.bodies) {
        // Floats would be too coarse for a small body that is modelled far from the origin.
        double size = 0;
        for (const gp_XYZ &point : body.extremes)
            size = std::max(size, (point - body.extremes[0]).Modulus());
        if (size > 0 && body.extremes[0].Modulus() > 100 * size)
            body.origin = body.extremes[0];
        scene.add_primitives(body, body.faces, 3);
        scene.add_primitives(body, body.curves, 2);
    }
    for (const placement &placed : scene.placements) {
        if (placed.shown->primitives.empty())
            continue;
        gp_Trsf move;
        if (placed.shown->origin.SquareModulus() > 0)
            move.SetTranslation(gp_Vec(placed.shown->origin));
        cJSON *node;
        scene.add_node(placed.parent, placed.name, move, &node);
        cJSON_AddNumberToObject(node, "mesh", scene.mesh_of(*placed.shown, placed.color));
    }
    glb_send(&scene.out);
}

// Beside faces, curves are sketches and construction lines.
std::vector<piece *> choose_pieces(converter &scene)
{
    std::vector<piece *> faces, curves;
    for (body &body : scene.bodies) {
        for (piece &face : body.faces)
            faces.push_back(&face);
        for (piece &curve : body.curves)
            curves.push_back(&curve);
    }
    if (faces.empty() && strstr(job.model.bytes, "TESSELLATED_SHAPE_REPRESENTATION"))
        host_fail(
            "holds only AP242's triangles, which this OCCT does not read; export its exact shapes");
    if (faces.empty() && curves.empty())
        host_fail("has no surfaces or curves that OCCT can read");
    if (!faces.empty() && !curves.empty())
        glb_ignore(&scene.out, "curves");
    return faces.empty() ? curves : faces;
}

void convert()
{
    const std::string header(job.model.bytes, std::min<size_t>(job.model.size, 4096));
    const bool is_iges = header.find("ISO-10303-21") == header.npos;
    if (std::min(header.find("'IFC2X"), header.find("'IFC4")) != header.npos)
        host_fail("is IFC, which tumble does not read; IfcConvert turns it into GLB");
    Handle(TDocStd_Document) document = new TDocStd_Document("BinXCAF");
    stage_progress progress(0.15, is_iges ? 0.5 : 0.8);
    const double unit = (is_iges ? read_iges : read_step)(document, progress.Start());

    converter scene = {};
    scene.scale = 1 / unit;
    scene.colors = XCAFDoc_DocumentTool::ColorTool(document->Main());
    glb_begin(&scene.out, "z", unit / 1000);
    cJSON_AddTrueToObject(glb_import_extension(scene.out.root), "splitAtEdges");
    TDF_LabelSequence roots;
    XCAFDoc_DocumentTool::ShapeTool(document->Main())->GetFreeShapes(roots);
    scene.add_roots(roots, is_iges);
    const std::vector<piece *> pieces = choose_pieces(scene);
    const double diagonal = scene.measure();
    std::vector<std::vector<piece *>> closed_shells;
    if (is_iges && !(job.flags & TUMBLE_LOAD_SKIP_SEWING))
        closed_shells = sew_bodies(scene, 1e-4 * diagonal);
    mesh_pieces(scene.bodies, pieces, diagonal);
    std::for_each(closed_shells.begin(), closed_shells.end(), turn_outward);
    write_scene(scene);
}

} // namespace

int main(int argc, char **argv)
{
    job = host_begin(argc, argv);
    host_seal();
    Message::DefaultMessenger()->ChangePrinters().Clear();
    OSD_Parallel::SetUseOcctThreads(true);
    OSD_ThreadPool::DefaultPool(int(job.thread_count));
    // OCCT then survives its own faults in one face, and goes on to the next.
    OSD::SetSignal(false);
    try {
        convert();
    } catch (const std::bad_alloc &) {
        host_out_of_memory();
    } catch (const Standard_OutOfMemory &) {
        host_out_of_memory();
    } catch (const Standard_Failure &failure) {
        host_fail("OCCT cannot read it: %s %s", failure.DynamicType()->Name(),
                  failure.GetMessageString());
    }
}
