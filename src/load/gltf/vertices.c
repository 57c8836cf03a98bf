#include "load/gltf/vertices.h"

#include "os/memory.h"

#include <stdio.h>

// A vertex has this many joints in each of its sets of them.
enum { SET_SIZE = 4, MAX_SETS = 8 };

// The joints that move each vertex, and their weights.
typedef struct influences {
    float (*joints[MAX_SETS])[SET_SIZE], (*weights[MAX_SETS])[SET_SIZE];
    uint32_t set_count;
} influences;

bool gltf_skin_read(gltf_skin *skin, gltf_storage *storage, const gltf_hierarchy *hierarchy,
                    gltf_value place)
{
    const gltf_value joints = gltf_member(place, "joints");
    const uint32_t count = (uint32_t)cJSON_GetArraySize(joints.json);
    gltf_accessor inverse_binds;
    if (!gltf_accessor_open(&inverse_binds, storage, gltf_member(place, "inverseBindMatrices"),
                            16) ||
        !gltf_accessor_require(&inverse_binds, count))
        return false;
    *skin = (gltf_skin){.joints = memory_allocate(count, sizeof(affine))};
    float(*matrices)[16] = memory_allocate(count, sizeof *matrices);
    if (!skin->joints || !matrices) {
        free(matrices);
        return reader_out_of_memory(place.document->reader);
    }
    if (inverse_binds.place.json)
        gltf_accessor_read(&inverse_binds, (gltf_selection){.count = count}, matrices[0], 16);
    gltf_value node;
    GLTF_FOR_EACH (reference, joints) {
        if (!gltf_follow(reference, GLTF_NODES, &node))
            break;
        double columns[16] = {[0] = 1, [5] = 1, [10] = 1};
        for (int i = 0; inverse_binds.place.json && i < 16; i++)
            columns[i] = matrices[skin->joint_count][i];
        const affine inverse_bind = gltf_matrix(columns);
        const affine *world = &hierarchy->placements[hierarchy->first_placements[node.index]].world;
        skin->joints[skin->joint_count++] = affine_multiply(world, &inverse_bind);
    }
    free(matrices);
    return skin->joint_count == count;
}

// Reads an attribute of `width` numbers, and adds each target's share to the first three.
static bool read_morphed(const gltf_primitive *primitive, const char *name, gltf_value weights,
                         float *values, uint32_t width, float *scratch)
{
    gltf_accessor accessor;
    if (!gltf_primitive_attribute(primitive, name, width, &accessor))
        return false;
    if (!accessor.place.json)
        return true;
    gltf_accessor_read(&accessor, primitive->vertices, values, width);
    gltf_value target = gltf_first(gltf_member(primitive->place, "targets"));
    for (gltf_value weight = gltf_first(weights); weight.json && target.json;
         weight = gltf_next(weight), target = gltf_next(target)) {
        const float share = (float)cJSON_GetNumberValue(weight.json);
        if (share == 0 || !isfinite(share) || !gltf_member(target, name).json)
            continue;
        if (!gltf_accessor_open(&accessor, primitive->storage, gltf_member(target, name), 3) ||
            !gltf_accessor_require(&accessor, primitive->stored_count))
            return false;
        gltf_accessor_read(&accessor, primitive->vertices, scratch, 3);
        for (size_t i = 0; i < 3 * (size_t)primitive->vertices.count; i++)
            values[i / 3 * width + i % 3] += share * scratch[i];
    }
    return true;
}

static bool read_influences(influences *influences, const gltf_primitive *primitive)
{
    for (uint32_t set = 0; set < MAX_SETS; set++) {
        char joints_name[32], weights_name[32];
        snprintf(joints_name, sizeof joints_name, "JOINTS_%u", set);
        snprintf(weights_name, sizeof weights_name, "WEIGHTS_%u", set);
        gltf_accessor joints, weights;
        if (!gltf_primitive_attribute(primitive, joints_name, 1, &joints) ||
            !gltf_primitive_attribute(primitive, weights_name, 1, &weights))
            return false;
        if (!joints.place.json || !weights.place.json)
            break;
        influences->joints[set] =
            memory_zeroed(primitive->vertices.count, sizeof **influences->joints);
        influences->weights[set] =
            memory_zeroed(primitive->vertices.count, sizeof **influences->weights);
        influences->set_count++;
        if (!influences->joints[set] || !influences->weights[set])
            return reader_out_of_memory(primitive->place.document->reader);
        gltf_accessor_read(&joints, primitive->vertices, influences->joints[set][0], SET_SIZE);
        gltf_accessor_read(&weights, primitive->vertices, influences->weights[set][0], SET_SIZE);
    }
    return true;
}

