#include "render/shading/plane_setup.h"

#include "render/shading/barycentrics.h"
#include "render/shading/color.h"

#include <float.h>

typedef struct triangles {
    ints numbers, elements;
    lanes vertex_offsets[3];
    vec3 first; // The first corner: in the geometry's axes, and then as its x, y and w.
    vec3 to_second, to_third; // The edges from it, in the geometry's axes.
    vec3 projected[2];        // The same edges, as x, y and w.
    ints packed_normals[3];
    barycentrics barycentrics;
} triangles;

// The instance's rows for x, y and w, with x and y measured from the tile's first pixel.
typedef struct projection {
    float pivot[3], rows[3][4];
    float reach; // How far a pixel can lie outside the element that it shows.
} projection;

static projection project_into_tile(const frame *frame, const tile *tile, const draw *draw)
{
    const draw_instance *instance = draw->instance;
    const float left = (float)tile->x - (float)frame->view.axis_x / SUBPIXELS;
    const float top = (float)tile->y - (float)frame->view.axis_y / SUBPIXELS;
    projection projection;
    memcpy(projection.pivot, instance->pivot, sizeof projection.pivot);
    for (int i = 0; i < 4; i++) {
        projection.rows[0][i] = instance->x[i] - left * instance->w[i];
        projection.rows[1][i] = instance->y[i] - top * instance->w[i];
        projection.rows[2][i] = instance->w[i];
    }
    if (is_style_filled(frame) && cluster_element_kind(draw->cluster) == TRIANGLES)
        projection.reach = 1.0f / SUBPIXELS;
    else
        projection.reach =
            frame->look.style == TUMBLE_POINTS ? frame->point_size : frame->line_width;
    return projection;
}

INLINE floats dot_row(const float row[3], vec3 v)
{
    return v.x * row[0] + v.y * row[1] + v.z * row[2];
}

INLINE vec3 project_direction(const projection *projection, vec3 v)
{
    return (vec3){dot_row(projection->rows[0], v), dot_row(projection->rows[1], v),
                  dot_row(projection->rows[2], v)};
}

INLINE ints corner_of(ints elements, int32_t corner)
{
    return elements >> corner * CORNER_BITS & CORNER_MASK;
}

// Moves the second corner to the front, with the flags of the edges.
INLINE ints rotate_corners(ints elements)
{
    enum { LATER_CORNERS = (1 << 2 * CORNER_BITS) - 1, FIRST_EDGE = 1 << ELEMENT_DIAGONAL_SHIFT };
    return (elements >> CORNER_BITS & LATER_CORNERS) | corner_of(elements, 0) << 2 * CORNER_BITS |
           (elements >> 1 & 3 * FIRST_EDGE) | (elements & FIRST_EDGE) << 2 |
           (elements & -8 * FIRST_EDGE);
}

// A clipped triangle can reach from beside the eye to very far away. Edges from its far corner
// would lose the near part's precision, so the corner that is nearest to the pivot is made the
// first.
static ints start_near_pivot(const draw *draw, ints elements)
{
    const float *pivot = draw->instance->pivot;
    ints best = elements;
    floats least = splat(FLT_MAX);
    for (int32_t i = 0; i < 3; i++, elements = rotate_corners(elements)) {
        const columns at = load_rows(draw->vertices, corner_of(elements, 0));
        const floats gap =
            absolute(at.x - pivot[0]) + absolute(at.y - pivot[1]) + absolute(at.z - pivot[2]);
        best = choose(less(gap, least), elements, best);
        least = minimum(gap, least);
    }
    return best;
}

INLINE void find_vertices(triangles *out, const draw *draw, const int32_t *numbers)
{
    out->numbers = load_ints(numbers);
    out->elements = gather_at(draw->elements, (const uint32_t *)numbers);
    if (draw->needs_clipping)
        out->elements = start_near_pivot(draw, out->elements);
    store_corners(out->vertex_offsets, out->elements, ROW_OFFSET);
}

