// Walks the stage, and writes its nodes, instances, skins and cameras, and its timeline as a clip.
#include "importers/usd/usd.h"

#include <pxr/usd/usd/primRange.h>
#include <pxr/usd/usdGeom/camera.h>
#include <pxr/usd/usdGeom/gprim.h>
#include <pxr/usd/usdGeom/metrics.h>
#include <pxr/usd/usdGeom/pointInstancer.h>
#include <pxr/usd/usdGeom/primvarsAPI.h>
#include <pxr/usd/usdShade/materialBindingAPI.h>
#include <pxr/usd/usdSkel/bindingAPI.h>
#include <pxr/usd/usdSkel/blendShapeQuery.h>
#include <pxr/usd/usdSkel/cache.h>
#include <pxr/usd/usdSkel/root.h>
#include <pxr/usd/usdSkel/skeletonQuery.h>
#include <pxr/usd/usdSkel/skinningQuery.h>

namespace
{

enum { MAX_DEPTH = 500, MAX_COPIES = 10 * 1000 * 1000, MAX_FRAMES = 4000 };

// Transforms taken apart, as glTF's channels and instances need them.
struct trs_list {
    std::vector<float> translations, rotations, scales;
    bool has_shear = false; // It is lost.

    void add(const GfMatrix4d &matrix)
    {
        GfMatrix3d axes = matrix.ExtractRotationMatrix();
        const double sign = axes.GetDeterminant() < 0 ? -1 : 1;
        for (int i = 0; i < 3; i++) {
            const double length = axes.GetRow(i).GetLength();
            axes.SetRow(i, length > 0 ? axes.GetRow(i) * sign / length : GfVec3d::Axis(i));
            scales.push_back(float(sign * length));
            translations.push_back(float(matrix[3][i]));
        }
        for (int i = 0; i < 3; i++)
            has_shear |= std::abs(axes.GetRow(i) * axes.GetRow((i + 1) % 3)) > 2e-3;
        const GfQuatf turn(GfMatrix4d(axes, GfVec3d(0)).ExtractRotationQuat());
        const GfVec3f &axis = turn.GetImaginary();
        rotations.insert(rotations.end(), {axis[0], axis[1], axis[2], turn.GetReal()});
    }
};

// Where a prim is to be shown.
struct context {
    uint32_t node; // The parent's, or GLB_NONE.
    // In a point instancer's prototype, prims get no nodes. The transforms from the parent prim to
    // `node` are then `inner` times each of the copies.
    const std::vector<GfMatrix4d> *copies = nullptr;
    GfMatrix4d inner{1};
    bool is_shown = true, is_in_skel_root = false;
    int depth = 0;
};

// The faces of a shape that have one material.
struct face_group {
    UsdPrim owner; // A subset, or the shape's own prim for the faces that are in no subset.
    const struct surface *surface;
};

class converter
{
  public:
    explicit converter(const UsdStageRefPtr &stage);
    void convert();

  private:
    UsdStageRefPtr stage;
    glb out;
    double start, end; // The timeline, in time codes.
    UsdTimeCode time;  // Of the pose at rest.
    material_writer materials;
    UsdShadeMaterialBindingAPI::BindingsCache bindings;
    UsdShadeMaterialBindingAPI::CollectionQueryCache collections;
    UsdSkelCache skeletons;
    glb_clip clip = {};
    size_t visited_count = 0, prim_count = 0, copy_count = 0;
    // Both are by a text that says all that went into them, so that instances share them.
    std::map<std::string, std::vector<cJSON *>> primitives;
    std::map<std::string, uint32_t> meshes;
    std::map<SdfPath, std::vector<uint32_t>> joint_nodes; // For each skeleton.
    std::vector<std::pair<UsdSkelSkinningQuery, uint32_t>> skinned_nodes;

