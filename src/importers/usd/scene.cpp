// Walks the stage, and writes its nodes, instances, skins and cameras, and its timeline as a clip.
#include "importers/usd/usd.h"

#include <atomic>
#include <deque>
#include <optional>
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

// A transform taken apart, as glTF's channels and instances need it. Any shear is lost.
struct trs {
    GfVec3f translation, scale;
    GfVec4f rotation;
    bool has_shear = false;

    explicit trs(const GfMatrix4d &matrix) : translation(matrix.ExtractTranslation())
    {
        GfMatrix4d axes = matrix;
        const double sign = matrix.GetDeterminant3() < 0 ? -1 : 1;
        for (int i = 0; i < 3; i++) {
            const double length = sign * matrix.GetRow3(i).GetLength();
            axes.SetRow3(i, length != 0 ? matrix.GetRow3(i) / length : GfVec3d::Axis(i));
            scale[i] = float(length);
        }
        for (int i = 0; i < 3; i++)
            has_shear |= std::abs(axes.GetRow3(i) * axes.GetRow3((i + 1) % 3)) > 2e-3;
        const GfQuatd turn = axes.ExtractRotationQuat();
        const GfVec3d &axis = turn.GetImaginary();
        rotation = GfVec4f(GfVec4d(axis[0], axis[1], axis[2], turn.GetReal()));
    }
};

// The copies that a point instancer makes of one prototype.
struct copy_set {
    const VtMatrix4dArray &transforms; // All of the instancer's.
    std::vector<uint32_t> chosen;      // Places in `transforms`.
    GfMatrix4d to_outer;   // From the instancer to the top of its own prototype, if any.
    const copy_set *outer; // That prototype's copies, or null.

    size_t count() const
    {
        return chosen.size() * (outer ? outer->count() : 1);
    }

    GfMatrix4d transform(size_t i) const
    {
        if (!outer)
            return transforms[chosen[i]];
        return transforms[chosen[i % chosen.size()]] * to_outer *
               outer->transform(i / chosen.size());
    }
};

// Where a prim is to be shown.
struct context {
    uint32_t node; // The parent's, or GLB_NONE.
    // In a point instancer's prototype, prims get no nodes. The transforms from the parent prim to
    // `node` are then `inner` times each of the copies.
    const copy_set *copies = nullptr;
    GfMatrix4d inner{1};
};

// The faces of a shape that have one material.
struct face_group {
    UsdPrim owner; // A subset, or the shape's own prim for the faces that are in no subset.
    UsdShadeMaterial material;
};

// What OpenUSD says of a prim. Asking is slow, so a whole tree of these is read on every core, and
// is then written in order.
struct item {
    UsdPrim prim;
    bool is_shown, is_in_skel_root, is_in_prototype; // The prototype is a point instancer's.
    int depth;
    bool is_bound_for_renders = false; // The prim, or one above, has a binding for that purpose.
    bool has_frame = false, resets_frame = false;
    GfMatrix4d local{1};
    std::vector<double> frames{};
    std::vector<trs> keys{};
    std::vector<face_group> groups{}; // A shape has at least its own, which is the last.
    SdfPath source{}; // The prim that has the shape's points, which instances share.
    std::optional<GfVec4f> display_color{};
    std::vector<item> children{};

    item child(const UsdPrim &below) const
    {
        return {below, is_shown, is_in_skel_root, is_in_prototype, depth + 1, is_bound_for_renders};
    }
};

// A shape to be converted after the walk, on any core, and the meshes that are to show it.
struct shape_job {
    UsdPrim prim;
    UsdSkelSkinningQuery skinning;
    std::vector<std::pair<UsdPrim, const surface *>> groups;
    std::map<std::vector<uint32_t>, uint32_t> meshes{}; // By the materials of the groups.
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
    UsdShadeMaterialBindingAPI::BindingsCache bindings[2]; // Each purpose needs its own.
    UsdShadeMaterialBindingAPI::CollectionQueryCache collections;
    UsdSkelCache skeletons;
    glb_clip clip = {};
    size_t copy_count = 0;
    std::deque<shape_job> shapes;
    // By the shape's source, and a text that names the primvars that its groups need.
    std::unordered_map<std::pair<SdfPath, std::string>, shape_job *, TfHash> known_shapes;
    std::map<SdfPath, std::vector<uint32_t>> joint_nodes; // For each skeleton.
    std::vector<std::pair<UsdSkelSkinningQuery, uint32_t>> skinned_nodes;

