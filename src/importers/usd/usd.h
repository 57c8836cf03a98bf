// tumble-import-usd has OpenUSD compose a stage, and writes the stage as a GLB. stage.cpp opens the
// files, materials.cpp and shapes.cpp convert single prims, and scene.cpp walks the stage.
#pragma once

#include "importers/cpp.h"

#include <map>
#include <pxr/base/work/loops.h>
#include <pxr/usd/usd/stage.h>
#include <pxr/usd/usdShade/material.h>
#include <set>
#include <vector>

PXR_NAMESPACE_USING_DIRECTIVE

// Seals the importer, and opens the model. OpenUSD then gets every file from the library.
UsdStageRefPtr open_stage(const host_job &job);

// Writes into a GLB's image where to find the asset, or else the asset's bytes from its package.
void describe_image(glb *out, cJSON *image, const SdfAssetPath &asset);

// Notes a warning, on any thread. send_warnings() gives each once, and in a fixed order.
void warn_once(const std::string &text, tumble_warning_code code = TUMBLE_WARNING_UNSUPPORTED);
void send_warnings();

// Calls `work` with each number below `count`, on every core unless there are at most `grain`.
template <typename Work> void for_each_index(size_t count, size_t grain, const Work &work)
{
    const auto run = [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; i++)
            work(i);
    };
    count > grain ? WorkParallelForN(count, run, grain) : run(0, count);
}

// The attribute's value, or `otherwise` if it has none that converts to that type.
template <typename Type>
Type value_of(const UsdAttribute &attribute, UsdTimeCode time, Type otherwise = {})
{
    VtValue value;
    return attribute && attribute.Get(&value, time)
               ? value.Cast<Type>().template GetWithDefault<Type>(otherwise)
               : otherwise;
}

// A material of the GLB, and the primvars that it reads from a shape.
struct surface {
    uint32_t material = GLB_NONE;
    std::vector<TfToken> uv_sets; // At most two.
    TfToken colors;               // Or empty.
};

class material_writer
{
  public:
    material_writer(glb *out, UsdTimeCode time) : out(out), time(time)
    {
    }

    // A material that is null or not understood gives no material, and the display colour.
    const surface &surface_of(const UsdShadeMaterial &material);

    // A material for a shape's display colour and opacity.
    uint32_t plain_material(const GfVec4f &color);

  private:
    glb *out;
    UsdTimeCode time;
    std::map<SdfPath, surface> surfaces;
    std::map<std::array<float, 4>, uint32_t> plain_materials;
    std::map<std::string, uint32_t> images; // By their resolved paths.

    struct input;
    input read_input(const UsdShadeShader &shader, std::initializer_list<const char *> names,
                     GfVec3f otherwise) const;
    cJSON *add_texture(surface &made, cJSON *owner, const char *member, const input &from);
    void add_number(surface &made, cJSON *factors, cJSON *owner, const std::string &name,
                    const input &from, int channel);
    void add_color(surface &made, cJSON *material, const UsdShadeShader &shader);
    void add_finish(surface &made, cJSON *material, const UsdShadeShader &shader);
};

// A mesh, a set of curves or of points, or a solid such as a sphere, as polygons.
struct shape {
    UsdPrim prim;
    UsdTimeCode time;
    VtVec3fArray points;
    VtIntArray counts, corners;     // The corners in each face or curve, and each corner's point.
    uint32_t element_size = 3;      // The corners in a triangle, a line or a point.
    std::vector<uint32_t> starts{}; // Each face's first corner.
    bool is_left_handed = false;
    // For each point, `influence_count` joints and their weights; or none.
    VtIntArray joints{};
    VtFloatArray weights{};
    size_t influence_count = 0;
    std::vector<VtVec3fArray> targets{}; // For each morph target, each point's offset.
};

// A prim of any other type has no points.
shape read_shape(const UsdPrim &prim, UsdTimeCode time);

// Returns a primitive of some of the shape's faces, without a material, or NULL if it is empty.
cJSON *add_primitive(glb *out, const shape &shape, const std::vector<int> &faces,
                     const surface &surface);
