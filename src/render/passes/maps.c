// A second way to resolve the visibility buffer: not to colours, but to *maps* of the normal, the
// part and the triangle at each pixel. It finds what is visible just as the colour pass does.
#include "render/cap.h"
#include "render/shading/stamp.h"

// Two normals whose cosine, squared, is above this differ only by the rounding of a vertex's ten
// bits.
#define SAME_DIRECTION (1 - 2e-5f)

// The fields of an element's VARYING_IDS.
typedef struct element_ids {
    int32_t part, face;
} element_ids;

PREFETCHER void prefetch_sources(const draw *draw)
{
    const uint32_t *sources = draw->instance->geometry->file.element_sources;
    if (sources)
        prefetch_bytes(sources + draw->cluster->first_element,
                       draw->cluster->element_count * sizeof *sources);
}

static void set_up_ids(planes *to, const draw *draw, const int32_t *numbers, uint32_t count)
{
    // Copies, which the compiler knows that no store can change.
    const cluster cluster = *draw->cluster;
    const geometry geometry = *draw->instance->geometry;
    placement placement = *draw->instance->placement;
    placement.geometry = &geometry;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t number = (uint32_t)numbers[i];
        const element_ids ids = {(int32_t)placement_part(&placement, &cluster, number),
                                 cluster_element_kind(&cluster) == TRIANGLES
                                     ? (int32_t)placement_triangle(&placement, &cluster, number)
                                     : -1};
        memcpy(to[i].at_origin, &ids, sizeof ids);
    }
}

// Where the corners' packed normal is only a rounding of the face's, they get the face's own.
INLINE void sharpen(vec3 normals[3], const triangles *at)
{
    const mask is_flat = equal(at->packed_normals[0], at->packed_normals[1]) &
                         equal(at->packed_normals[0], at->packed_normals[2]);
    if (!any(is_flat))
        return;
    const vec3 face =
        exact_cross(normalize_exactly(at->to_second), normalize_exactly(at->to_third));
    const floats along = exact_dot(face, normals[0]), squared = exact_dot(face, face);
    const mask is_rounded =
        is_flat & less(squared * exact_dot(normals[0], normals[0]) * SAME_DIRECTION, along * along);
    for (int32_t i = 0; i < 3; i++)
        normals[i] = choose_vec3(is_rounded, scale(face, along / squared), normals[i]);
}

static void set_up_scene_normals(planes *to, const frame *frame, const tile *tile, const draw *draw,
                                 int32_t *numbers, uint32_t count)
{
    const affine for_normals = affine_for_normals(&draw->instance->placement->transform);
    const vector axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    float rows[3][3];
    for (int32_t i = 0; i < 3; i++)
        vector_store_floats(rows[i], affine_transposed(&for_normals, axes[i]));

    triangles all[MAX_VECTORS];
    const triangles *end = prepare_triangles(all, frame, tile, draw, numbers, count);
    for (const triangles *at = all; at < end; at++, to += LANES) {
        vec3 normals[3] = {unpack_normal(at->packed_normals[0]),
                           unpack_normal(at->packed_normals[1]),
                           unpack_normal(at->packed_normals[2])};
        sharpen(normals, at);
#pragma GCC unroll 3
        for (int32_t i = 0; i < 3; i++) {
            normals[i] = rotate((const float(*)[3])rows, normals[i]);
            if (draw->instance->is_stretched)
                normals[i] = normalize(normals[i]);
        }
        store_vector_planes(to, &at->barycentrics, normals, level_plane(splat(0)));
    }
}

static bool needs_ids(const frame *frame, const target *target)
{
    return target->parts || target->faces || has_lifted_distances(frame, target);
}

// A visible_cluster whose context is the target.
static void set_up_maps(const frame *frame, tile *tile, const draw *draw, int32_t *numbers,
                        uint32_t count, const void *context)
{
    const target *target = context;
    shading_scratch *out = &tile->shading;
    if (needs_ids(frame, target))
        prefetch_sources(draw);
    if (target->normals)
        set_up_scene_normals(&out->planes[VARYING_NORMAL][out->plane_count], frame, tile, draw,
                             numbers, count);
    if (needs_ids(frame, target))
        set_up_ids(&out->planes[VARYING_IDS][out->plane_count], draw, numbers, count);
    out->plane_count += count;
}

