#include "load/rigging.h"

#include <assert.h>

enum {
    MAX_INFLUENCES = 32,                      // Of one vertex; any more are left out.
    MAX_RIG_ITEMS = 1 << 28,                  // Keys; and weights, offsets and the rest likewise.
    MAX_DEFORMED_ELEMENTS = 50 * 1000 * 1000, // Each deformer has its own copy of the vertices.
};

static bool check_size(reader *reader, uint64_t count)
{
    return count <= MAX_RIG_ITEMS ||
           reader_fail(reader, TUMBLE_ERROR_LIMIT,
                       "its animation is past the limit of %d keys, weights or offsets",
                       MAX_RIG_ITEMS);
}

#define ADD(reader, list, ...)                                                                     \
    (check_size(reader, (list).count + 1) &&                                                       \
     (LIST_ADD(list, __VA_ARGS__) || reader_out_of_memory(reader)))

bool rigging_add_weight(reader *reader, uint32_t position, uint32_t joint, float weight)
{
    return !(weight > 0 && weight < INFINITY) ||
           (check_size(reader, reader->weights.count + 1) &&
            ARENA_ADD(reader->arena, reader->weights, (skin_weight){position, {joint, weight}}));
}

bool rigging_add_offset(reader *reader, uint32_t position, uint32_t target, const float moved[3],
                        const float turned[3])
{
    morph_offset offset = {position, {.target = target}};
    float size = 0;
    for (int axis = 0; axis < 3; axis++) {
        offset.delta.position[axis] = moved[axis];
        offset.delta.normal[axis] = isfinite(turned[axis]) ? turned[axis] : 0;
        size += fabsf(moved[axis]) + fabsf(offset.delta.normal[axis]);
    }
    return !(size > 0 && size < INFINITY) || (check_size(reader, reader->offsets.count + 1) &&
                                              ARENA_ADD(reader->arena, reader->offsets, offset));
}

static void normalize_weights(influence *influences, uint32_t count)
{
    double total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += influences[i].weight;
    for (uint32_t i = 0; i < count; i++)
        influences[i].weight = total > 0 ? (float)(influences[i].weight / total) : (float)(i == 0);
}

static bool sort_weights(const reader *reader, mesh *mesh)
{
    SCOPED_FREE uint8_t *counts = memory_zeroed(mesh->position_count, 1);
    if (!counts)
        return false;
    uint32_t width = 1;
    for (size_t i = 0; i < reader->weights.count; i++) {
        uint8_t *count = &counts[reader->weights.items[i].position];
        if (*count < MAX_INFLUENCES)
            ++*count;
        width = *count > width ? *count : width;
    }
    influence *influences = memory_zeroed(mesh->position_count, width * sizeof *influences);
    for (size_t i = 0; influences && i < reader->weights.count; i++) {
        const skin_weight *weight = &reader->weights.items[i];
        if (counts[weight->position] > 0)
            influences[(size_t)weight->position * width + --counts[weight->position]] =
                weight->influence;
    }
    for (size_t i = 0; influences && i < mesh->position_count; i++)
        normalize_weights(influences + i * width, width);
    mesh->deformation.influences = influences;
    mesh->deformation.influence_count = width;
    return influences;
}

// A counting sort, by position.
static bool sort_offsets(const reader *reader, mesh *mesh)
{
    const morph_offset *offsets = reader->offsets.items;
    deformation *deformation = &mesh->deformation;
    uint32_t *firsts = memory_zeroed((size_t)mesh->position_count + 1, sizeof *firsts);
    deformation->first_deltas = firsts;
    deformation->deltas = memory_allocate(reader->offsets.count, sizeof *deformation->deltas);
    if (!firsts || !deformation->deltas)
        return false;
    for (size_t i = 0; i < reader->offsets.count; i++)
        firsts[offsets[i].position]++;
    for (size_t i = 0; i < mesh->position_count; i++)
        firsts[i + 1] += firsts[i];
    for (size_t i = reader->offsets.count; i-- > 0;)
        deformation->deltas[--firsts[offsets[i].position]] = offsets[i].delta;
    return true;
}