    std::vector<double> frames_of(std::vector<double> samples, bool needs_all) const;
    void add_channel(uint32_t node, const char *path, const std::vector<double> &frames,
                     const std::vector<float> &values, uint32_t width);
    void animate(uint32_t node, const std::vector<double> &frames, const std::vector<trs> &keys);
    void add_skeleton(const UsdSkelSkeleton &skeleton, uint32_t parent);
    void add_skin(const UsdSkelSkinningQuery &skinning, uint32_t node);
    void add_morph_weights(const UsdSkelSkinningQuery &skinning, uint32_t node);
    void read_surface(item &shape);
    void read_frame(item &item) const;
    void read_tree(item &item);
    uint32_t mesh_of(const item &shape, const UsdSkelSkinningQuery &skinning);
    void write_shape(const shape_job &job);
    void show_shape(const item &shape, const context &at);
    void show_copies(const item &item, const context &at);
    void add_camera(const UsdGeomCamera &camera, uint32_t node);
    void visit(const item &item, context at);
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

void converter::animate(uint32_t node, const std::vector<double> &frames,
                        const std::vector<trs> &keys)
{
    std::vector<float> translations, rotations, scales;
    for (const trs &key : keys) {
        translations.insert(translations.end(), key.translation.data(), key.translation.data() + 3);
        rotations.insert(rotations.end(), key.rotation.data(), key.rotation.data() + 4);
        scales.insert(scales.end(), key.scale.data(), key.scale.data() + 3);
    }
    add_channel(node, "translation", frames, translations, 3);
    add_channel(node, "rotation", frames, rotations, 4);
    add_channel(node, "scale", frames, scales, 3);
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
    // No node uses this skin, by which the library shows the skeleton of a file that has no mesh.
    cJSON *skin;
    glb_add(&out, GLB_SKINS, &skin);
    for (const uint32_t node : nodes)
        cJSON_AddItemToArray(json_array_in(skin, "joints"), cJSON_CreateNumber(node));
    std::vector<double> samples;
    if (query.GetAnimQuery())
        query.GetAnimQuery().GetJointTransformTimeSamples(&samples);
    const std::vector<double> frames = frames_of(samples, false);
    std::vector<std::vector<trs>> keys(nodes.size());
    for (const double frame : frames) {
        if (!query.ComputeJointLocalTransforms(&locals, frame) || locals.size() != nodes.size())
            return;
        for (size_t i = 0; i < nodes.size(); i++)
            keys[i].emplace_back(locals[i]);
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

// ---- Reading prims

std::optional<GfVec4f> read_display_color(const UsdPrim &prim, UsdTimeCode time)
{
    static const TfToken color_name("displayColor"), opacity_name("displayOpacity");
    const UsdGeomPrimvarsAPI primvars(prim);
    const UsdGeomPrimvar color = primvars.FindPrimvarWithInheritance(color_name),
                         opacity = primvars.FindPrimvarWithInheritance(opacity_name);
    VtVec3fArray colors;
    VtFloatArray opacities;
    if (opacity && opacity.GetInterpolation() == UsdGeomTokens->constant)
        opacity.ComputeFlattened(&opacities, time);
    const float alpha = opacities.empty() ? 1 : opacities[0];
    if (!color || !color.ComputeFlattened(&colors, time) || colors.empty())
        return alpha < 1 ? std::optional(GfVec4f(0.6f, 0.6f, 0.6f, alpha)) : std::nullopt;
    const GfVec3f tint =
        color.GetInterpolation() == UsdGeomTokens->constant ? colors[0] : GfVec3f(1);
    return GfVec4f(tint[0], tint[1], tint[2], alpha);
}

void converter::read_surface(item &shape)
{
    const UsdPrim &prim = shape.prim;
    shape.source = (prim.IsInstanceProxy() ? prim.GetPrimInPrototype() : prim).GetPath();
    shape.display_color = read_display_color(prim, time);
    for (const UsdPrim &child : prim.GetFilteredChildren(UsdTraverseInstanceProxies()))
        if (const UsdGeomSubset subset{child};
            subset && value_of<TfToken>(subset.GetElementTypeAttr(), time) == UsdGeomTokens->face &&
            (value_of<TfToken>(subset.GetFamilyNameAttr(), time) == UsdShadeTokens->materialBind ||
             child.HasRelationship(UsdShadeTokens->materialBinding)))
            shape.groups.push_back({child, UsdShadeMaterial()});
    shape.groups.push_back({prim, UsdShadeMaterial()});
    for (auto &[owner, material] : shape.groups) {
        // A binding for previews comes first, then one for any purpose, and last one for renders.
        const UsdShadeMaterialBindingAPI api(owner);
        material = api.ComputeBoundMaterial(&bindings[0], &collections, UsdShadeTokens->preview);
        if (!material && (shape.is_bound_for_renders || owner != prim))
            material = api.ComputeBoundMaterial(&bindings[1], &collections, UsdShadeTokens->full);
        if (material && material.GetPrim().IsInstanceProxy())
            material = UsdShadeMaterial(material.GetPrim().GetPrimInPrototype());
    }
}

void converter::read_frame(item &item) const
{
    const UsdGeomXformable::XformQuery query{UsdGeomXformable(item.prim)};
    query.GetLocalTransformation(&item.local, time);
    item.has_frame = true;
    item.resets_frame = query.GetResetXformStack();
    if (item.is_in_prototype || !query.TransformMightBeTimeVarying())
        return;
    query.GetTimeSamples(&item.frames);
    item.frames = frames_of(item.frames, true);
    GfMatrix4d local = item.local;
    for (const double frame : item.frames) {
        query.GetLocalTransformation(&local, frame);
        item.keys.emplace_back(local);
    }
}

// The schemas of lights and volumes are not loaded, so those are known by their types' names.
bool is_light(const UsdPrim &prim)
{
    return TfStringContains(prim.GetTypeName(), "Light");
}

void converter::read_tree(item &item)
{
    const UsdPrim &prim = item.prim;
    if (item.depth > MAX_DEPTH)
        host_fail("has prims more than %d deep, or an instancer inside its own prototype",
                  MAX_DEPTH);
    const bool is_shape = prim.IsA<UsdGeomGprim>() || prim.GetTypeName() == "Volume";
    const bool has_frame = is_shape || prim.IsA<UsdGeomXformable>() || is_light(prim);
    if (const UsdGeomImageable imageable{prim}; has_frame || imageable) {
        const UsdAttribute visibility = imageable.GetVisibilityAttr();
        const TfToken purpose = value_of<TfToken>(imageable.GetPurposeAttr(), time);
        item.is_shown &= purpose != UsdGeomTokens->guide && purpose != UsdGeomTokens->proxy &&
                         value_of<TfToken>(visibility, time) != UsdGeomTokens->invisible;
        if (visibility && visibility.ValueMightBeTimeVarying())
            warn_once("has prims that come and go; those of the first frame are shown");
    }
    // A skeleton is often hidden, and still moves its meshes.
    if ((!item.is_shown && !item.is_in_skel_root) || prim.IsA<UsdShadeNodeGraph>()) {
        item.prim = {};
        return;
    }
    if (const UsdSkelRoot root{prim})
        item.is_in_skel_root |= skeletons.Populate(root, UsdTraverseInstanceProxies());
    static const TfToken for_renders("material:binding:full");
    item.is_bound_for_renders |= prim.HasRelationship(for_renders);
    if (has_frame)
        read_frame(item);
    if (is_shape && item.is_shown)
        read_surface(item);
    if (prim.IsA<UsdGeomPointInstancer>())
        return;
    // A prototype is usually under an "over" or a class, which hides it from the rest of the stage.
    const Usd_PrimFlagsPredicate wanted = item.is_in_prototype
                                              ? UsdPrimIsActive && UsdPrimHasDefiningSpecifier
                                              : UsdPrimDefaultPredicate;
    for (const UsdPrim &child : prim.GetFilteredChildren(UsdTraverseInstanceProxies(wanted)))
        item.children.push_back(item.child(child));
    for_each_index(item.children.size(), 1, [&](size_t i) { read_tree(item.children[i]); });
}

// ---- Meshes

uint32_t converter::mesh_of(const item &shape, const UsdSkelSkinningQuery &skinning)
{
    std::vector<std::pair<UsdPrim, const surface *>> groups;
    std::vector<uint32_t> group_materials;
    std::string needs;
    for (const face_group &group : shape.groups) {
        const surface &surface = materials.surface_of(group.material);
        const bool is_plain = surface.material == GLB_NONE;
        groups.emplace_back(group.owner, &surface);
        group_materials.push_back(is_plain && shape.display_color
                                      ? materials.plain_material(*shape.display_color)
                                      : surface.material);
        needs += (is_plain ? ";" : ":") + surface.colors.GetString();
        for (const TfToken &name : surface.uv_sets)
            needs += "," + name.GetString();
    }
    shape_job *&job = known_shapes[{shape.source, needs}];
    if (!job)
        job = &shapes.emplace_back(shape_job{shape.prim, skinning, groups});
    const auto [entry, is_new] = job->meshes.try_emplace(group_materials);
    if (cJSON * mesh; is_new)
        entry->second = glb_add(&out, GLB_MESHES, &mesh);
    return entry->second;
}

// Gives the shape's meshes a primitive for each group. A face belongs to the first that claims it.
void converter::write_shape(const shape_job &job)
{
    shape shape = read_shape(job.prim, time);
    read_deformation(shape, job.skinning);
    std::vector<bool> is_taken(shape.counts.size());
    std::vector<int> faces;
    faces.reserve(is_taken.size());
    const auto take = [&](size_t face) {
        if (face < is_taken.size() && !is_taken[face]) {
            is_taken[face] = true;
            faces.push_back(int(face));
        }
    };
    for (const int hole :
         value_of<VtIntArray>(job.prim.GetAttribute(UsdGeomTokens->holeIndices), time))
        take(hole);
    for (size_t i = 0; i < job.groups.size(); i++) {
        const auto &[owner, surface] = job.groups[i];
        faces.clear();
        for (const int face :
             value_of<VtIntArray>(owner.GetAttribute(UsdGeomTokens->indices), time))
            take(face);
        for (size_t face = 0; owner == job.prim && face < is_taken.size(); face++)
            take(face);
        if (const cJSON *bare = add_primitive(&out, shape, faces, *surface))
            for (const auto &[group_materials, mesh] : job.meshes)
                glb_use_primitive(out.items[GLB_MESHES].items[mesh], bare, group_materials[i]);
    }
}

// ---- The walk

void converter::show_shape(const item &shape, const context &at)
{
    const UsdSkelSkinningQuery skinning = shape.is_in_skel_root && !at.copies
                                              ? skeletons.GetSkinningQuery(shape.prim)
                                              : UsdSkelSkinningQuery();
    const uint32_t mesh = mesh_of(shape, skinning);
    if (!at.copies) {
        cJSON_AddNumberToObject(out.items[GLB_NODES].items[at.node], "mesh", mesh);
        if (skinning)
            skinned_nodes.emplace_back(skinning, at.node);
        return;
    }
    const size_t count = at.copies->count();
    cJSON *node, *instancing = cJSON_CreateObject(),
                 *attributes = json_object_in(instancing, "attributes");
    const auto add = [&](const char *name, uint32_t width) {
        return glb_add_accessor(&out, attributes, name, count, width, GLB_FLOAT);
    };
    auto *translations = static_cast<GfVec3f *>(add("TRANSLATION", 3)),
         *scales = static_cast<GfVec3f *>(add("SCALE", 3));
    auto *rotations = static_cast<GfVec4f *>(add("ROTATION", 4));
    std::atomic<bool> has_shear = false;
    for_each_index(count, 1024, [&](size_t i) {
        const trs copy(at.inner * at.copies->transform(i));
        std::tie(translations[i], rotations[i], scales[i]) =
            std::tie(copy.translation, copy.rotation, copy.scale);
        if (copy.has_shear)
            has_shear = true;
    });
    // glTF's instances cannot be sheared, so then each copy is a node.
    for (size_t i = 0; i < (has_shear ? count : 1); i++) {
        glb_add_node(&out, at.node, shape.prim.GetName().GetText(),
                     has_shear ? (at.inner * at.copies->transform(i)).data() : nullptr, &node);
        cJSON_AddNumberToObject(node, "mesh", mesh);
        if (!has_shear)
            cJSON_AddItemToObject(json_object_in(node, "extensions"), "EXT_mesh_gpu_instancing",
                                  instancing);
    }
}

void converter::show_copies(const item &item, const context &at)
{
    const UsdGeomPointInstancer instancer(item.prim);
    SdfPathVector prototypes;
    instancer.GetPrototypesRel().GetForwardedTargets(&prototypes);
    const VtIntArray choices = value_of<VtIntArray>(instancer.GetProtoIndicesAttr(), time);
    const std::vector<bool> mask = instancer.ComputeMaskAtTime(time);
    VtMatrix4dArray transforms;
    if (!instancer.ComputeInstanceTransformsAtTime(
            &transforms, time, time, instancer.ExcludeProtoXform, instancer.IgnoreMask) ||
        transforms.size() != choices.size())
        return warn_once(instancer.GetPath().GetString() +
                             " has arrays that disagree; it is left out",
                         TUMBLE_WARNING_BAD_INDEX);
    if (instancer.GetPositionsAttr().ValueMightBeTimeVarying())
        warn_once("has point instancers that move; their copies stay as in the first frame");
    if ((copy_count += choices.size() * (at.copies ? at.copies->count() : 1)) > MAX_COPIES)
        host_fail("is past the limit of %d instances", MAX_COPIES);
    std::vector<copy_set> copies(prototypes.size(), {transforms, {}, at.inner, at.copies});
    for (uint32_t i = 0; i < choices.size(); i++)
        if (i >= mask.size() || mask[i])
            copies.at(choices[i]).chosen.push_back(i);
    for (size_t i = 0; i < prototypes.size(); i++) {
        struct item prototype = item.child(stage->GetPrimAtPath(prototypes[i]));
        prototype.is_in_prototype = true;
        if (!prototype.prim || copies[i].chosen.empty())
            continue;
        read_tree(prototype);
        visit(prototype, {at.node, &copies[i]});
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

void converter::visit(const item &item, context at)
{
    const UsdPrim &prim = item.prim;
    if (!prim)
        return;
    if (at.copies) {
        at.inner = item.local * at.inner;
    } else if (cJSON * node; item.has_frame) {
        at.node =
            glb_add_node(&out, item.resets_frame ? GLB_NONE : at.node, prim.GetName().GetText(),
                         item.local == GfMatrix4d(1) ? nullptr : item.local.data(), &node);
        animate(at.node, item.frames, item.keys);
    }
    if (!item.groups.empty())
        show_shape(item, at);
    else if (prim.IsA<UsdSkelSkeleton>() && !at.copies)
        add_skeleton(UsdSkelSkeleton(prim), at.node);
    else if (prim.IsA<UsdGeomCamera>() && !at.copies)
        add_camera(UsdGeomCamera(prim), at.node);
    else if (prim.IsA<UsdGeomPointInstancer>() && item.is_shown)
        show_copies(item, at);
    else if (is_light(prim))
        glb_ignore(&out, "lights");
    for (const struct item &child : item.children)
        visit(child, at);
}

void converter::convert()
{
    host_progress(0.5);
    item root = {stage->GetPseudoRoot(), true, false, false, 1};
    read_tree(root);
    visit(root, {GLB_NONE});
    for (const auto &[skinning, node] : skinned_nodes) {
        add_skin(skinning, node);
        add_morph_weights(skinning, node);
    }
    std::atomic<size_t> done_count = 0;
    for_each_index(shapes.size(), 1, [&](size_t i) {
        write_shape(shapes[i]);
        host_progress(0.7 + 0.25 * double(++done_count) / double(shapes.size()));
    });
    send_warnings();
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