OUTLINE void fetch_vertices(triangles *at, const triangles *end, const vertex *vertices)
{
    for (; at < end; at++) {
        vec3 corners[3];
#pragma GCC unroll 3
        for (int32_t i = 0; i < 3; i++) {
            const columns vertex = load_rows_at(vertices, &at->vertex_offsets[i]);
            corners[i] = (vec3){vertex.x, vertex.y, vertex.z};
            at->packed_normals[i] = (ints)vertex.w;
        }
        at->first = corners[0];
        at->to_second = subtract(corners[1], corners[0]);
        at->to_third = subtract(corners[2], corners[0]);
    }
}

OUTLINE void project_triangles(triangles *at, const triangles *end, const projection *projection)
{
    for (; at < end; at++) {
        const vec3 first =
            project_direction(projection, subtract(at->first, splat_vec3(projection->pivot)));
        at->first = (vec3){first.x + projection->rows[0][3], first.y + projection->rows[1][3],
                           first.z + projection->rows[2][3]};
        at->projected[0] = project_direction(projection, at->to_second);
        at->projected[1] = project_direction(projection, at->to_third);
    }
}

OUTLINE void weigh_corners(triangles *at, const triangles *end, float reach)
{
    for (; at < end; at++)
        at->barycentrics = find_barycentrics(at->first, at->projected[0], at->projected[1], reach);
}

// From the vertices' numbers to the barycentric coordinates, in short loops as the other stages
// are.
static void prepare_triangles(triangles *first, const triangles *end, const frame *frame,
                              const tile *tile, const draw *draw)
{
    const projection projection = project_into_tile(frame, tile, draw);
    fetch_vertices(first, end, draw->vertices);
    project_triangles(first, end, &projection);
    weigh_corners(first, end, projection.reach);
}

INLINE void store_planes(planes *to, plane x, plane y, plane z, plane w)
{
    store_rows(to->at_origin, sizeof *to,
               (columns){x.at_origin, y.at_origin, z.at_origin, w.at_origin});
    store_rows(to->per_x, sizeof *to, (columns){x.per_x, y.per_x, z.per_x, w.per_x});
    store_rows(to->per_y, sizeof *to, (columns){x.per_y, y.per_y, z.per_y, w.per_y});
}

INLINE plane level_plane(floats value)
{
    return (plane){value, splat(0), splat(0)};
}

INLINE vec3 rotate(const float rows[3][3], vec3 v)
{
    return (vec3){dot(splat_vec3(rows[0]), v), dot(splat_vec3(rows[1]), v),
                  dot(splat_vec3(rows[2]), v)};
}

INLINE vec3 unpack_normal(ints packed)
{
    const uints bits = (uints)packed;
    return (vec3){to_floats((ints)(bits << 22) >> 22), to_floats((ints)(bits << 12) >> 22),
                  to_floats((ints)(bits << 2) >> 22)};
}

INLINE ints material_keys(const draw *draw, const triangles *triangles)
{
    ints materials = splat_int((int32_t)draw_material_number(draw, 0));
    if (draw->cluster->surface == MIXED_SURFACES) {
        const geometry *geometry = draw->instance->geometry;
        const ints surfaces =
            gather(geometry->element_surfaces + draw->cluster->first_element, triangles->numbers);
        const ints slots = gather(&geometry->surfaces->slot,
                                  surfaces * (int32_t)(sizeof(surface) / sizeof(uint32_t)));
        materials = gather(draw->instance->materials, slots);
    }
    const ints is_textured = choose(has_bits(triangles->elements, ELEMENT_HAS_TEXCOORDS),
                                    splat_int(KEY_IS_TEXTURED), splat_int(0));
    return materials << 1 | is_textured | KEY_AS_FLOAT;
}

