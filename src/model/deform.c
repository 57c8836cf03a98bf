// Vertices are bent four at a time, one in each lane.
#include "model/deform.h"

#include "model/scene.h"

#include <assert.h>

typedef struct vec3x4 {
    float4 x, y, z;
} vec3x4;

typedef struct vertices4 {
    vec3x4 position, normal;
} vertices4;

bool deform_create(deformed_mesh *mesh, arena *arena, const geometry_storage *source,
                   const double *weights)
{
    assert(source->view.kind == GEOMETRY_MESH && vector_equal(source->view.origin, (vector){0}));
    const size_t count = source->view.cluster_count, node_count = count ? 2 * count - 1 : 0;
    const size_t vertex_count = source->view.vertex_count;
    *mesh = (deformed_mesh){.bent.view = source->view, .source = source, .weights = weights};
    geometry_storage *bent = &mesh->bent;
    bent->view.vertices = bent->vertices =
        arena_zeroed(arena, vertex_count + GEOMETRY_PADDING, sizeof(vertex));
    bent->view.cluster_bounds = bent->cluster_bounds =
        arena_allocate(arena, count, sizeof(cluster_bounds));
    bent->view.bvh = bent->view.whole_bvh = bent->bvh =
        arena_allocate(arena, node_count, sizeof(bvh_node));
    bent->view.file.positions = NULL;
    mesh->boxes = arena_allocate(arena, count, sizeof *mesh->boxes);
    for (size_t i = 0; bent->bvh && i < node_count; i++)
        bent->bvh[i] = source->bvh[i];
    // A morph target's tangents are not read. Shading makes them square to the normal in any case.
    if (vertex_count > 0 && source->view.has_tangents && source->deformation.influences) {
        bent->view.mesh.attributes = bent->attributes =
            arena_allocate(arena, vertex_count + GEOMETRY_PADDING, sizeof(vertex_attributes));
        if (bent->attributes)
            memcpy(bent->attributes, source->attributes, vertex_count * sizeof(vertex_attributes));
    }
    return !arena->has_failed;
}

static affine joint_map(const joint *joint, const affine *nodes)
{
    return transform_or_nothing(affine_multiply(&nodes[joint->node], &joint->inverse_bind));
}

// Floats keep their precision by starting near the mesh. They start at a round place, which is
// usually zero, so that meshes that meet at a seam round alike.
static vector choose_origin(tumble_bounds rest_bounds, const affine *map)
{
    const tumble_bounds bounds = affine_bounds(map, rest_bounds);
    const double size = vector_length(bounds_size(bounds));
    if (!isnormal(size))
        return (vector){0};
    const double step = ldexp(64, ilogb(size));
    const vector steps = vector_scale(bounds_center(bounds), 1 / step);
    return vector_scale((vector){round(steps.x), round(steps.y), round(steps.z)}, step);
}

void skin_move(skin *skin, const affine *nodes)
{
    const joint *joints = skin->joints;
    const affine first = joint_map(joints, nodes);
    skin->frame = affine_translation(choose_origin(skin->rest_bounds, &first));
    uint32_t mirrored_count = 0;
    for (uint32_t i = 0; i < skin->joint_count; i++) {
        const affine map = joint_map(&joints[i], nodes);
        const vector shift = vector_subtract(map.origin, skin->frame.origin);
        mirrored_count += affine_determinant(&map) < 0;
        skin->matrices[i] = (joint_matrix){{
            {(float)map.x.x, (float)map.y.x, (float)map.z.x, (float)shift.x},
            {(float)map.x.y, (float)map.y.y, (float)map.z.y, (float)shift.y},
            {(float)map.x.z, (float)map.y.z, (float)map.z.z, (float)shift.z},
        }};
    }
    // A mirror is left for the placement, which knows to keep the triangles' outsides outside.
    if (2 * mirrored_count > skin->joint_count) {
        skin->frame.x.x = -1;
        for (uint32_t i = 0; i < skin->joint_count; i++)
            skin->matrices[i].rows[0] *= -1;
    }
}

