#include "render/specks.h"

#include <float.h>

// Choosing the specks

// A speck's cost grows with its centres times its clusters, where an instance's hardly grows. A
// geometry with too few specks would leave most lanes empty.
enum { MOST_SPECK_TESTS = 8, FEWEST_SPECKS = 16, MOST_GROUPS = 64 };

// The specks of one geometry.
typedef struct group {
    const geometry *source;
    const geometry *drawn; // The source or its coarsest level; NULL if it cannot be baked.
    // The latest speck's first three columns, and the map that they came from.
    float4 columns[3];
    affine map;
    uint32_t count, first; // In the scratch's `sorted`.
    bool is_turned;        // The specks differ by more than where they stand.
} group;

typedef struct baker {
    baked_specks *baked;
    speck_scratch *scratch;
    const frame *frame;
    vector origin; // Of the baked coordinates, in the scene.
    tumble_bounds box;
    group *groups;
    uint32_t group_count, speck_count, triangle_count;
    bool has_attributes, has_second_texcoords;
    float4 low, high; // The box of the last cluster.
    uint8_t alpha_mode;
} baker;

static const geometry *choose_geometry(const frame *frame, const placement *placement)
{
    const geometry *whole = placement->geometry;
    if (whole->element_counts[LINES] + whole->element_counts[POINTS] > 0 || whole->has_alphas ||
        whole->named_attributes[ATTRIBUTE_INTENSITY] || whole->named_attributes[ATTRIBUTE_CLASS])
        return NULL;
    const patch_range top = frame_patch_roots(frame, placement)->of_kind[TRIANGLES];
    const geometry *coarsest =
        top.count == 1 ? &frame->look.detail->patches.items[top.first].geometry.view : whole;
    return coarsest->bvh ? coarsest : whole;
}

// Returns MOST_GROUPS when there is no room for another.
static uint32_t find_group(baker *baker, const placement *placement)
{
    uint32_t number = 0;
    while (number < baker->group_count && baker->groups[number].source != placement->geometry)
        number++;
    if (number == baker->group_count && number < MOST_GROUPS)
        baker->groups[baker->group_count++] =
            (group){placement->geometry, choose_geometry(baker->frame, placement), .count = 0};
    return number;
}

// A triangle that covers two centres is baked twice, and a translucent one would then show twice.
static bool lets_light_through(const frame *frame, const placement *placement)
{
    const geometry *geometry = placement->geometry;
    for (uint32_t i = 0; frame->materials.uses_alpha && i < geometry->surface_count; i++)
        if (frame->materials.items[placement->materials[geometry->surfaces[i].slot]]
                .alpha_modes[0] == ALPHA_TRANSLUCENT)
            return true;
    return false;
}

static float4 column_of(vector column, float last)
{
    return (float4){(float)column.x, (float)column.y, (float)column.z, last};
}

static void turn_group(group *group, const placement *placement)
{
    const affine *map = &placement->transform;
    group->is_turned = group->count > 0;
    group->map = *map;
    group->columns[0] = column_of(map->x, 0);
    group->columns[1] = column_of(map->y, 0);
    group->columns[2] = column_of(map->z, placement_is_mirrored(placement) ? -1 : 1);
}