static affine add_scaled(affine sum, const affine *map, double weight)
{
    return (affine){
        vector_add(sum.x, vector_scale(map->x, weight)),
        vector_add(sum.y, vector_scale(map->y, weight)),
        vector_add(sum.z, vector_scale(map->z, weight)),
        vector_add(sum.origin, vector_scale(map->origin, weight)),
    };
}

// Weights need not add up to 1 here, as rounded ones seldom do. A vertex with no weight follows the
// first joint.
static affine blend_joints(const influences *influences, const gltf_skin *skin, uint32_t vertex,
                           bool *has_bad_joint)
{
    affine sum = {0};
    double total = 0;
    for (uint32_t set = 0; set < influences->set_count; set++) {
        for (int i = 0; i < SET_SIZE; i++) {
            const double joint = influences->joints[set][vertex][i],
                         weight = influences->weights[set][vertex][i];
            const bool exists = joint >= 0 && joint < skin->joint_count;
            *has_bad_joint |= weight > 0 && !exists;
            if (weight > 0 && exists) {
                sum = add_scaled(sum, &skin->joints[(uint32_t)joint], weight);
                total += weight;
            }
        }
    }
    return total > 0 ? add_scaled((affine){0}, &sum, 1 / total) : skin->joints[0];
}

static void apply_skin(gltf_vertices *vertices, const gltf_primitive *primitive,
                       const gltf_skin *skin, const influences *influences)
{
    bool has_bad_joint = false;
    uint32_t mirrored_count = 0;
    for (uint32_t i = 0; i < primitive->vertices.count; i++) {
        const affine map = blend_joints(influences, skin, i, &has_bad_joint);
        mirrored_count += affine_determinant(&map) < 0;
        vector_store(vertices->positions[i],
                     affine_point(&map, vector_from(vertices->positions[i])));
        if (vertices->tangents) {
            float *tangent = vertices->tangents[i];
            vector_store_floats(tangent, affine_direction(&map, vector_from_floats(tangent)));
            tangent[3] = affine_determinant(&map) < 0 ? -tangent[3] : tangent[3];
        }
        if (!vertices->normals)
            continue;
        const affine for_normals = affine_for_normals(&map);
        vector_store_floats(
            vertices->normals[i],
            affine_direction(&for_normals, vector_from_floats(vertices->normals[i])));
    }
    vertices->is_mirrored = mirrored_count > primitive->vertices.count / 2;
    if (has_bad_joint)
        GLTF_WARN(primitive->place, TUMBLE_WARNING_BAD_INDEX,
                  "names joints past its skin's %u; they are ignored", skin->joint_count);
}

static bool read_and_apply_skin(gltf_vertices *vertices, const gltf_primitive *primitive,
                                const gltf_skin *skin)
{
    influences influences = {0};
    const bool is_read = read_influences(&influences, primitive);
    if (is_read)
        apply_skin(vertices, primitive, skin, &influences);
    for (uint32_t set = 0; set < influences.set_count; set++) {
        free(influences.joints[set]);
        free(influences.weights[set]);
    }
    return is_read;
}

bool gltf_vertices_read(gltf_vertices *vertices, const gltf_primitive *primitive, gltf_pose pose)
{
    const size_t count = primitive->vertices.count;
    float(*positions)[3] = memory_zeroed(count, (pose.weights.json ? 2 : 1) * sizeof *positions);
    if (!positions)
        return reader_out_of_memory(primitive->place.document->reader);
    float *scratch = (float *)(positions + count);
    const bool is_read =
        read_morphed(primitive, "POSITION", pose.weights, positions[0], 3, scratch) &&
        (!vertices->normals ||
         read_morphed(primitive, "NORMAL", pose.weights, vertices->normals[0], 3, scratch)) &&
        (!vertices->tangents ||
         read_morphed(primitive, "TANGENT", pose.weights, vertices->tangents[0], 4, scratch));
    for (size_t i = 0; i < count; i++)
        vector_store(vertices->positions[i], vector_from_floats(positions[i]));
    free(positions);
    return is_read && (!pose.skin || read_and_apply_skin(vertices, primitive, pose.skin));
}