    std::vector<double> frames_of(std::vector<double> samples, bool needs_all) const;
    void add_channel(uint32_t node, const char *path, const std::vector<double> &frames,
                     const std::vector<float> &values, uint32_t width);
    void animate(uint32_t node, const std::vector<double> &frames, const trs_list &keys);
    void add_skeleton(const UsdSkelSkeleton &skeleton, uint32_t parent);
    void add_skin(const UsdSkelSkinningQuery &skinning, uint32_t node);
    void add_morph_weights(const UsdSkelSkinningQuery &skinning, uint32_t node);
    std::vector<face_group> groups_of(const UsdPrim &prim);
    uint32_t material_of(const UsdPrim &prim, const surface &surface);
    uint32_t mesh_of(const UsdPrim &prim, const UsdSkelSkinningQuery &skinning);
    void show_shape(const UsdPrim &prim, const context &at);
    void show_copies(const UsdGeomPointInstancer &instancer, context at);
    void add_camera(const UsdGeomCamera &camera, uint32_t node);
    void enter_frame(const UsdGeomXformable &frame, context &at);
    void visit(const UsdPrim &prim, context at);
};

// A stage that states no timeline starts at time 0, and ends with its last sample.
converter::converter(const UsdStageRefPtr &stage)
    : stage(stage), start(stage->GetStartTimeCode()),
      end(stage->GetEndTimeCode() > start ? stage->GetEndTimeCode() : INFINITY), time(start),
      materials(&out, time)
{
    glb_begin(&out, UsdGeomGetStageUpAxis(stage) == UsdGeomTokens->z ? "z" : "y",
              UsdGeomGetStageMetersPerUnit(stage));
    cJSON_AddTrueToObject(glb_import_extension(out.root), "polygons");
}

// ---- The clip

// Returns the times to take keys at, or none for a constant. USD interpolates each of a transform's
// angles, and so a transform `needs_all` the whole frames between its samples too.
std::vector<double> converter::frames_of(std::vector<double> samples, bool needs_all) const
{
    if (samples.size() < 2)
        return {};
    for (double &sample : samples)
        sample = std::clamp(sample, start, end);
    const double first = samples.front(), last = samples.back();
    const double step = std::max(stage->GetTimeCodesPerSecond() / stage->GetFramesPerSecond(),
                                 (last - first) / MAX_FRAMES);
    for (int i = 1; needs_all && i < MAX_FRAMES && step > 0 && first + i * step < last; i++)
        samples.push_back(first + i * step);
    if (std::isfinite(end))
        samples.push_back(end);
    std::sort(samples.begin(), samples.end());
    samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
    return samples;
}

void converter::add_channel(uint32_t node, const char *path, const std::vector<double> &frames,
                            const std::vector<float> &values, uint32_t width)
{
    if (values.empty())
        return;
    if (!clip.json) {
        glb_add(&out, GLB_ANIMATIONS, &clip.json);
        cJSON_AddStringToObject(clip.json, "name", "timeline");
    }
    std::vector<float> seconds;
    seconds.reserve(frames.size());
    for (const double frame : frames)
        seconds.push_back(float((frame - start) / stage->GetTimeCodesPerSecond()));
    glb_add_channel(&out, &clip, node, path,
                    {seconds.data(), values.data(), seconds.size(), values.size(), width});
}

void converter::animate(uint32_t node, const std::vector<double> &frames, const trs_list &keys)
{
    add_channel(node, "translation", frames, keys.translations, 3);
    add_channel(node, "rotation", frames, keys.rotations, 4);
    add_channel(node, "scale", frames, keys.scales, 3);
}

// ---- Skins and blend shapes

void converter::add_skeleton(const UsdSkelSkeleton &skeleton, uint32_t parent)
{
    const UsdSkelSkeletonQuery query = skeletons.GetSkelQuery(skeleton);
    VtMatrix4dArray locals;
    if (!query || !query.ComputeJointLocalTransforms(&locals, time))
        return;
    std::vector<uint32_t> &nodes = joint_nodes[skeleton.GetPath()];
    const VtTokenArray names = query.GetJointOrder();
    for (size_t i = 0; i < locals.size(); i++) {
        const size_t above = query.GetTopology().GetParent(i);
        cJSON *node;
        nodes.push_back(glb_add_node(&out, above < i ? nodes[above] : parent,
                                     path_file_name(names[i].GetText()), locals[i].data(), &node));
    }
    std::vector<double> samples;
    if (query.GetAnimQuery())
        query.GetAnimQuery().GetJointTransformTimeSamples(&samples);
    const std::vector<double> frames = frames_of(samples, false);
    std::vector<trs_list> keys(nodes.size());
    for (const double frame : frames) {
        if (!query.ComputeJointLocalTransforms(&locals, frame) || locals.size() != nodes.size())
            return;
        for (size_t i = 0; i < nodes.size(); i++)
            keys[i].add(locals[i]);
    }
    for (size_t i = 0; i < nodes.size(); i++)
        animate(nodes[i], frames, keys[i]);
}

// A shape may list some of the skeleton's joints, in an order of its own.
void converter::add_skin(const UsdSkelSkinningQuery &skinning, uint32_t node)
{
    const UsdSkelSkeleton skeleton = UsdSkelBindingAPI(skinning.GetPrim()).GetInheritedSkeleton();
    const auto nodes = joint_nodes.find(skeleton.GetPath());
    VtMatrix4dArray binds;
    if (!skinning.HasJointInfluences() || nodes == joint_nodes.end() ||
        !skeletons.GetSkelQuery(skeleton).GetJointWorldBindTransforms(&binds) ||
        binds.size() != nodes->second.size())
        return;
    VtTokenArray order = skeletons.GetSkelQuery(skeleton).GetJointOrder();
    std::map<TfToken, size_t> places;
    for (size_t i = 0; i < order.size(); i++)
        places[order[i]] = i;
    skinning.GetJointOrder(&order);
    cJSON *skin;
    cJSON_AddNumberToObject(out.items[GLB_NODES].items[node], "skin",
                            glb_add(&out, GLB_SKINS, &skin));
    std::vector<GfMatrix4f> inverse_binds;
    for (const TfToken &name : order) {
        const size_t joint = places[name];
        cJSON_AddItemToArray(json_array_in(skin, "joints"),
                             cJSON_CreateNumber(nodes->second.at(joint)));
        inverse_binds.emplace_back(skinning.GetGeomBindTransform(time) * binds[joint].GetInverse());
    }
    glb_set_floats(&out, skin, "inverseBindMatrices", inverse_binds.data(), inverse_binds.size(),
                   16);
}

// A blend shape's in-betweens are morph targets too.
void read_deformation(shape &shape, const UsdSkelSkinningQuery &skinning)
{
    if (skinning.HasJointInfluences() &&
        skinning.ComputeVaryingJointInfluences(shape.points.size(), &shape.joints, &shape.weights,
                                               shape.time))
        shape.influence_count = skinning.GetNumInfluencesPerComponent();
    if (!skinning.HasBlendShapes())
        return;
    const UsdSkelBlendShapeQuery query{UsdSkelBindingAPI(shape.prim)};
    const std::vector<VtIntArray> moved_points = query.ComputeBlendShapePointIndices();
    for (const VtVec3fArray &offsets : query.ComputeSubShapePointOffsets()) {
        const VtIntArray &moved = moved_points.at(query.GetBlendShapeIndex(shape.targets.size()));
        VtVec3fArray &target = shape.targets.emplace_back(shape.points.size(), GfVec3f(0));
        for (size_t i = 0; i < offsets.size(); i++)
            if (const size_t point = i < moved.size() ? moved[i] : i; point < target.size())
                target[point] = offsets[i];
    }
}

void converter::add_morph_weights(const UsdSkelSkinningQuery &skinning, uint32_t node)
{
    const UsdSkelBindingAPI binding(skinning.GetPrim());
    const UsdSkelSkeletonQuery skeleton = skeletons.GetSkelQuery(binding.GetInheritedSkeleton());
    if (!skinning.HasBlendShapes() || !skeleton || !skeleton.GetAnimQuery())
        return;
    const UsdSkelAnimQuery &animation = skeleton.GetAnimQuery();
    const UsdSkelBlendShapeQuery query(binding);
    VtTokenArray order;
    skinning.GetBlendShapeOrder(&order);
    const UsdSkelAnimMapper mapper(animation.GetBlendShapeOrder(), order);
    const auto weights_at = [&](UsdTimeCode frame) {
        VtFloatArray given, own(order.size(), 0), weights;
        if (animation.ComputeBlendShapeWeights(&given, frame) && mapper.Remap(given, &own))
            query.ComputeFlattenedSubShapeWeights(own, &weights);
        weights.resize(query.GetNumSubShapes());
        return weights;
    };
    json_set_floats(out.items[GLB_NODES].items[node], "weights", weights_at(time).cdata(),
                    int(query.GetNumSubShapes()));
    std::vector<double> samples;
    animation.GetBlendShapeWeightTimeSamples(&samples);
    const std::vector<double> frames =
        frames_of(samples, query.GetNumSubShapes() > 2 * order.size());
    std::vector<float> keys;
    for (const double frame : frames)
        for (const float weight : weights_at(frame))
            keys.push_back(weight);
    add_channel(node, "weights", frames, keys, 1);
}

// ---- Meshes

// The prim's own group is the last.
std::vector<face_group> converter::groups_of(const UsdPrim &prim)
{
    std::vector<face_group> groups;
    for (const UsdPrim &child : prim.GetFilteredChildren(UsdTraverseInstanceProxies()))
        if (const UsdGeomSubset subset{child};
            subset && value_of<TfToken>(subset.GetElementTypeAttr(), time) == UsdGeomTokens->face &&
            (value_of<TfToken>(subset.GetFamilyNameAttr(), time) == UsdShadeTokens->materialBind ||
             child.HasRelationship(UsdShadeTokens->materialBinding)))
            groups.push_back({child, nullptr});
    groups.push_back({prim, nullptr});
    for (face_group &group : groups) {
        // A binding for previews comes first, then one for any purpose, and last one for renders.
        UsdShadeMaterial material;
        for (const TfToken &purpose : {UsdShadeTokens->preview, UsdShadeTokens->full})
            if (!material)
                material = UsdShadeMaterialBindingAPI(group.owner)
                               .ComputeBoundMaterial(&bindings, &collections, purpose);
        if (material && material.GetPrim().IsInstanceProxy())
            material = UsdShadeMaterial(material.GetPrim().GetPrimInPrototype());
        group.surface = &materials.surface_of(material);
    }
    return groups;
}

uint32_t converter::material_of(const UsdPrim &prim, const surface &surface)
{
    if (surface.material != GLB_NONE)
        return surface.material;
    const UsdGeomPrimvarsAPI primvars(prim);
    const UsdGeomPrimvar color = primvars.FindPrimvarWithInheritance(surface.colors);
    VtVec3fArray colors;
    VtFloatArray opacities;
    if (const UsdGeomPrimvar opacity =
            primvars.FindPrimvarWithInheritance(TfToken("displayOpacity"));
        opacity && opacity.GetInterpolation() == UsdGeomTokens->constant)
        opacity.ComputeFlattened(&opacities, time);
    const float opacity = opacities.empty() ? 1 : opacities[0];
    if (!color || !color.ComputeFlattened(&colors, time) || colors.empty())
        return opacity < 1 ? materials.plain_material(GfVec3f(0.6f), opacity) : GLB_NONE;
    return materials.plain_material(
        color.GetInterpolation() == UsdGeomTokens->constant ? colors[0] : GfVec3f(1), opacity);
}

// Returns a primitive, or NULL, for each group. A face belongs to the first group that claims it.
std::vector<cJSON *> add_primitives(glb *out, const shape &shape,
                                    const std::vector<face_group> &groups)
{
    std::vector<bool> is_taken(shape.counts.size());
    const auto take = [&](std::vector<int> &faces, size_t face) {
        if (face < is_taken.size() && !is_taken[face]) {
            is_taken[face] = true;
            faces.push_back(int(face));
        }
    };
    std::vector<int> faces;
    for (const int hole :
         value_of<VtIntArray>(shape.prim.GetAttribute(UsdGeomTokens->holeIndices), shape.time))
        take(faces, hole);
    std::vector<cJSON *> made;
    for (const face_group &group : groups) {
        faces.clear();
        for (const int face :
             value_of<VtIntArray>(group.owner.GetAttribute(UsdGeomTokens->indices), shape.time))
            take(faces, face);
        for (size_t face = 0; group.owner == shape.prim && face < is_taken.size(); face++)
            take(faces, face);
        made.push_back(faces.empty() ? nullptr : add_primitive(out, shape, faces, *group.surface));
    }
    return made;
}

// Returns GLB_NONE for a shape with nothing to draw.
uint32_t converter::mesh_of(const UsdPrim &prim, const UsdSkelSkinningQuery &skinning)
{
    const std::vector<face_group> groups = groups_of(prim);
    std::string shape_key = (prim.IsInstanceProxy() ? prim.GetPrimInPrototype() : prim)
                                .GetPath()
                                .GetString(),
                material_key;
    std::vector<uint32_t> group_materials;
    for (const face_group &group : groups) {
        shape_key +=
            (group.surface->material == GLB_NONE ? ";" : ":") + group.surface->colors.GetString();
        for (const TfToken &name : group.surface->uv_sets)
            shape_key += "," + name.GetString();
        material_key +=
            " " + std::to_string(group_materials.emplace_back(material_of(prim, *group.surface)));
    }
    const auto [entry, is_new] = meshes.try_emplace(shape_key + material_key, GLB_NONE);
    std::vector<cJSON *> &bare = primitives[shape_key];
    if (bare.empty()) {
        shape shape = read_shape(prim, time);
        read_deformation(shape, skinning);
        bare = add_primitives(&out, shape, groups);
    }
    cJSON *mesh = nullptr;
    for (size_t i = 0; is_new && i < groups.size(); i++) {
        if (!bare[i])
            continue;
        if (!mesh)
            entry->second = glb_add(&out, GLB_MESHES, &mesh);
        cJSON *primitive = cJSON_Duplicate(bare[i], true);
        cJSON_AddItemToArray(json_array_in(mesh, "primitives"), primitive);
        if (group_materials[i] != GLB_NONE)
            cJSON_AddNumberToObject(primitive, "material", group_materials[i]);
    }
    return entry->second;
}

// ---- The walk

void converter::show_shape(const UsdPrim &prim, const context &at)
{
    const UsdSkelSkinningQuery skinning = at.is_in_skel_root && !at.copies
                                              ? skeletons.GetSkinningQuery(prim)
                                              : UsdSkelSkinningQuery();
    const uint32_t mesh = mesh_of(prim, skinning);
    if (mesh == GLB_NONE)
        return;
    if (!at.copies) {
        cJSON_AddNumberToObject(out.items[GLB_NODES].items[at.node], "mesh", mesh);
        if (skinning)
            skinned_nodes.emplace_back(skinning, at.node);
        return;
    }
    trs_list copies;
    for (const GfMatrix4d &copy : *at.copies)
        copies.add(at.inner * copy);
    // glTF's instances cannot be sheared, so then each copy is a node.
    const size_t count = at.copies->size();
    cJSON *node;
    for (size_t i = 0; i < (copies.has_shear ? count : 1); i++) {
        glb_add_node(&out, at.node, prim.GetName().GetText(),
                     copies.has_shear ? (at.inner * (*at.copies)[i]).data() : nullptr, &node);
        cJSON_AddNumberToObject(node, "mesh", mesh);
    }
    if (copies.has_shear)
        return;
    cJSON *attributes = json_object_in(
        json_object_in(json_object_in(node, "extensions"), "EXT_mesh_gpu_instancing"),
        "attributes");
    glb_set_floats(&out, attributes, "TRANSLATION", copies.translations.data(), count, 3);
    glb_set_floats(&out, attributes, "ROTATION", copies.rotations.data(), count, 4);
    glb_set_floats(&out, attributes, "SCALE", copies.scales.data(), count, 3);
}

void converter::show_copies(const UsdGeomPointInstancer &instancer, context at)
{
    SdfPathVector prototypes;
    instancer.GetPrototypesRel().GetForwardedTargets(&prototypes);
    const VtIntArray choices = value_of<VtIntArray>(instancer.GetProtoIndicesAttr(), time);
    const std::vector<bool> mask = instancer.ComputeMaskAtTime(time);
    VtMatrix4dArray transforms;
    if (!instancer.ComputeInstanceTransformsAtTime(
            &transforms, time, time, instancer.ExcludeProtoXform, instancer.IgnoreMask) ||
        transforms.size() != choices.size())
        return host_warn(TUMBLE_WARNING_BAD_INDEX,
                         "%.300s has arrays that disagree; it is left out",
                         instancer.GetPath().GetText());
    if (instancer.GetPositionsAttr().ValueMightBeTimeVarying())
        warn_once("has point instancers that move; their copies stay as in the first frame");
    const std::vector<GfMatrix4d> alone = {GfMatrix4d(1)}, &outer = at.copies ? *at.copies : alone;
    if ((copy_count += choices.size() * outer.size()) > MAX_COPIES)
        host_fail("is past the limit of %d instances", MAX_COPIES);
    std::vector<std::vector<GfMatrix4d>> copies(prototypes.size());
    for (size_t i = 0; i < choices.size(); i++)
        if (i >= mask.size() || mask[i])
            for (const GfMatrix4d &placed : outer)
                copies.at(choices[i]).push_back(transforms[i] * at.inner * placed);
    at.inner = GfMatrix4d(1);
    for (size_t i = 0; i < prototypes.size(); i++) {
        at.copies = &copies[i];
        if (const UsdPrim prototype = stage->GetPrimAtPath(prototypes[i]);
            prototype && !copies[i].empty())
            visit(prototype, at);
    }
}

void converter::add_camera(const UsdGeomCamera &camera, uint32_t node)
{
    const GfCamera lens = camera.GetCamera(time);
    const bool is_perspective = lens.GetProjection() == GfCamera::Perspective;
    const char *type = is_perspective ? "perspective" : "orthographic";
    cJSON *json;
    cJSON_AddNumberToObject(out.items[GLB_NODES].items[node], "camera",
                            glb_add(&out, GLB_CAMERAS, &json));
    cJSON_AddStringToObject(json, "name", camera.GetPrim().GetName().GetText());
    cJSON_AddStringToObject(json, "type", type);
    cJSON_AddNumberToObject(json_object_in(json, type), is_perspective ? "yfov" : "ymag",
                            is_perspective
                                ? GfDegreesToRadians(lens.GetFieldOfView(GfCamera::FOVVertical))
                                : lens.GetVerticalAperture() * GfCamera::APERTURE_UNIT / 2);
}

// Moves the context into the prim's own coordinates.
void converter::enter_frame(const UsdGeomXformable &frame, context &at)
{
    const UsdGeomXformable::XformQuery query(frame);
    GfMatrix4d local(1);
    query.GetLocalTransformation(&local, time);
    if (at.copies) {
        at.inner = local * at.inner;
        return;
    }
    cJSON *node;
    at.node = glb_add_node(&out, query.GetResetXformStack() ? GLB_NONE : at.node,
                           frame.GetPrim().GetName().GetText(),
                           local == GfMatrix4d(1) ? nullptr : local.data(), &node);
    std::vector<double> samples;
    if (query.TransformMightBeTimeVarying())
        query.GetTimeSamples(&samples);
    const std::vector<double> frames = frames_of(samples, true);
    trs_list keys;
    for (const double key : frames) {
        query.GetLocalTransformation(&local, key);
        keys.add(local);
    }
    animate(at.node, frames, keys);
}

void converter::visit(const UsdPrim &prim, context at)
{
    if (++at.depth > MAX_DEPTH)
        host_fail("has prims more than %d deep, or an instancer inside its own prototype",
                  MAX_DEPTH);
    if (!at.copies && !prim.IsInstanceProxy())
        host_progress(0.5 + 0.45 * double(++visited_count) / double(prim_count));
    if (const UsdGeomImageable imageable{prim}) {
        const TfToken purpose = value_of<TfToken>(imageable.GetPurposeAttr(), time);
        at.is_shown &=
            purpose != UsdGeomTokens->guide && purpose != UsdGeomTokens->proxy &&
            value_of<TfToken>(imageable.GetVisibilityAttr(), time) != UsdGeomTokens->invisible;
        if (imageable.GetVisibilityAttr().ValueMightBeTimeVarying())
            warn_once("has prims that come and go; those of the first frame are shown");
    }
    // A skeleton is often hidden, and still moves its meshes.
    if ((!at.is_shown && !at.is_in_skel_root) || prim.IsA<UsdShadeNodeGraph>())
        return;
    if (const UsdSkelRoot root{prim})
        at.is_in_skel_root |= skeletons.Populate(root, UsdTraverseInstanceProxies());
    if (const UsdGeomXformable frame{prim})
        enter_frame(frame, at);
    if (prim.IsA<UsdSkelSkeleton>() && !at.copies)
        add_skeleton(UsdSkelSkeleton(prim), at.node);
    else if (prim.IsA<UsdGeomCamera>() && !at.copies)
        add_camera(UsdGeomCamera(prim), at.node);
    else if (prim.IsA<UsdGeomGprim>() && at.is_shown)
        show_shape(prim, at);
    else if (prim.IsA<UsdGeomPointInstancer>())
        return at.is_shown ? show_copies(UsdGeomPointInstancer(prim), at) : void();
    else if (TfStringContains(prim.GetTypeName(), "Light"))
        glb_ignore(&out, "lights");
    // A prototype is usually under an "over" or a class, which hides it from the rest of the stage.
    const Usd_PrimFlagsPredicate children =
        at.copies ? UsdPrimIsActive && UsdPrimHasDefiningSpecifier : UsdPrimDefaultPredicate;
    for (const UsdPrim &child : prim.GetFilteredChildren(UsdTraverseInstanceProxies(children)))
        visit(child, at);
}

void converter::convert()
{
    const UsdPrimRange all = stage->Traverse();
    prim_count = 1 + std::distance(all.begin(), all.end());
    visit(stage->GetPseudoRoot(), {GLB_NONE});
    for (const auto &[skinning, node] : skinned_nodes) {
        add_skin(skinning, node);
        add_morph_weights(skinning, node);
    }
    glb_send(&out);
}

} // namespace

int main(int argc, char **argv)
try {
    converter(open_stage(host_begin(argc, argv))).convert();
} catch (const std::bad_alloc &) {
    host_out_of_memory();
} catch (const std::exception &failure) {
    host_fail("OpenUSD cannot read it: %s", failure.what());
}