// Returns false if the placement must be drawn whole.
static bool add_specks(baker *baker, const placement *placement, int32_t corner, int32_t centers)
{
    const uint32_t number = find_group(baker, placement);
    const uint32_t width = (uint32_t)centers & 0xffff, bits = (uint32_t)centers >> 16;
    const uint32_t count = (bits & 1) + (bits >> 1 & 1) + (bits >> 2 & 1) + (bits >> 3);
    group *group = &baker->groups[number];
    if (number == MOST_GROUPS || !group->drawn ||
        group->drawn->bvh->cluster_count * count > MOST_SPECK_TESTS ||
        lets_light_through(baker->frame, placement))
        return false;
    const view *view = &baker->frame->view;
    const affine *map = &placement->transform;
    if (group->count == 0 || !vector_equal(group->map.x, map->x) ||
        !vector_equal(group->map.y, map->y) || !vector_equal(group->map.z, map->z))
        turn_group(group, placement);
    const float left = (float)(corner & 0xffff) - (float)view->axis_x / SUBPIXELS;
    const float top = (float)(corner >> 16) - (float)view->axis_y / SUBPIXELS;
    const float4 origin =
        column_of(vector_subtract(affine_point(map, group->source->origin), baker->origin), 0);
    const float4 last = {0, 0, 0, 1};
    for (uint32_t rest = bits; rest; rest &= rest - 1) {
        const uint32_t place = (uint32_t)__builtin_ctz(rest);
        const uint32_t row =
            (uint32_t)(place >= width) + (place >= 2 * width) + (place >= 3 * width);
        baker->scratch->specks[baker->speck_count++] =
            (speck){{group->columns[0] + last * (left + (float)(place - row * width)),
                     group->columns[1] + last * (top + (float)row), group->columns[2], origin},
                    placement,
                    number};
    }
    group->count += count;
    return true;
}

static void list_specks(baker *baker, bool *is_whole)
{
    enum { AHEAD = 12 };
    const pose *pose = baker->frame->pose;
    const sightings *seen = &baker->scratch->sightings;
    for (uint32_t i = 0; i < seen->count; i++) {
        if (i + AHEAD < seen->count && seen->centers[i + AHEAD])
            prefetch_bytes(&pose->placements[pose->placement_order[seen->places[i + AHEAD]]],
                           sizeof(placement));
        const uint32_t index = pose->placement_order[seen->places[i]];
        if (!seen->centers[i] ||
            !add_specks(baker, &pose->placements[index], seen->corners[i], seen->centers[i]))
            is_whole[index] = true;
    }
}

// A counting sort, which keeps each group's specks in their order through space.
static void sort_specks(baker *baker, bool *is_whole)
{
    speck_scratch *scratch = baker->scratch;
    uint32_t ends[MOST_GROUPS], total = 0;
    for (uint32_t i = 0; i < baker->group_count; i++) {
        group *group = &baker->groups[i];
        group->count = group->count < FEWEST_SPECKS ? 0 : group->count;
        ends[i] = group->first = total;
        total += group->count;
    }
    for (uint32_t i = 0; i < baker->speck_count; i++) {
        const speck *speck = &scratch->specks[i];
        if (baker->groups[speck->group].count > 0)
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it is below group_count.
            scratch->sorted[ends[speck->group]++] = i;
        else
            is_whole[speck->placement - baker->frame->pose->placements] = true;
    }
    memset(scratch->sorted + total, 0, MAX_LANES * sizeof *scratch->sorted);
}

// Baking a triangle

static bool resize(baked_specks *baked, void *array, size_t count, size_t size)
{
    size_t room = baked->capacity;
    return arena_grow(&baked->memory, array, &room, room, count - room, size);
}

static bool reserve_triangles(baked_specks *baked, size_t count)
{
    count += GEOMETRY_PADDING;
    if (count <= baked->capacity)
        return true;
    count += count / 2;
    const bool has_room = resize(baked, &baked->vertices, count, sizeof(vertex[3])) &&
                          resize(baked, &baked->attributes, count, sizeof(vertex_attributes[3])) &&
                          resize(baked, &baked->second_texcoords, count, sizeof(float[3][2])) &&
                          resize(baked, &baked->elements, count, sizeof(uint32_t)) &&
                          resize(baked, &baked->element_surfaces, count, sizeof(uint32_t)) &&
                          resize(baked, &baked->triangle_numbers, count, sizeof(uint32_t)) &&
                          resize(baked, &baked->element_instances, count, sizeof(uint32_t));
    baked->capacity = has_room ? count : baked->capacity;
    return has_room;
}

