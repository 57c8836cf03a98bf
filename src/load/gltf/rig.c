#include "load/gltf/rig.h"

#include "load/rigging.h"

static void find_animated_weights(gltf_rig *rig)
{
    const gltf_document *document = rig->storage->document;
    for (uint32_t i = 0; i < document->counts[GLTF_ANIMATIONS]; i++) {
        GLTF_FOR_EACH (channel, gltf_member(gltf_item(document, GLTF_ANIMATIONS, i), "channels")) {
            const gltf_value target = gltf_member(channel, "target");
            const gltf_value node = gltf_lookup(gltf_member(target, "node"), GLTF_NODES);
            if (node.json && strcmp(gltf_string(target, "path", ""), "weights") == 0)
                rig->nodes[node.index].has_animated_weights = true;
        }
    }
}

// A VRM 0.x avatar faces -z, where glTF and VRM 1.0 face +z, so it is given half a turn.
static affine root_transform(const gltf_document *document)
{
    const gltf_value root = gltf_root(document);
    if (gltf_extension(root, "VRM").json && !gltf_extension(root, "VRMC_vrm").json)
        return (affine){.x = {-1, 0, 0}, .y = {0, 1, 0}, .z = {0, 0, -1}};
    return affine_identity();
}

// Nodes outside the default scene are added too, since they may be joints.
bool gltf_rig_open(gltf_rig *rig, gltf_storage *storage, const gltf_hierarchy *hierarchy)
{
    const gltf_document *document = storage->document;
    reader *reader = document->reader;
    *rig = (gltf_rig){storage, hierarchy,
                      memory_zeroed(document->counts[GLTF_NODES], sizeof *rig->nodes),
                      memory_zeroed(document->counts[GLTF_SKINS], sizeof *rig->skins)};
    if (!rig->nodes || !rig->skins)
        return reader_out_of_memory(reader);
    find_animated_weights(rig);
    const affine root = root_transform(document);
    uint32_t number;
    bool is_added = reader_add_node(reader, NO_NODE, &root, &number);
    for (size_t i = 0; is_added && i < hierarchy->count; i++) {
        const gltf_placement *placement = &hierarchy->placements[i];
        const gltf_value node = gltf_item(document, GLTF_NODES, placement->node);
        is_added = reader_add_node(reader, gltf_scene_node(placement->parent), &placement->local,
                                   &number) &&
                   reader_name_node(reader, number, gltf_string(node, "name", ""));
    }
    return is_added;
}

void gltf_rig_close(gltf_rig *rig)
{
    free(rig->nodes);
    free(rig->skins);
}

static bool add_joint(gltf_rig *rig, gltf_value reference, const gltf_accessor *inverse_binds,
                      uint32_t place)
{
    gltf_value node;
    float stored[16] = {[0] = 1, [5] = 1, [10] = 1};
    if (!gltf_follow(reference, GLTF_NODES, &node))
        return false;
    if (inverse_binds->place.json)
        gltf_accessor_read(inverse_binds, (gltf_selection){&place, 1}, stored, 16);
    const affine inverse_bind = {vector_from_floats(stored), vector_from_floats(stored + 4),
                                 vector_from_floats(stored + 8), vector_from_floats(stored + 12)};
    return reader_add_joint(node.document->reader,
                            gltf_scene_node(rig->hierarchy->first_placements[node.index]),
                            &inverse_bind);
}

bool gltf_rig_skin(gltf_rig *rig, gltf_value skin, gltf_span *joints)
{
    gltf_span *span = &rig->skins[skin.index];
    const gltf_value references = gltf_member(skin, "joints");
    if (span->count == 0) {
        gltf_accessor inverse_binds;
        if (!gltf_accessor_open(&inverse_binds, rig->storage,
                                gltf_member(skin, "inverseBindMatrices"), 16) ||
            !gltf_accessor_require(&inverse_binds, (uint32_t)cJSON_GetArraySize(references.json)))
            return false;
        span->first = (uint32_t)skin.document->reader->scene->rig.joints.count;
        GLTF_FOR_EACH (reference, references)
            if (!add_joint(rig, reference, &inverse_binds, span->count++))
                return false;
    }
    *joints = *span;
    return true;
}

static uint32_t count_targets(gltf_value mesh)
{
    int most = 0;
    GLTF_FOR_EACH (primitive, gltf_member(mesh, "primitives")) {
        const int count = cJSON_GetArraySize(gltf_member(primitive, "targets").json);
        most = count > most ? count : most;
    }
    return (uint32_t)most;
}

// Tells whether any is other than 0.
static bool read_weights(double *weights, uint32_t count, gltf_value owner, gltf_value mesh)
{
    const gltf_value own = gltf_member(owner, "weights");
    gltf_value weight = gltf_first(own.json ? own : gltf_member(mesh, "weights"));
    bool has_any = false;
    for (uint32_t i = 0; i < count && weight.json; i++, weight = gltf_next(weight)) {
        const double number = cJSON_GetNumberValue(weight.json);
        weights[i] = fabs(number) < MESH_MAX_COORDINATE ? number : 0;
        has_any |= weights[i] != 0;
    }
    return has_any;
}

bool gltf_rig_weights(gltf_rig *rig, gltf_value owner, gltf_value mesh, gltf_span *earlier,
                      gltf_span *weights)
{
    gltf_rigged_node *node = owner.json == mesh.json ? NULL : &rig->nodes[owner.index];
    *weights = node && node->weights.count ? node->weights : (gltf_span){0, count_targets(mesh)};
    if (weights->count == 0 || (node && node->weights.count))
        return true;
    struct rig *all = &mesh.document->reader->scene->rig;
    double *values = reader_add_values(mesh.document->reader, weights->count, &weights->first);
    if (!values)
        return false;
    const bool has_any = read_weights(values, weights->count, owner, mesh);
    if (node && node->has_animated_weights) {
        node->weights = *weights;
    } else if (!has_any || (earlier->count && memcmp(values, all->values.items + earlier->first,
                                                     weights->count * sizeof *values) == 0)) {
        all->values.count = weights->first;
        *weights = has_any ? *earlier : (gltf_span){0};
    } else {
        *earlier = *weights;
    }
    return true;
}

bool gltf_rig_trs(gltf_rig *rig, gltf_value node, uint32_t *first_value)
{
    gltf_span *span = &rig->nodes[node.index].trs;
    if (span->count == 0) {
        double *trs = reader_add_values(node.document->reader, TRS_SIZE, &span->first);
        if (!trs)
            return false;
        span->count = TRS_SIZE;
        gltf_read_trs(node, trs);
    }
    *first_value = span->first;
    return true;
}
