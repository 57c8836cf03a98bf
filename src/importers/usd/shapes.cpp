// Converts one prim's geometry. A subdivision surface is shown as its control cage.
#include "importers/usd/usd.h"

#include <numeric>
#include <pxr/usd/usdGeom/basisCurves.h>
#include <pxr/usd/usdGeom/mesh.h>
#include <pxr/usd/usdGeom/points.h>
#include <pxr/usd/usdGeom/primvarsAPI.h>

namespace
{

// ---- Solids, which are made around z and then turned to their axis

// Turns a profile, of radii and heights from the bottom up, about z.
void revolve(shape &made, const std::vector<GfVec2f> &profile, int steps)
{
    for (const GfVec2f &at : profile)
        for (int step = 0; step < steps; step++) {
            const double angle = 2 * M_PI * step / steps;
            made.points.emplace_back(at[0] * std::cos(angle), at[0] * std::sin(angle), at[1]);
        }
    for (int ring = 0; ring + 1 < int(profile.size()); ring++)
        for (int step = 0; step < steps; step++) {
            const int next = (step + 1) % steps, low = ring * steps, high = low + steps;
            const size_t before = made.corners.size();
            made.corners.push_back(low + step);
            if (profile[ring][0] != 0)
                made.corners.push_back(low + next);
            if (profile[ring + 1][0] != 0)
                made.corners.push_back(high + next);
            made.corners.push_back(high + step);
            made.counts.push_back(int(made.corners.size() - before));
        }
}

void make_solid(shape &made, const std::string &type)
{
    enum { STEPS = 32 };
    const auto size = [&](const char *name, float otherwise = 0) {
        return value_of(made.prim.GetAttribute(TfToken(name)), made.time, otherwise);
    };
    const float bottom = size("radiusBottom", size("radius")), top = size("radiusTop", bottom);
    const float half = size("height") / 2;
    if (type == "Cube") {
        for (int i = 0; i < 8; i++)
            made.points.push_back((GfVec3f(GfVec3i(i & 1, i >> 1 & 1, i >> 2)) - GfVec3f(0.5f)) *
                                  size("size"));
        made.corners = {0, 2, 3, 1, 4, 5, 7, 6, 0, 1, 5, 4, 2, 6, 7, 3, 0, 4, 6, 2, 1, 3, 7, 5};
        made.counts.assign(6, 4);
    } else if (type == "Plane") {
        // The width is along x, unless that is the axis.
        const bool is_y =
            value_of<TfToken>(made.prim.GetAttribute(UsdGeomTokens->axis), made.time) != "Z";
        const float x = size(is_y ? "length" : "width") / 2,
                    y = size(is_y ? "width" : "length") / 2;
        made.points = {{-x, -y, 0}, {x, -y, 0}, {x, y, 0}, {-x, y, 0}};
        made.corners = {0, 1, 2, 3};
        made.counts = {4};
    } else if (type == "Cylinder" || type == "Cylinder_1") {
        revolve(made, {{0, -half}, {bottom, -half}, {top, half}, {0, half}}, STEPS);
    } else if (type == "Cone") {
        revolve(made, {{0, -half}, {bottom, -half}, {0, half}}, STEPS);
    } else if (type == "Sphere" || type == "Capsule" || type == "Capsule_1") {
        std::vector<GfVec2f> profile;
        for (const int side : {-1, 1})
            for (int step = side > 0 && half == 0; step <= STEPS / 4; step++) {
                const double angle = (side < 0 ? step - STEPS / 4 : step) * 2 * M_PI / STEPS;
                const float radius = side < 0 ? bottom : top,
                            across = std::abs(angle) > 1.57 ? 0 : float(std::cos(angle));
                profile.emplace_back(radius * across,
                                     float(side) * half + radius * std::sin(angle));
            }
        revolve(made, profile, STEPS);
    }
    const TfToken axis = value_of<TfToken>(made.prim.GetAttribute(UsdGeomTokens->axis), made.time);
    for (GfVec3f &at : made.points)
        at = axis == "X"   ? GfVec3f(at[2], at[0], at[1])
             : axis == "Y" ? GfVec3f(at[1], at[2], at[0])
                           : at;
}

// ---- Primvars

// A corner of a face, which stands for all that have the same point and the same values.
struct vertex {
    uint32_t face, point, corner;
    uint32_t next; // Another vertex at the same point, or GLB_NONE.
};

// A primvar's values, which may be one for all, or for each face, point or corner.
template <typename Type> struct primvar {
    VtArray<Type> values;
    enum { CONSTANT, UNIFORM, VERTEX, FACE_VARYING } rate = CONSTANT;

    primvar() = default;

    // There are no values if there are too few.
    primvar(const shape &shape, VtValue given, const TfToken &interpolation)
        : values(given.Cast<VtArray<Type>>().template GetWithDefault<VtArray<Type>>())
    {
        rate = interpolation == UsdGeomTokens->constant      ? CONSTANT
               : interpolation == UsdGeomTokens->uniform     ? UNIFORM
               : interpolation == UsdGeomTokens->faceVarying ? FACE_VARYING
                                                             : VERTEX;
        // Some writers state one rate, or none, and give the values of another.
        if (rate == VERTEX && values.size() != shape.points.size() &&
            values.size() == shape.corners.size())
            rate = FACE_VARYING;
        const size_t needed[] = {1, shape.counts.size(), shape.points.size(), shape.corners.size()};
        if (values.size() < needed[rate])
            values.clear();
    }

    static primvar from(const shape &shape, const UsdGeomPrimvar &source)
    {
        VtValue given;
        return source && source.ComputeFlattened(&given, shape.time)
                   ? primvar(shape, given, source.GetInterpolation())
                   : primvar();
    }

    Type at(const vertex &vertex) const
    {
        const uint32_t indices[] = {0, vertex.face, vertex.point, vertex.corner};
        return values.empty() ? Type(0) : values[indices[rate]];
    }

    bool splits_points() const
    {
        return !values.empty() && (rate == UNIFORM || rate == FACE_VARYING);
    }
};

primvar<GfVec3f> read_normals(const shape &shape)
{
    auto normals = primvar<GfVec3f>::from(
        shape, UsdGeomPrimvarsAPI(shape.prim).GetPrimvar(UsdGeomTokens->normals));
    const UsdGeomPointBased points(shape.prim);
    VtValue given;
    if (!normals.values.empty() || !points || !points.GetNormalsAttr().Get(&given, shape.time))
        return normals;
    return {shape, given, points.GetNormalsInterpolation()};
}

// Many a material names no primvar, or another than its meshes have.
primvar<GfVec2f> read_texcoords(const shape &shape, const TfToken &name)
{
    const UsdGeomPrimvarsAPI primvars(shape.prim);
    for (const TfToken &tried : {name, TfToken("st")})
        if (const UsdGeomPrimvar named =
                tried.IsEmpty() ? UsdGeomPrimvar() : primvars.GetPrimvar(tried);
            named && named.HasValue())
            return primvar<GfVec2f>::from(shape, named);
    for (const UsdGeomPrimvar &other : primvars.GetPrimvarsWithValues())
        if (other.GetTypeName().GetType() == SdfValueTypeNames->Float2Array.GetType())
            return primvar<GfVec2f>::from(shape, other);
    return {};
}

// ---- Vertices

enum { GRAIN = 1 << 14 };

// The vertices of one primitive.
class vertex_table
{
  public:
    vertex_table(const struct shape &shape, const surface &surface, bool has_all_faces)
        : shape(shape)
    {
        if (shape.element_size != 2)
            normals = read_normals(shape);
        if (!surface.colors.IsEmpty())
            colors = colors.from(
                shape, UsdGeomPrimvarsAPI(shape.prim).FindPrimvarWithInheritance(surface.colors));
        // A constant display colour goes in the material, where each instance may have its own.
        if (colors.rate == colors.CONSTANT && surface.material == GLB_NONE)
            colors = {};
        for (size_t i = 0; i < surface.uv_sets.size(); i++)
            texcoords[i] = read_texcoords(shape, surface.uv_sets[i]);
        if (!has_all_faces || normals.splits_points() || colors.splits_points() ||
            texcoords[0].splits_points() || texcoords[1].splits_points())
            first_at.resize(shape.points.size(), GLB_NONE);
    }