// The lanes whose first corner's normal points away from the eye, in their sign bits.
static ints normals_facing_away(const draw *draw, const triangles *triangles)
{
    const draw_instance *instance = draw->instance;
    const columns at = load_rows_at(draw->vertices, &triangles->vertex_offsets[0]);
    const vec3 from_pivot = subtract((vec3){at.x, at.y, at.z}, splat_vec3(instance->pivot));
    return (ints)dot(unpack_normal((ints)at.w),
                     scale_add(from_pivot, splat(-instance->eye[3]), splat_vec3(instance->eye)));
}

// In the studio, whichever side is seen is the side that is lit. Gives the lanes whose normals were
// turned round for that, in their sign bits.
INLINE ints set_up_normals(planes *to, const frame *frame, const draw *draw,
                           const triangles *triangles, ints keys)
{
    const draw_instance *instance = draw->instance;
    vec3 normals[3];
#pragma GCC unroll 3
    for (int32_t i = 0; i < 3; i++) {
        normals[i] = rotate(instance->normal_rows, unpack_normal(triangles->packed_normals[i]));
        if (instance->is_stretched)
            normals[i] = normalize(normals[i]);
    }
    const barycentrics *at = &triangles->barycentrics;
    ints flips = splat_int(0);
    if (frame->look.shading == TUMBLE_STUDIO) {
        const ints is_back = (ints)-at->determinant ^ -instance->is_mirrored;
        flips = choose(at->is_thin, (ints)normals[0].z, is_back ^ triangles->elements);
        // Merging vertices leaves some slivers standing on edge, whose backs would be dark specks.
        if (instance->geometry->whole)
            flips &= normals_facing_away(draw, triangles);
#pragma GCC unroll 3
        for (int32_t i = 0; i < 3; i++)
            normals[i] = scale(normals[i], flip_sign(splat(1), flips));
    }
    store_planes(to, plane_through(at, normals[0].x, normals[1].x, normals[2].x),
                 plane_through(at, normals[0].y, normals[1].y, normals[2].y),
                 plane_through(at, normals[0].z, normals[1].z, normals[2].z),
                 level_plane((floats)keys));
    return flips;
}

static columns fetch_point_attributes(const draw *draw, const triangles *triangles)
{
    const geometry *cloud = draw->instance->geometry;
    const uint32_t first = draw->cluster->first_vertex;
    columns point = {0};
    if (cloud->point_scalars) {
        point.x = (floats)gather(cloud->point_scalars + first, 2 * triangles->numbers);
        point.y = (floats)gather(cloud->point_scalars + first, 2 * triangles->numbers + 1);
    }
    if (cloud->point_colors)
        point.z = (floats)gather(cloud->point_colors + first, triangles->numbers);
    return point;
}

INLINE void fetch_attributes(columns corners[3], const draw *draw, const triangles *triangles)
{
    if (draw->instance->geometry->is_cloud) {
        corners[0] = corners[1] = corners[2] = fetch_point_attributes(draw, triangles);
        return;
    }
    const vertex_attributes *attributes = draw_attributes(draw);
#pragma GCC unroll 3
    for (int32_t i = 0; i < 3; i++)
        corners[i] =
            attributes ? load_rows_at(attributes, &triangles->vertex_offsets[i]) : (columns){0};
}

// They are measured from the first corner's, so that a texture repeated many times stays precise.
INLINE void set_up_uvs(planes *to, const barycentrics *at, const columns corners[3])
{
    const columns first = corners[0];
    store_planes(to, plane_from_first(at, corners[1].x - first.x, corners[2].x - first.x),
                 plane_from_first(at, corners[1].y - first.y, corners[2].y - first.y), at->one,
                 (plane){splat(0), first.x, first.y});
}

static void set_up_second_uvs(planes *to, const draw *draw, const triangles *triangles)
{
    float(*all)[2] = draw->instance->geometry->second_texcoords;
    columns corners[3] = {0};
    for (int32_t i = 0; all && i < 3; i++) {
        const ints at = 2 * corner_of(triangles->elements, i);
        corners[i].x = (floats)gather(all + draw->cluster->first_vertex, at);
        corners[i].y = (floats)gather(all + draw->cluster->first_vertex, at + 1);
    }
    set_up_uvs(to, &triangles->barycentrics, corners);
}