static void close_cluster(baker *baker)
{
    const float4 low = baker->low, high = baker->high;
    baked_specks *baked = baker->baked;
    if (baked->clusters.count > 0)
        baked->cluster_bounds.items[baked->clusters.count - 1] = cluster_bounds_around(
            (tumble_bounds){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}});
    baker->low = INFINITY - (float4){0};
    baker->high = -baker->low;
}

// Returns the cluster for one more triangle, whose surface is then the last; or NULL when out of
// memory.
static cluster *open_cluster(baker *baker, uint32_t material, uint32_t part)
{
    baked_specks *baked = baker->baked;
    if (baked->memory.has_failed)
        return NULL;
    uint32_t number = (uint32_t)baked->surfaces.count - 1;
    uint8_t mode = baker->alpha_mode;
    if (baked->surfaces.count == 0 || baked->materials.items[number] != material ||
        baked->surfaces.items[number].part != part) {
        number++;
        mode = baker->frame->materials.items[material].alpha_modes[0];
        if (!ARENA_ADD(&baked->memory, baked->surfaces,
                       (surface){number, part, .kind = TRIANGLES}) ||
            !ARENA_ADD(&baked->memory, baked->materials, material))
            return NULL;
    }
    cluster *last =
        baked->clusters.count ? &baked->clusters.items[baked->clusters.count - 1] : NULL;
    if (last && last->element_count < CLUSTER_MAX_ELEMENTS && mode == baker->alpha_mode) {
        last->surface = last->surface == number ? number : MIXED_SURFACES;
        return last;
    }
    close_cluster(baker);
    baker->alpha_mode = mode;
    const cluster added = {3 * baker->triangle_count, baker->triangle_count, number,
                           .kind = TRIANGLES};
    return ARENA_EXTEND(&baked->memory, baked->cluster_bounds, 1) &&
                   ARENA_ADD(&baked->memory, baked->clusters, added)
               ? &baked->clusters.items[baked->clusters.count - 1]
               : NULL;
}

static float4 cross(float4 a, float4 b)
{
    const float4 turned = a * __builtin_shufflevector(b, b, 1, 2, 0, 3) -
                          b * __builtin_shufflevector(a, a, 1, 2, 0, 3);
    return __builtin_shufflevector(turned, turned, 1, 2, 0, 3);
}

// Maps three packed directions, one a lane, by the matrix with these columns.
static inline uint4 map_directions(uint4 packed, float4 first, float4 second, float4 third)
{
    const float4 x = __builtin_convertvector((int4)(packed << 22) >> 22, float4);
    const float4 y = __builtin_convertvector((int4)(packed << 12) >> 22, float4);
    const float4 z = __builtin_convertvector((int4)(packed << 2) >> 22, float4);
    float4 mapped[3];
    for (int i = 0; i < 3; i++)
        mapped[i] = x * first[i] + y * second[i] + z * third[i];
    const float4 scale = 511 / float4_sqrt(mapped[0] * mapped[0] + mapped[1] * mapped[1] +
                                           mapped[2] * mapped[2] + 1e-30f);
    uint4 result = {0};
    for (int i = 0; i < 3; i++)
        result |= ((uint4) __builtin_convertvector(mapped[i] * scale + 1024.5f, int4) & 1023)
                  << 10 * i;
    return result;
}

// The map's columns, at a size where their products stay in range.
static void find_axes(float4 axes[3], const speck *speck)
{
    float4 sizes = {0};
    for (int i = 0; i < 3; i++)
        sizes += (float4)((int4)speck->columns[i] & INT32_MAX);
    const float scale = 1 / (sizes[0] + sizes[1] + sizes[2] + FLT_MIN);
    for (int i = 0; i < 3; i++)
        axes[i] = speck->columns[i] * (float4){scale, scale, scale, 0};
}

