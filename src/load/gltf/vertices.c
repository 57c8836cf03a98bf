#include "load/gltf/vertices.h"

#include <stdio.h>

// A vertex has this many joints in each of its sets of them.
enum { SET_SIZE = 4, MAX_SETS = 8 };

typedef struct vertex_reader {
    const gltf_primitive *primitive;
    reader *reader;
    rigging *rigging;
    // Two attributes of each vertex are read at a time.
    float (*first)[4], (*second)[4];
} vertex_reader;

static bool read_shape(const vertex_reader *in)
{
    const gltf_selection vertices = in->primitive->vertices;
    const mesh *mesh = in->reader->mesh;
    gltf_accessor positions, normals;
    if (!gltf_primitive_attribute(in->primitive, "POSITION", 3, &positions) ||
        !gltf_primitive_attribute(in->primitive, "NORMAL", 3, &normals))
        return false;
    gltf_accessor_read(&positions, vertices, in->first[0], 4);
    for (size_t i = 0; i < vertices.count; i++)
        vector_store(mesh->positions[mesh->position_count + i], vector_from_floats(in->first[i]));
    if (normals.place.json)
        gltf_accessor_read(&normals, vertices, mesh->normals[mesh->position_count], 3);
    return true;
}

// An attribute that the target lacks is zeros.
static bool read_deltas(const gltf_primitive *primitive, gltf_value target, const char *name,
                        float (*deltas)[4])
{
    gltf_accessor accessor;
    if (!gltf_accessor_open(&accessor, primitive->storage, gltf_member(target, name), 3) ||
        !gltf_accessor_cover(&accessor, primitive->stored_count))
        return false;
    accessor.width = accessor.place.json ? accessor.width : 3;
    gltf_accessor_read(&accessor, primitive->vertices, deltas[0], 4);
    return true;
}

static bool read_targets(const vertex_reader *in)
{
    const gltf_primitive *primitive = in->primitive;
    const uint32_t start = in->reader->mesh->position_count;
    const gltf_value targets = gltf_member(primitive->place, "targets");
    if (!reader_check_count(in->reader,
                            (uint64_t)cJSON_GetArraySize(targets.json) * primitive->vertices.count,
                            "morphed vertices"))
        return false;
    uint32_t number = 0;
    GLTF_FOR_EACH (target, targets) {
        if (!read_deltas(primitive, target, "POSITION", in->first) ||
            !read_deltas(primitive, target, "NORMAL", in->second))
            return false;
        for (uint32_t i = 0; i < primitive->vertices.count; i++)
            if (!rigging_add_offset(in->rigging, in->reader, start + i, number, in->first[i],
                                    in->second[i]))
                return false;
        number++;
    }
    return true;
}

static bool add_weights(const vertex_reader *in, uint32_t joint_count)
{
    const uint32_t start = in->reader->mesh->position_count;
    bool has_bad_joint = false;
    for (uint32_t i = 0; i < in->primitive->vertices.count; i++) {
        for (int k = 0; k < SET_SIZE; k++) {
            const double joint = in->first[i][k];
            const float weight = in->second[i][k];
            if (!(joint >= 0 && joint < joint_count))
                has_bad_joint |= weight > 0;
            else if (!rigging_add_weight(in->rigging, in->reader, start + i, (uint32_t)joint,
                                         weight))
                return false;
        }
    }
    if (has_bad_joint)
        GLTF_WARN(in->primitive->place, TUMBLE_WARNING_BAD_INDEX,
                  "names joints past its skin's %u; they are ignored", joint_count);
    return true;
}

static bool read_influences(const vertex_reader *in, uint32_t joint_count)
{
    const gltf_primitive *primitive = in->primitive;
    for (int set = 0; set < MAX_SETS; set++) {
        char joints_name[32], weights_name[32];
        snprintf(joints_name, sizeof joints_name, "JOINTS_%d", set);
        snprintf(weights_name, sizeof weights_name, "WEIGHTS_%d", set);
        gltf_accessor joints, weights;
        if (!gltf_primitive_attribute(primitive, joints_name, 1, &joints) ||
            !gltf_primitive_attribute(primitive, weights_name, 1, &weights))
            return false;
        if (!joints.place.json || !weights.place.json)
            break;
        memset(in->first, 0, 2 * (size_t)primitive->vertices.count * sizeof *in->first);
        gltf_accessor_read(&joints, primitive->vertices, in->first[0], SET_SIZE);
        gltf_accessor_read(&weights, primitive->vertices, in->second[0], SET_SIZE);
        if (!add_weights(in, joint_count))
            return false;
    }
    return true;
}

bool gltf_vertices_read(const gltf_primitive *primitive, gltf_bending bending, rigging *rigging)
{
    reader *reader = primitive->place.document->reader;
    const size_t count = primitive->vertices.count;
    const bool is_rigid = !bending.is_morphed && bending.joint_count == 0;
    float(*scratch)[4] = memory_allocate(count, (is_rigid ? 1 : 2) * sizeof *scratch);
    if (!scratch)
        return reader_out_of_memory(reader);
    const vertex_reader in = {primitive, reader, rigging, scratch, scratch + count};
    const bool is_read = read_shape(&in) && (!bending.is_morphed || read_targets(&in)) &&
                         (bending.joint_count == 0 || read_influences(&in, bending.joint_count));
    free(scratch);
    return is_read;
}