// It is the root mean square of the scales along the three axes.
static void set_up_scale(planes *to, const draw_instance *instance)
{
    floats sum = splat(0);
    for (int32_t i = 0; i < 3; i++)
        sum += dot(splat_vec3(instance->tangent_rows[i]), splat_vec3(instance->tangent_rows[i]));
    const plane scale = level_plane(square_root(sum / 3));
    store_planes(to, scale, scale, scale, scale);
}

// Where the file gives no tangents, this solves edge = du x tangent + dv x bitangent for the
// triangle's two edges.
INLINE void set_up_tangents(planes *to, const draw_instance *instance, const triangles *triangles,
                            const columns corners[3], ints flips)
{
    const floats u[2] = {corners[1].x - corners[0].x, corners[2].x - corners[0].x};
    const floats v[2] = {corners[1].y - corners[0].y, corners[2].y - corners[0].y};
    const floats sign =
        flip_sign(choose(less(u[0] * v[1], u[1] * v[0]), splat(-1), splat(1)), flips);
    const vec3 tangent =
        rotate(instance->tangent_rows, subtract(scale(triangles->to_second, v[1] * sign),
                                                scale(triangles->to_third, v[0] * sign)));
    floats handedness = flip_sign(sign, triangles->elements ^ -instance->is_mirrored);
    if (!instance->geometry->has_tangents) {
        store_planes(to, level_plane(tangent.x), level_plane(tangent.y), level_plane(tangent.z),
                     level_plane(handedness));
        return;
    }
    const mask is_given = has_bits((ints)corners[0].w, INT32_MAX);
    vec3 own[3];
    for (int32_t i = 0; i < 3; i++)
        own[i] = choose_vec3(is_given,
                             rotate(instance->tangent_rows, scale(unpack_normal((ints)corners[i].w),
                                                                  flip_sign(splat(1), flips))),
                             tangent);
    handedness =
        choose(is_given, flip_sign(splat(1), (ints)corners[0].w ^ flips ^ -instance->is_mirrored),
               handedness);
    const barycentrics *at = &triangles->barycentrics;
    store_planes(to, plane_through(at, own[0].x, own[1].x, own[2].x),
                 plane_through(at, own[0].y, own[1].y, own[2].y),
                 plane_through(at, own[0].z, own[1].z, own[2].z), level_plane(handedness));
}

// A corner without a colour of its own has its material's.
static void set_up_colors(shading_scratch *out, const frame *frame, const barycentrics *at,
                          const columns corners[3], ints keys)
{
    const ints base = base_colors(frame, keys), tint = vertex_tints(frame, keys),
               white = splat_int(-1);
    const bool is_tinted = !all(equal(tint, white)), is_linear = look_is_physical(&frame->look);
    ints packed[3];
    vec3 colors[3];
    for (int32_t i = 0; i < 3; i++) {
        const mask is_bare = equal((ints)corners[i].z, splat_int(0));
        packed[i] = choose(is_bare, base, (ints)corners[i].z);
        colors[i] = unpack_color(packed[i]);
        if (is_tinted) {
            const ints factor = choose(is_bare, white, tint);
            const vec3 product =
                multiply(decode_srgb(colors[i]), decode_srgb(unpack_color(factor)));
            colors[i] =
                choose_vec3(equal(factor, white), is_linear ? decode_srgb(colors[i]) : colors[i],
                            is_linear ? product : encode_srgb(product));
        } else if (is_linear) {
            colors[i] = decode_srgb(colors[i]);
        }
    }
    store_planes(&out->planes[VARYING_COLOR][out->plane_count],
                 plane_through(at, colors[0].x, colors[1].x, colors[2].x),
                 plane_through(at, colors[0].y, colors[1].y, colors[2].y),
                 plane_through(at, colors[0].z, colors[1].z, colors[2].z), at->one);
    if (!is_varying_used(frame, VARYING_ALPHA))
        return;
    const plane alpha = plane_through(at, unpack_channel(packed[0], 24),
                                      unpack_channel(packed[1], 24), unpack_channel(packed[2], 24));
    store_planes(&out->planes[VARYING_ALPHA][out->plane_count], alpha, alpha, alpha, at->one);
}