// A row of four normals is twelve floats, which go in the same row of three blocks.
INLINE void store_normals(maps *maps, size_t index, vec3 normal)
{
    const floats x0_x2_y0_y2 = even_lanes(normal.x, normal.y);
    const floats y1_y3_z1_z3 = odd_lanes(normal.y, normal.z);
    const floats z0_z2_x1_x3 =
        low_pairs(even_lanes(normal.z, normal.z), odd_lanes(normal.x, normal.x));
    float *to = maps->normals + 3 * index - 2 * (index % BLOCK_PIXELS);
    store_floats(to, even_lanes(x0_x2_y0_y2, z0_z2_x1_x3));
    store_floats(to + BLOCK_PIXELS, low_pairs(even_lanes(y1_y3_z1_z3, y1_y3_z1_z3),
                                              odd_lanes(x0_x2_y0_y2, x0_x2_y0_y2)));
    store_floats(to + 2 * BLOCK_PIXELS, odd_lanes(z0_z2_x1_x3, y1_y3_z1_z3));
}

// A section's cap shows its plane's normal.
INLINE vec3 normals_without_element(const float cap_normal[3], const tile *tile, size_t index)
{
    return choose_vec3(is_drawn(load_floats(tile->depths + index)), splat_vec3(cap_normal),
                       gray(splat(0)));
}

INLINE void resolve_stamps(const frame *frame, const target *target, tile *tile, stamp_kind kind)
{
    const bool has_ids = needs_ids(frame, target), has_normals = target->normals;
    const stamp_list *list = &tile->shading.lists[kind];
    float back[3], cap_normal[3];
    vector_store_floats(cap_normal, frame->section.normal);
    vector_store_floats(back, frame->view.back);
    for (uint32_t i = 0, count = list->count; i < count; i++) {
        const size_t index = list->indices[i];
        stamp stamp;
        find_planes(&stamp, tile, list->ids + i * ids_in_stamp(kind), index, kind);
        const mask covered = is_covered(tile, index);
        if (has_ids) {
            const plane_set ids = planes_of(tile->shading.planes[VARYING_IDS], &stamp, kind);
            store_ints(tile->maps.parts + index,
                       choose(covered, (ints)ids.x.at_origin, splat_int(-1)));
            store_ints(tile->maps.faces + index,
                       choose(covered, (ints)ids.y.at_origin, splat_int(-1)));
        }
        if (!has_normals)
            continue;
        fill_blanks(tile, 1);
        const columns value = evaluate(tile, VARYING_NORMAL, &stamp, index, kind);
        const vec3 normal = {value.x, value.y, value.z};
        // A line or a point that has no normal faces the camera.
        const mask has_length = less(splat(LEAST_SQUARED_LENGTH), dot(normal, normal));
        store_normals(
            &tile->maps, index,
            choose_vec3(covered,
                        choose_vec3(has_length, normalize_exactly(normal), splat_vec3(back)),
                        normals_without_element(cap_normal, tile, index)));
    }
}

static void resolve_the_rest(const frame *frame, const target *target, tile *tile)
{
    maps *maps = &tile->maps;
    const bool has_ids = needs_ids(frame, target), has_normals = target->normals;
    const bool has_cap = cap_touches(frame->cap, tile);
    float cap_normal[3];
    vector_store_floats(cap_normal, frame->section.normal);
    for (size_t i = slice_begin(tile), end = slice_end(tile); i < end; i += LANES) {
        const mask covered = is_covered(tile, i);
        if (!any(covered) && has_ids) {
            store_ints(maps->parts + i, splat_int(-1));
            store_ints(maps->faces + i, splat_int(-1));
        }
        if (!any(covered) && has_normals && has_cap)
            store_normals(maps, i, normals_without_element(cap_normal, tile, i));
        else if (!any(covered) && has_normals)
            store_normals(maps, i, gray(splat(0)));
        uint32_t capped =
            has_cap ? mask_bits(is_drawn(load_floats(tile->depths + i)) & negate(covered)) : 0;
        while (capped) {
            const int32_t pixel = (int32_t)(i + next_lane(&capped));
            maps->parts[pixel] = (int32_t)cap_part_at(frame->cap, tile->x + PIXEL_X(pixel),
                                                      tile->y + PIXEL_Y(pixel));
        }
    }
}

void resolve_maps(const frame *frame, const target *target, tile *tile)
{
    find_visible(frame, tile, TO_MAPS, set_up_maps, target);
    resolve_stamps(frame, target, tile, STAMP_UNIFORM);
    resolve_stamps(frame, target, tile, STAMP_FEW);
    resolve_stamps(frame, target, tile, STAMP_MIXED);
    resolve_the_rest(frame, target, tile);
    if (has_lifted_distances(frame, target))
        find_distances(frame, tile, true);
}