static void bake_attributes(const baker *baker, const geometry *source, const uint32_t corners[3],
                            const speck *speck)
{
    vertex_attributes *to = baker->baked->attributes + 3 * (size_t)baker->triangle_count;
    float(*second)[2] = baker->baked->second_texcoords + 3 * (size_t)baker->triangle_count;
    for (int i = 0; i < 3; i++) {
        to[i] = geometry_attributes(source, corners[i]);
        if (baker->has_second_texcoords)
            memcpy(second[i],
                   source->mesh.second_texcoords ? source->mesh.second_texcoords[corners[i]]
                                                 : (const float[2]){0},
                   sizeof *second);
    }
    if (!source->has_tangents)
        return;
    float4 axes[3];
    find_axes(axes, speck);
    const bool is_mirrored = speck->columns[2][3] < 0;
    const uint4 tangents = {to[0].tangent, to[1].tangent, to[2].tangent};
    const uint4 mapped = map_directions(tangents, axes[0], axes[1], axes[2]);
    for (int i = 0; i < 3; i++)
        to[i].tangent = mapped[i] | ((tangents[i] >> 31 ^ is_mirrored) << 31);
}

// Applies all of the speck's map but its origin to three vertices.
static inline void turn_vertices(vertex to[3], const speck *speck, const vertex *const from[3])
{
    const float4 *columns = speck->columns;
    const float sign = columns[2][3];
    float4 axes[3];
    find_axes(axes, speck);
    const uint4 normals = map_directions(
        (uint4){from[0]->normal, from[1]->normal, from[2]->normal}, cross(axes[1], axes[2]) * sign,
        cross(axes[2], axes[0]) * sign, cross(axes[0], axes[1]) * sign);
    for (int i = 0; i < 3; i++) {
        const float *own = from[i]->position;
        int4 row = (int4)(columns[0] * own[0] + columns[1] * own[1] + columns[2] * own[2]);
        row[3] = (int32_t)normals[i];
        memcpy(&to[i], &row, sizeof row);
    }
}

// A normal's bits would be a slow or a meaningless float.
static inline float4 position_of(const vertex *vertex)
{
    return (float4)((int4)float4_load(vertex) & (int4){-1, -1, -1, 0});
}

// One cluster of a group's geometry.
typedef struct source_cluster {
    const geometry *geometry;
    const cluster *cluster;
    // Where the specks are all turned alike, its vertices are turned once for all of them.
    bool is_turned_once;
    vertex turned[CLUSTER_MAX_VERTICES];
    uint8_t numbers[CLUSTER_MAX_ELEMENTS]; // In the cluster, of each element that is tested.
} source_cluster;

// `corners` count from the cluster's first vertex.
static void bake_vertices(baker *baker, const speck *speck, const source_cluster *source,
                          const uint32_t corners[3])
{
    const uint32_t first = source->cluster->first_vertex;
    const uint32_t numbers[3] = {first + corners[0], first + corners[1], first + corners[2]};
    const vertex *all = source->geometry->vertices;
    vertex own[3], *to = baker->baked->vertices + 3 * (size_t)baker->triangle_count;
    if (!source->is_turned_once)
        turn_vertices(own, speck,
                      (const vertex *[]){all + numbers[0], all + numbers[1], all + numbers[2]});
    float4 low = baker->low, high = baker->high;
    for (int i = 0; i < 3; i++) {
        const vertex *turned = source->is_turned_once ? &source->turned[corners[i]] : &own[i];
        const float4 position = position_of(turned) + speck->columns[3];
        low = float4_minimum(low, position);
        high = float4_maximum(high, position);
        memcpy(&to[i], &position, sizeof position);
        to[i].normal = turned->normal;
    }
    baker->low = low;
    baker->high = high;
    if (baker->has_attributes)
        bake_attributes(baker, source->geometry, numbers, speck);
}