// A corner's coordinate falls to 0 at the opposite edge. Where that edge is not to be drawn, it is
// lifted out of reach.
static void set_up_edges(planes *to, const draw *draw, const triangles *triangles)
{
    const barycentrics *at = &triangles->barycentrics;
    plane corners[3] = {plane_through(at, splat(1), splat(0), splat(0)), at->second, at->third};
    const bool is_face = cluster_element_kind(draw->cluster) == TRIANGLES;
    const ints diagonals = is_face ? triangles->elements >> ELEMENT_DIAGONAL_SHIFT : splat_int(7);
    for (int32_t i = 0; i < 3; i++)
        corners[i].at_origin =
            choose(has_bits(diagonals, 1 << (i + 1) % 3), splat(FLT_MAX), corners[i].at_origin);
    store_planes(to, corners[0], corners[1], corners[2], at->one);
}

// The height is measured from the pivot, so that survey coordinates keep their precision.
static void find_heights(floats values[3], const frame *frame, const draw *draw,
                         const placement *placement, const triangles *triangles)
{
    const affine map = placement_from_floats(placement);
    const float *pivot = draw->instance->pivot;
    float slope[3];
    vector_store_floats(slope, affine_transposed(&map, frame->channel.up));
    const double at_pivot =
        frame->channel.offset +
        vector_dot(frame->channel.up, affine_point(&map, vector_from_floats(pivot)));
    for (int32_t i = 0; i < 3; i++) {
        const columns at = load_rows_at(draw->vertices, &triangles->vertex_offsets[i]);
        values[i] =
            dot_row(slope, subtract((vec3){at.x, at.y, at.z}, splat_vec3(pivot))) + (float)at_pivot;
    }
}

// For the channels that have one value all over an element.
static floats find_element_value(const frame *frame, const draw *draw, const placement *placement,
                                 const triangles *triangles)
{
    const float per_shade = 1.0f / (CHANNEL_SHADES - 1);
    const tumble_channel channel = frame->look.channel;
    if (channel == TUMBLE_CHANNEL_PARTS) {
        ints parts;
        for (int32_t lane = 0; lane < LANES; lane++)
            parts[lane] = (int32_t)(placement_part(placement, draw->cluster,
                                                   (uint32_t)triangles->numbers[lane]) %
                                    CHANNEL_SHADES);
        return to_floats(parts) * per_shade;
    }
    if (channel == TUMBLE_CHANNEL_FACING && cluster_element_kind(draw->cluster) == TRIANGLES) {
        const ints is_back =
            (ints)-triangles->barycentrics.determinant ^ -draw->instance->is_mirrored;
        return choose(less(is_back, splat_int(0)), splat(per_shade), splat(0));
    }
    if (channel == TUMBLE_CHANNEL_FACING || !placement->geometry->has_scalars)
        return splat(CHANNEL_ABSENT);
    columns scalars[3];
    fetch_attributes(scalars, draw, triangles);
    const floats value = channel == TUMBLE_CHANNEL_INTENSITY ? scalars->x : scalars->y * per_shade;
    return choose(less(value, splat(0)), splat(CHANNEL_ABSENT), value);
}