static inline vec3x4 subtract(vec3x4 a, vec3x4 b)
{
    return (vec3x4){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline float4 dot(vec3x4 a, vec3x4 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3x4 cross(vec3x4 a, vec3x4 b)
{
    return (vec3x4){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline float4 unpack_axis(uint4 normals, int axis)
{
    return __builtin_convertvector((int4)(normals << (22 - 10 * axis)) >> 22, float4) * (1.f / 511);
}

static inline vec3x4 unpack_normals(uint4 packed)
{
    return (vec3x4){unpack_axis(packed, 0), unpack_axis(packed, 1), unpack_axis(packed, 2)};
}

static inline uint4 pack_axis(float4 scaled, int4 is_usable, int axis)
{
    const float4 safe = (float4)((int4)scaled & is_usable);
    return ((uint4) __builtin_convertvector(safe + 1024.5f, int4) & 1023) << 10 * axis;
}

// As in a vertex, so 0 where the direction is zero or not a number.
static inline uint4 pack_normals(vec3x4 direction)
{
    const float4 length = float4_sqrt(dot(direction, direction)), scale = 511 / length;
    const int4 is_usable = (length > 1e-18f) & (length < INFINITY);
    return pack_axis(direction.x * scale, is_usable, 0) |
           pack_axis(direction.y * scale, is_usable, 1) |
           pack_axis(direction.z * scale, is_usable, 2);
}

static inline vertices4 load_vertices(const vertex *vertices, uint4 numbers)
{
    float4 rows[4];
    for (int lane = 0; lane < 4; lane++)
        rows[lane] = float4_load(&vertices[numbers[lane]]);
    float4_transpose(rows);
    return (vertices4){{rows[0], rows[1], rows[2]}, .normal = unpack_normals((uint4)rows[3])};
}

static inline vec3x4 add_rows(vec3x4 sum, float4 rows[4])
{
    float4_transpose(rows);
    return (vec3x4){sum.x + rows[0], sum.y + rows[1], sum.z + rows[2]};
}

static inline void morph(vertices4 *vertices, const deformed_mesh *mesh, uint4 numbers)
{
    const deformation *deformation = &mesh->source->deformation;
    float4 positions[4] = {0}, normals[4] = {0};
    for (int lane = 0; lane < 4; lane++) {
        const uint32_t *range =
            deformation->first_deltas + mesh->source->vertex_sources[numbers[lane]];
        for (uint32_t i = range[0]; i < range[1]; i++) {
            const morph_delta *delta = &deformation->deltas[i];
            const float weight = (float)mesh->weights[delta->target];
            positions[lane] += weight * float4_load(delta->position);
            normals[lane] += weight * float4_load(delta->normal);
        }
    }
    vertices->position = add_rows(vertices->position, positions);
    vertices->normal = add_rows(vertices->normal, normals);
}

static void turn_tangents(const deformed_mesh *mesh, const vec3x4 rows[3], uint4 numbers)
{
    uint4 packed;
    for (int lane = 0; lane < 4; lane++)
        packed[lane] = mesh->source->attributes[numbers[lane]].tangent;
    const vec3x4 tangent = unpack_normals(packed);
    packed =
        (packed & 1u << 31) |
        pack_normals((vec3x4){dot(rows[0], tangent), dot(rows[1], tangent), dot(rows[2], tangent)});
    for (int lane = 0; lane < 4; lane++)
        mesh->bent.attributes[numbers[lane]].tangent = packed[lane];
}

static inline void apply_skin(vertices4 *vertices, const deformed_mesh *mesh, uint4 numbers)
{
    const deformation *deformation = &mesh->source->deformation;
    const size_t count = deformation->influence_count;
    float4 matrix[3][4]; // By row, and at first by lane.
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; lane++) {
        const influence *influences =
            deformation->influences + mesh->source->vertex_sources[numbers[lane]] * count;
        float4 sums[3] = {0};
        for (size_t i = 0; i < count; i++)
            for (int row = 0; row < 3; row++)
                sums[row] +=
                    influences[i].weight * mesh->skin->matrices[influences[i].joint].rows[row];
        for (int row = 0; row < 3; row++)
            matrix[row][lane] = sums[row];
    }
    vec3x4 rows[3];
    for (int row = 0; row < 3; row++) {
        float4_transpose(matrix[row]);
        rows[row] = (vec3x4){matrix[row][0], matrix[row][1], matrix[row][2]};
    }
    const vec3x4 position = vertices->position, normal = vertices->normal;
    vertices->position =
        (vec3x4){dot(rows[0], position) + matrix[0][3], dot(rows[1], position) + matrix[1][3],
                 dot(rows[2], position) + matrix[2][3]};
    if (mesh->source->view.has_tangents)
        turn_tangents(mesh, rows, numbers);
    // The cofactors keep a normal at right angles to a surface that is stretched.
    if (!deformation->is_flat)
        vertices->normal =
            (vec3x4){dot(cross(rows[1], rows[2]), normal), dot(cross(rows[2], rows[0]), normal),
                     dot(cross(rows[0], rows[1]), normal)};
}

// Four numbers from `first` on. Spare lanes repeat the last.
static inline uint4 numbers_from(uint32_t first, uint32_t end)
{
    const uint4 numbers = first + (uint4){0, 1, 2, 3};
    const uint4 is_spare = (uint4)(numbers >= end);
    return (numbers & ~is_spare) | ((end - 1) & is_spare);
}

// Flat triangles share no vertices, so each one's three follow each other.
static void set_face_normals(vertex *vertices, uint32_t triangle_count)
{
    for (uint32_t first = 0; first < triangle_count; first += 4) {
        const uint4 corners = 3 * numbers_from(first, triangle_count);
        const vec3x4 a = load_vertices(vertices, corners).position;
        const vec3x4 b = load_vertices(vertices, corners + 1).position;
        const vec3x4 c = load_vertices(vertices, corners + 2).position;
        const uint4 normals = pack_normals(cross(subtract(b, a), subtract(c, a)));
        for (int lane = 0; lane < 4; lane++)
            for (uint32_t corner = 0; corner < 3; corner++)
                vertices[corners[lane] + corner].normal = normals[lane];
    }
}

// Whatever a clip does, the renderer gets numbers that it can square.
static inline float4 keep_in_range(float4 coordinates)
{
    const float4 limit = (float4){0} + (float)MESH_MAX_COORDINATE;
    return float4_minimum(float4_maximum(coordinates, -limit), limit);
}

static void widen(tumble_bounds *box, int axis, float4 low, float4 high)
{
    box->min[axis] = fminf(fminf(low[0], low[1]), fminf(low[2], low[3]));
    box->max[axis] = fmaxf(fmaxf(high[0], high[1]), fmaxf(high[2], high[3]));
}

void deform_cluster(const deformed_mesh *mesh, uint32_t number)
{
    const deformation *deformation = &mesh->source->deformation;
    const cluster *cluster = &mesh->source->clusters[number];
    vertex *bent = mesh->bent.vertices;
    const uint32_t end = cluster->first_vertex + cluster->vertex_count;
    const float4 infinity = (float4){0} + INFINITY;
    float4 low[3] = {infinity, infinity, infinity}, high[3] = {-infinity, -infinity, -infinity};
    for (uint32_t first = cluster->first_vertex; first < end; first += 4) {
        const uint4 numbers = numbers_from(first, end);
        vertices4 vertices = load_vertices(mesh->source->vertices, numbers);
        if (deformation->deltas)
            morph(&vertices, mesh, numbers);
        if (deformation->influences)
            apply_skin(&vertices, mesh, numbers);
        float4 rows[4] = {vertices.position.x, vertices.position.y, vertices.position.z};
        if (!deformation->is_flat)
            rows[3] = (float4)pack_normals(vertices.normal);
        for (int axis = 0; axis < 3; axis++) {
            rows[axis] = keep_in_range(rows[axis]);
            low[axis] = float4_minimum(low[axis], rows[axis]);
            high[axis] = float4_maximum(high[axis], rows[axis]);
        }
        float4_transpose(rows);
        for (int lane = 0; lane < 4; lane++)
            memcpy(&bent[numbers[lane]], &rows[lane], sizeof *bent);
    }
    if (deformation->is_flat && cluster_element_kind(cluster) == TRIANGLES)
        set_face_normals(bent + cluster->first_vertex, cluster->element_count);
    for (int axis = 0; axis < 3; axis++)
        widen(&mesh->boxes[number], axis, low[axis], high[axis]);
    mesh->bent.cluster_bounds[number] = cluster_bounds_around(mesh->boxes[number]);
}

void deform_end(deformed_mesh *mesh)
{
    geometry *geometry = &mesh->bent.view;
    if (geometry->cluster_count == 0)
        return;
    geometry->bounds = bounds_empty();
    for (uint32_t i = 0; i < geometry->cluster_count; i++)
        bounds_add_box(&geometry->bounds, mesh->boxes[i].min, mesh->boxes[i].max);
    geometry->bulk_size = bounds_size(geometry->bounds);
    geometry_fit_bvh(&mesh->bent);
}