// A mirrored triangle has two corners swapped, which reverses the order of its edges' flags.
static void bake_triangle(baker *baker, const speck *speck, const source_cluster *from,
                          uint32_t index)
{
    const geometry *source = from->geometry;
    const cluster *cluster = from->cluster;
    const placement *placement = speck->placement;
    const surface *surface = geometry_surface(source, cluster, index);
    struct cluster *to = open_cluster(baker, placement->materials[surface->slot],
                                      placement->first_part + surface->part);
    if (!to)
        return;
    const uint32_t element = geometry_elements(source, cluster)[index];
    const bool is_mirrored = speck->columns[2][3] < 0;
    const uint32_t corners[3] = {element_corner(element, 0),
                                 element_corner(element, 1u + is_mirrored),
                                 element_corner(element, 2u - is_mirrored)};
    bake_vertices(baker, speck, from, corners);
    uint32_t flags = element >> ELEMENT_DIAGONAL_SHIFT;
    if (is_mirrored)
        flags = (flags & ~5u) | (flags & 1) << 2 | (flags >> 2 & 1);
    baked_specks *baked = baker->baked;
    const uint32_t number = baker->triangle_count++, first = to->vertex_count;
    baked->elements[number] = flags << ELEMENT_DIAGONAL_SHIFT | first | (first + 1) << CORNER_BITS |
                              (first + 2) << 2 * CORNER_BITS;
    baked->element_surfaces[number] = (uint32_t)baked->surfaces.count - 1;
    baked->triangle_numbers[number] =
        placement->first_triangle + geometry_triangle(source, cluster, index);
    baked->element_instances[number] = placement->instance;
    to->vertex_count += 3;
    to->element_count++;
}

// Baking a job

// Whether a turned triangle faces away from the eye, wherever in the job's box it stands. One that
// is nearly edge on might be turned over by snapping.
static bool always_faces_away(const baker *baker, const vertex *turned, uint32_t element,
                              float sign)
{
    const view *view = &baker->frame->view;
    vector corners[3];
    for (uint32_t i = 0; i < 3; i++)
        corners[i] = vector_from_floats(turned[element_corner(element, i)].position);
    const vector normal = vector_scale(vector_cross(vector_subtract(corners[1], corners[0]),
                                                    vector_subtract(corners[2], corners[0])),
                                       sign);
    const vector to_eye = view->is_orthographic
                              ? view->back
                              : vector_subtract(view->reference, bounds_center(baker->box));
    const double most =
        vector_dot(normal, to_eye) + (view->is_orthographic ? 0 : bounds_reach(baker->box, normal));
    return most < 0 && most * most > 1e-3 * vector_dot(normal, normal) * vector_dot(to_eye, to_eye);
}

// Lists the elements to test.
static void open_source(source_cluster *source, speck_test *test, const baker *baker,
                        const group *group)
{
    const cluster *cluster = source->cluster;
    const speck *any = &baker->scratch->specks[baker->scratch->sorted[group->first]];
    const vertex *vertices = source->geometry->vertices + cluster->first_vertex;
    source->is_turned_once = !group->is_turned && group->count > cluster->element_count;
    // The last three may reach into the padding.
    for (uint32_t i = 0; source->is_turned_once && i < cluster->vertex_count; i += 3)
        turn_vertices(source->turned + i, any,
                      (const vertex *[]){vertices + i, vertices + i + 1, vertices + i + 2});
    const uint32_t *elements = geometry_elements(source->geometry, cluster);
    test->cluster = (uint32_t)(cluster - source->geometry->clusters);
    test->element_count = 0;
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        source->numbers[test->element_count] = (uint8_t)i;
        test->elements[test->element_count] = elements[i];
        test->element_count +=
            !source->is_turned_once || test->keeps_backs ||
            !always_faces_away(baker, source->turned, elements[i], any->columns[2][3]);
    }
}