    uint32_t number_of(uint32_t face, uint32_t corner)
    {
        const uint32_t point = uint32_t(shape.corners[corner]);
        if (first_at.empty())
            return point;
        const vertex wanted = {face, point, corner, first_at[point]};
        // The search is cut short at a hub of very many faces.
        for (uint32_t i = wanted.next, step = 0; i != GLB_NONE && step++ <= 16;
             i = vertices[i].next)
            if (const vertex &other = vertices[i];
                normals.at(other) == normals.at(wanted) &&
                texcoords[0].at(other) == texcoords[0].at(wanted) &&
                texcoords[1].at(other) == texcoords[1].at(wanted) &&
                colors.at(other) == colors.at(wanted))
                return i;
        vertices.push_back(wanted);
        return first_at[point] = uint32_t(vertices.size() - 1);
    }

    void write(glb *out, cJSON *primitive) const
    {
        cJSON *attributes = json_object_in(primitive, "attributes");
        add(out, attributes, "POSITION", [&](vertex at) { return shape.points[at.point]; });
        if (!normals.values.empty())
            add(out, attributes, "NORMAL", [&](vertex at) { return normals.at(at); });
        if (!colors.values.empty())
            add(out, attributes, "COLOR_0", [&](vertex at) { return colors.at(at); });
        for (int i = 0; i < 2 && !texcoords[i].values.empty(); i++)
            add(out, attributes, "TEXCOORD_" + std::to_string(i), [&](vertex at) {
                return GfVec2f(texcoords[i].at(at)[0], 1 - texcoords[i].at(at)[1]);
            });
        add_influences(out, attributes, "JOINTS_", shape.joints);
        add_influences(out, attributes, "WEIGHTS_", shape.weights);
        for (const VtVec3fArray &offsets : shape.targets)
            add(out, json_push_object(json_array_in(primitive, "targets")), "POSITION",
                [&](vertex at) { return offsets[at.point]; });
    }