static void set_up_channel(planes *to, const frame *frame, const draw *draw,
                           const triangles *triangles)
{
    const placement *placement = &frame->placements[draw->instance - frame->list.instances];
    floats values[3];
    if (frame->look.channel == TUMBLE_CHANNEL_HEIGHT)
        find_heights(values, frame, draw, placement, triangles);
    else
        values[0] = values[1] = values[2] = find_element_value(frame, draw, placement, triangles);
    const barycentrics *at = &triangles->barycentrics;
    store_planes(to, plane_from_first(at, values[1] - values[0], values[2] - values[0]),
                 level_plane(values[0]), at->one, at->one);
}

static void set_up_attributes(shading_scratch *out, const frame *frame, const draw *draw,
                              const triangles *triangles, ints keys, ints flips)
{
    columns corners[3];
    fetch_attributes(corners, draw, triangles);
    if (is_varying_used(frame, VARYING_UV))
        set_up_uvs(&out->planes[VARYING_UV][out->plane_count], &triangles->barycentrics, corners);
    if (is_varying_used(frame, VARYING_TANGENT))
        set_up_tangents(&out->planes[VARYING_TANGENT][out->plane_count], draw->instance, triangles,
                        corners, flips);
    if (is_varying_used(frame, VARYING_COLOR))
        set_up_colors(out, frame, &triangles->barycentrics, corners, keys);
}

void set_up_planes(const frame *frame, tile *tile, const draw *draw, int32_t *numbers,
                   uint32_t count)
{
    shading_scratch *out = &tile->shading;
    const uint32_t total = out->plane_count + count;
    assert(count > 0 && total <= MAX_VISIBLE);
    triangles all[MAX_VECTORS], *end = all;
    store_ints(numbers + count, splat_int(numbers[0])); // Spare lanes repeat a triangle.
    for (uint32_t first = 0; first < count; first += LANES)
        find_vertices(end++, draw, numbers + first);
    prepare_triangles(all, end, frame, tile, draw);

    const bool has_attributes =
        is_varying_used(frame, VARYING_UV) || is_varying_used(frame, VARYING_COLOR);
    for (const triangles *at = all; at < end; at++, out->plane_count += LANES) {
        const ints keys = material_keys(draw, at);
        const ints flips =
            set_up_normals(&out->planes[VARYING_NORMAL][out->plane_count], frame, draw, at, keys);
        if (has_attributes)
            set_up_attributes(out, frame, draw, at, keys, flips);
        if (is_varying_used(frame, VARYING_SECOND_UV))
            set_up_second_uvs(&out->planes[VARYING_SECOND_UV][out->plane_count], draw, at);
        if (is_varying_used(frame, VARYING_SCALE) && tile->is_peeling)
            set_up_scale(&out->planes[VARYING_SCALE][out->plane_count], draw->instance);
        if (is_varying_used(frame, VARYING_CHANNEL))
            set_up_channel(&out->planes[VARYING_CHANNEL][out->plane_count], frame, draw, at);
        if (is_varying_used(frame, VARYING_EDGES))
            set_up_edges(&out->planes[VARYING_EDGES][out->plane_count], draw, at);
    }
    out->plane_count = total;
}

void set_up_cutout_planes(const raster *raster, uint32_t first)
{
    const draw *draw = &raster->draw;
    triangles triangles;
    int32_t numbers[LANES];
    store_ints(numbers, minimum(lane_numbers() + (int32_t)first,
                                splat_int(draw->cluster->element_count - 1)));
    find_vertices(&triangles, draw, numbers);
    prepare_triangles(&triangles, &triangles + 1, raster->frame, raster->tile, draw);
    columns corners[3];
    fetch_attributes(corners, draw, &triangles);
    raster_scratch *scratch = &raster->tile->scratch;
    set_up_uvs(scratch->cutout_planes + first, &triangles.barycentrics, corners);
    if (!draw->instance->geometry->has_alphas)
        return;
    for (int32_t i = 0; i < 3; i++) {
        const ints color = (ints)corners[i].z;
        corners[i].x = choose(equal(color, splat_int(0)), splat(1), unpack_channel(color, 24));
    }
    set_up_uvs(scratch->cutout_alphas + first, &triangles.barycentrics, corners);
}