static void bake_group(baker *baker, const group *group, speck_test *test, speck_kernel *find_hits)
{
    speck_scratch *scratch = baker->scratch;
    source_cluster source;
    source.geometry = test->geometry = group->drawn;
    const cluster_range range = geometry_clusters(group->drawn);
    for (source.cluster = range.begin; source.cluster < range.end; source.cluster++) {
        open_source(&source, test, baker, group);
        for (uint32_t first = 0; first < group->count; first += SPECKS_PER_TEST) {
            test->numbers = scratch->sorted + group->first + first;
            test->count = MIN(group->count - first, SPECKS_PER_TEST);
            const uint32_t count = find_hits(test, scratch->hits);
            if (!reserve_triangles(baker->baked, (size_t)baker->triangle_count + count))
                return;
            for (const int32_t *hit = scratch->hits; hit < scratch->hits + count; hit++)
                bake_triangle(baker, &scratch->specks[*hit >> CLUSTER_BITS], &source,
                              source.numbers[(uint32_t)*hit % CLUSTER_MAX_ELEMENTS]);
        }
    }
}

static void finish_geometry(baker *baker)
{
    baked_specks *baked = baker->baked;
    const size_t count = baker->triangle_count;
    close_cluster(baker);
    memset(baked->vertices + 3 * count, 0, GEOMETRY_PADDING * sizeof *baked->vertices);
    memset(baked->elements + count, 0, GEOMETRY_PADDING * sizeof *baked->elements);
    baked->root = (bvh_node){.cluster_count = (uint32_t)baked->clusters.count};
    geometry *geometry = &baked->geometry;
    geometry->origin = baker->origin;
    geometry->bounds = baker->box;
    geometry->clusters = baked->clusters.items;
    geometry->cluster_bounds = baked->cluster_bounds.items;
    geometry->bvh = geometry->whole_bvh = &baked->root;
    geometry->vertices = baked->vertices;
    geometry->elements = baked->elements;
    geometry->surfaces = baked->surfaces.items;
    geometry->element_surfaces = baked->element_surfaces;
    geometry->mesh.attributes = baker->has_attributes ? baked->attributes : NULL;
    geometry->mesh.second_texcoords =
        baker->has_second_texcoords ? (const float(*)[2])baked->second_texcoords : NULL;
    geometry->cluster_count = baked->root.cluster_count;
    geometry->file.triangle_numbers = baked->triangle_numbers;
    baked->placement =
        (placement){geometry, affine_identity(), baker->box, .materials = baked->materials.items};
}

void specks_bake(baked_specks *baked, speck_scratch *scratch, const frame *frame, tumble_bounds box,
                 speck_kernel *find_hits, bool *is_whole)
{
    // The floats are finest at the origin, and the pixels are finest near the eye.
    const vector origin = bounds_clamp(box, frame->view.reference);
    group groups[MOST_GROUPS];
    baker baker = {baked, scratch, frame, origin, box, .groups = groups};
    baked->clusters.count = baked->cluster_bounds.count = 0;
    baked->surfaces.count = baked->materials.count = 0;
    baked->memory.has_failed = false;
    baked->geometry = (geometry){.kind = GEOMETRY_MESH};
    list_specks(&baker, is_whole);
    sort_specks(&baker, is_whole);
    const group *end = baker.groups + baker.group_count;
    for (const group *group = baker.groups; group < end; group++) {
        if (group->count == 0)
            continue;
        baker.has_attributes |= group->drawn->mesh.attributes != NULL;
        baker.has_second_texcoords |= group->drawn->mesh.second_texcoords != NULL;
        baked->geometry.has_colors |= group->drawn->has_colors;
        baked->geometry.has_tangents |= group->drawn->has_tangents;
        baked->geometry.is_patch |= group->drawn->is_patch;
    }
    const material_table *materials = &frame->materials;
    speck_test test = {.specks = scratch->specks,
                       .keeps_backs =
                           materials->has_mixed_culling || !materials->items->culls_back_faces};
    const view *view = &frame->view;
    view_row_at(test.rows[0], view, &view->x, baker.origin);
    view_row_at(test.rows[1], view, &view->y, baker.origin);
    view_row_at(test.rows[2], view, &view->w, baker.origin);
    for (const group *group = baker.groups; group < end; group++)
        if (group->count > 0)
            bake_group(&baker, group, &test, find_hits);
    if (baker.triangle_count > 0 && !baked->memory.has_failed)
        finish_geometry(&baker);
}