  private:
    const struct shape &shape;
    primvar<GfVec3f> normals, colors;
    primvar<GfVec2f> texcoords[2];
    // Both are empty if the vertices are simply the shape's points.
    std::vector<vertex> vertices;
    std::vector<uint32_t> first_at; // For each point, its latest vertex or GLB_NONE.

    // Adds an accessor with a value for each vertex, which is some floats.
    template <typename Getter>
    void add(glb *out, cJSON *owner, const std::string &name, Getter get) const
    {
        using value = decltype(get(vertex()));
        const size_t count = first_at.empty() ? shape.points.size() : vertices.size();
        auto *values = static_cast<value *>(
            glb_add_accessor(out, owner, name.c_str(), count, value::dimension, GLB_FLOAT));
        for_each_index(count, GRAIN, [&](size_t i) {
            values[i] = get(first_at.empty() ? vertex{0, uint32_t(i), 0, 0} : vertices[i]);
        });
    }

    // glTF keeps influences in sets of four. The library takes joints as floats too.
    template <typename Array>
    void add_influences(glb *out, cJSON *attributes, const char *name, const Array &values) const
    {
        const size_t count = shape.influence_count;
        for (size_t first = 0; first < count; first += 4)
            add(out, attributes, name + std::to_string(first / 4), [&](vertex at) {
                GfVec4f set(0);
                for (size_t i = first; i < std::min(first + 4, count); i++)
                    set[i - first] = float(values[at.point * count + i]);
                return set;
            });
    }
};

} // namespace