bool rigging_finish(reader *reader, bool is_skinned)
{
    const bool has_memory = (!is_skinned || sort_weights(reader, reader->mesh)) &&
                            (reader->offsets.count == 0 || sort_offsets(reader, reader->mesh));
    reader->weights.count = reader->offsets.count = 0;
    return has_memory || reader_out_of_memory(reader);
}

bool reader_add_joint(reader *reader, uint32_t node, const affine *inverse_bind)
{
    assert(node < reader->scene->node_count);
    return ADD(reader, reader->scene->rig.joints, (joint){*inverse_bind, node});
}

double *reader_add_values(reader *reader, size_t count, uint32_t *first)
{
    rig *rig = &reader->scene->rig;
    if (!check_size(reader, (uint64_t)rig->values.count + count) ||
        !(LIST_RESERVE(rig->values, count) || reader_out_of_memory(reader)))
        return NULL;
    *first = (uint32_t)rig->values.count;
    rig->values.count += count;
    return memset(rig->values.items + *first, 0, count * sizeof(double));
}

float *reader_add_keys(reader *reader, size_t count, uint32_t *first)
{
    rig *rig = &reader->scene->rig;
    if (!check_size(reader, (uint64_t)rig->keys.count + count) ||
        !(LIST_RESERVE(rig->keys, count) || reader_out_of_memory(reader)))
        return NULL;
    *first = (uint32_t)rig->keys.count;
    rig->keys.count += count;
    return memset(rig->keys.items + *first, 0, count * sizeof(float));
}

bool reader_add_morph(reader *reader, uint32_t value, const char *name)
{
    return rig_add_morph(&reader->scene->rig, value, name) || reader_out_of_memory(reader);
}

bool reader_add_deformer(reader *reader, deformer deformer, uint32_t *number)
{
    scene *scene = reader->scene;
    assert(deformer.mesh < scene->mesh_count);
    assert(deformer.first_joint + deformer.joint_count <= scene->rig.joints.count);
    reader->deformed_element_count += mesh_element_count(&scene->meshes[deformer.mesh]);
    if (reader->deformed_element_count > MAX_DEFORMED_ELEMENTS)
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "is past the limit of %d skinned or morphed elements",
                           MAX_DEFORMED_ELEMENTS);
    *number = (uint32_t)scene->rig.deformers.count + 1;
    return ADD(reader, scene->rig.deformers, deformer);
}

bool reader_add_clip(reader *reader, const char *name)
{
    rig *rig = &reader->scene->rig;
    return ADD(reader, rig->clips, (animation_clip){.first_track = (uint32_t)rig->tracks.count}) &&
           (string_list_add(&rig->clip_names, name, strlen(name)) || reader_out_of_memory(reader));
}

bool reader_add_track(reader *reader, track track)
{
    rig *rig = &reader->scene->rig;
    assert(rig->clips.count > 0 && track.key_count > 0);
    assert(track.node == NO_NODE || reader->scene->nodes[track.node].parent != NO_NODE);
    animation_clip *clip = &rig->clips.items[rig->clips.count - 1];
    clip->track_count++;
    clip->seconds = fmax(clip->seconds, rig->keys.items[track.first_time + track.key_count - 1]);
    return ADD(reader, rig->tracks, track);
}

static bool add_fixture_name(reader *reader, string_list *names, const char *name, uint32_t node)
{
    const scene *scene = reader->scene;
    assert(node < scene->node_count);
    if (!*name && scene->nodes[node].name)
        name = scene->metadata.node_names.items[scene->nodes[node].name - 1];
    return string_list_add(names, name, strlen(name)) || reader_out_of_memory(reader);
}

bool reader_add_lamp(reader *reader, const char *name, lamp lamp)
{
    rig *rig = &reader->scene->rig;
    lamp.metre = 1;
    return add_fixture_name(reader, &rig->lamp_names, name, lamp.node) &&
           ADD(reader, rig->lamps, lamp);
}

bool reader_add_camera(reader *reader, const char *name, viewpoint camera)
{
    rig *rig = &reader->scene->rig;
    camera.scale = 1;
    return add_fixture_name(reader, &rig->camera_names, name, camera.node) &&
           ADD(reader, rig->cameras, camera);
}