shape read_shape(const UsdPrim &prim, UsdTimeCode time)
{
    shape made = {prim, time, {}, {}, {}};
    if (const UsdGeomPointBased points{prim}) {
        made.points = value_of<VtVec3fArray>(points.GetPointsAttr(), time);
        if (points.GetPointsAttr().ValueMightBeTimeVarying())
            warn_once("has points that move without a skeleton; they stay as in the first frame");
    }
    if (const UsdGeomMesh mesh{prim}) {
        made.counts = value_of<VtIntArray>(mesh.GetFaceVertexCountsAttr(), time);
        made.corners = value_of<VtIntArray>(mesh.GetFaceVertexIndicesAttr(), time);
        made.is_left_handed =
            value_of<TfToken>(mesh.GetOrientationAttr(), time) == UsdGeomTokens->leftHanded;
    } else if (prim.IsA<UsdGeomCurves>() || prim.IsA<UsdGeomPoints>()) {
        made.element_size = prim.IsA<UsdGeomPoints>() ? 1 : 2;
        made.corners.resize(made.points.size());
        std::iota(made.corners.begin(), made.corners.end(), 0);
        made.counts = value_of(prim.GetAttribute(UsdGeomTokens->curveVertexCounts), time,
                               VtIntArray{int(made.points.size())});
    } else if (made.points.empty()) {
        make_solid(made, prim.GetTypeName());
    }
    if (made.counts.empty() && !prim.IsA<UsdGeomMesh>())
        warn_once("has a " + prim.GetTypeName().GetString() + ", which is left out");
    size_t start = 0;
    bool is_valid = true;
    made.starts.reserve(made.counts.size());
    for (const int count : std::as_const(made.counts)) {
        made.starts.push_back(uint32_t(start));
        start += size_t(count);
        is_valid &= count >= 0;
    }
    for (const int point : std::as_const(made.corners))
        is_valid &= size_t(point) < made.points.size();
    if (!is_valid || start > made.corners.size()) {
        warn_once(prim.GetPath().GetString() +
                      " has faces with corners that it lacks; it is left out",
                  TUMBLE_WARNING_BAD_INDEX);
        made.counts.clear();
    }
    return made;
}

cJSON *add_primitive(glb *out, const shape &shape, const std::vector<int> &faces,
                     const surface &surface)
{
    const uint32_t size = shape.element_size;
    size_t index_count = 0;
    for (const int face : faces)
        index_count += size * size_t(std::max(shape.counts[face] - int(size) + 1, 0));
    if (index_count == 0)
        return nullptr;
    vertex_table vertices(shape, surface, faces.size() == shape.counts.size());
    uint32_t *index;
    cJSON *primitive = glb_add_primitive(out, cJSON_CreateArray(), &index, index_count, size);
    std::vector<uint32_t> polygon;
    uint32_t last_hub = GLB_NONE;
    for (const int face : faces) {
        if (shape.counts[face] < int(size))
            continue;
        polygon.resize(shape.counts[face]);
        for (uint32_t i = 0; i < polygon.size(); i++)
            polygon[i] = vertices.number_of(face, shape.starts[face] + i);
        if (shape.is_left_handed)
            std::reverse(polygon.begin(), polygon.end());
        // A fan starts at another vertex than the fan before, so that the library tells them apart.
        if (size == 3 && polygon[0] == last_hub)
            std::rotate(polygon.begin(), polygon.begin() + 1, polygon.end());
        last_hub = polygon[0];
        for (size_t i = 0; i + size <= polygon.size(); i++)
            for (size_t corner = 0; corner < size; corner++)
                *index++ = polygon[size == 3 && corner == 0 ? 0 : i + corner];
    }
    vertices.write(out, primitive);
    return primitive;
}
