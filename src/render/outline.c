// Each line is walked along its longer axis, and leaves its cover in the pixels where nothing hides
// it. A pixel keeps the most that any line leaves, so the order of the lines does not matter.
#include "render/outline.h"

#include "base/search.h"
#include "math/blend.h"
#include "model/edges.h"
#include "render/image.h"

enum { CLUSTERS_PER_JOB = 64, ROWS_PER_JOB = 32 };

// An ink is twice its cover, which is up to FULL_COVER, plus 1 if it is the light ink of a dark
// material.
enum { FULL_COVER = 127, DARK_INK = 0x141414, LIGHT_INK = 0xb8b8b8 };

#define DARKEST_UNDER_DARK_INK 0.22f // A base colour's brightest channel, in sRGB.

// In pixels' widths. A line this far behind a surface still shows, and a surface is followed up to
// a line only if it is less steep than the second.
#define DEPTH_SLACK 0.75
#define STEEPEST 12.0

// The sine of the angle by which a smooth edge's other face may lean out of its cluster's cone.
#define CONE_SLACK 0.35

typedef struct inking {
    const frame *frame;
    uint32_t *pixels;
    const float *distances;
    _Atomic uint8_t *inks;
    size_t stride; // Of all three.
} inking;

// A point's x, y, z and w, as the view's rows give them, and its height over the section.
typedef struct clip_point {
    double x, y, z, w, section;
} clip_point;

// One instance, with the view in the coordinates of its geometry's floats.
typedef struct subject {
    const inking *inking;
    const placement *placement;
    affine to_scene;
    vector eye; // A direction when the view is orthographic.
} subject;

static clip_point clip_point_of(const subject *subject, vector position)
{
    const frame *frame = subject->inking->frame;
    const view *view = &frame->view;
    const vector point = affine_point(&subject->to_scene, position);
    return (clip_point){view_apply(view, &view->x, point), view_apply(view, &view->y, point),
                        view_apply(view, &view->z, point), view_apply(view, &view->w, point),
                        section_height(&frame->section, point)};
}

static clip_point point_between(clip_point a, clip_point b, double t)
{
    return (clip_point){a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, a.z + (b.z - a.z) * t,
                        a.w + (b.w - a.w) * t, a.section + (b.section - a.section) * t};
}

enum { PLANE_COUNT = 7 };

// Each is negative outside its plane.
static void find_margins(double margins[PLANE_COUNT], const frame *frame, clip_point at)
{
    const double across = (frame->width / 2.0 + frame->line_width + 1) * at.w,
                 down = (frame->height / 2.0 + frame->line_width + 1) * at.w;
    memcpy(margins,
           (double[]){at.w - NEAR_W, frame->view.near_z - at.z, -at.section, across - at.x,
                      across + at.x, down - at.y, down + at.y},
           sizeof(double[PLANE_COUNT]));
}

static bool clip_line(const frame *frame, clip_point ends[2])
{
    double margins[2][PLANE_COUNT], from = 0, to = 1;
    find_margins(margins[0], frame, ends[0]);
    find_margins(margins[1], frame, ends[1]);
    for (int i = 0; i < PLANE_COUNT; i++) {
        const double a = margins[0][i], b = margins[1][i];
        if (a >= 0 && b >= 0)
            continue;
        if (!(a >= 0 || b >= 0))
            return false;
        from = a < 0 ? MAX(from, a / (a - b)) : from;
        to = b < 0 ? MIN(to, a / (a - b)) : to;
    }
    const clip_point first = ends[0], second = ends[1];
    ends[0] = point_between(first, second, from);
    ends[1] = point_between(first, second, to);
    return from < to;
}

// One column of pixels across a line: a row of the picture, if the line is steep.
typedef struct column {
    size_t first, step; // The index of its first pixel, and from one to the next.
    int32_t length;
} column;

static inline double distance_in(const inking *inking, column column, int32_t place)
{
    const float distance =
        inking->distances[column.first + (size_t)CLAMP(place, 0, column.length - 1) * column.step];
    return distance > 0 ? distance : 1e30;
}

// A line lies on the surface, whose pixels beside it may well be nearer. So the surface on each
// side is followed up to the line, which is hidden only if both sides pass in front of it.
static bool is_hidden(const inking *inking, column column, double middle, double depth)
{
    const view *view = &inking->frame->view;
    const double distance = view->is_orthographic
                                ? view->distance_scale * depth + view->distance_offset
                                : view->distance_scale / depth;
    const double pixel = view->pixel_height * (view->is_orthographic ? 1 : distance);
    const int32_t before = (int32_t)floor(middle);
    for (int32_t side = 0; side < 2; side++) {
        const double near = distance_in(inking, column, before + side);
        const double slope = near - distance_in(inking, column, before + 3 * side - 1);
        const double rise =
            slope > 0 && slope < STEEPEST * pixel ? slope * fabs(middle - before - side) : 0;
        if (near + rise + DEPTH_SLACK * pixel >= distance)
            return false;
    }
    return true;
}

static inline void leave_ink(_Atomic uint8_t *ink, double cover, bool is_light)
{
    const uint8_t own = (uint8_t)(2 * (int)(FULL_COVER * CLAMP(cover, 0, 1)) + is_light);
    uint8_t held = atomic_load_explicit(ink, memory_order_relaxed);
    while (held < own && !atomic_compare_exchange_weak(ink, &held, own))
        continue;
}

static void ink_line(const inking *inking, clip_point ends[2], bool is_light)
{
    const frame *frame = inking->frame;
    if (!clip_line(frame, ends))
        return;
    double at[2][3]; // In pixels from the first pixel's centre, and the depth.
    for (int i = 0; i < 2; i++) {
        at[i][0] = ends[i].x / ends[i].w + (double)frame->view.axis_x / SUBPIXELS;
        at[i][1] = ends[i].y / ends[i].w + (double)frame->view.axis_y / SUBPIXELS;
        at[i][2] = ends[i].z / ends[i].w;
    }
    const int along = fabs(at[1][1] - at[0][1]) > fabs(at[1][0] - at[0][0]), across = !along;
    const double *from = at[at[1][along] < at[0][along]], *to = at[from == at[0]];
    const double run = to[along] - from[along];
    if (!(run > 0))
        return;
    const double slope = (to[across] - from[across]) / run, widening = sqrt(1 + slope * slope);
    // A little more than a pixel keeps a line's core at full strength wherever it falls.
    const double radius = 0.7 * frame->line_width + 0.5, reach = radius * widening;
    const int32_t sizes[2] = {frame->width, frame->height};
    const size_t steps[2] = {1, inking->stride};
    const int32_t last = MIN((int32_t)floor(to[along] + 0.5), sizes[along] - 1);
    for (int32_t x = MAX((int32_t)floor(from[along] + 0.5), 0); x <= last; x++) {
        const column column = {(size_t)x * steps[along], steps[across], sizes[across]};
        const double t = CLAMP((x - from[along]) / run, 0, 1);
        const double middle = from[across] + slope * run * t;
        if (is_hidden(inking, column, middle, from[2] + (to[2] - from[2]) * t))
            continue;
        const int32_t bottom = MIN((int32_t)floor(middle + reach), column.length - 1);
        for (int32_t y = MAX((int32_t)ceil(middle - reach), 0); y <= bottom; y++)
            leave_ink(&inking->inks[column.first + (size_t)y * column.step],
                      radius - fabs(y - middle) / widening, is_light);
    }
}

// A hidden part has no lines, and nor has a leaf, whose shape is in its texture's holes.
static void ink_element(const subject *subject, const cluster *cluster, uint32_t element,
                        clip_point ends[2])
{
    const frame *frame = subject->inking->frame;
    const placement *placement = subject->placement;
    const material *material =
        &frame->pose->materials[placement_material(placement, cluster, element)];
    const bool *hidden = frame->look.hidden_parts;
    if (hidden && hidden[placement_part(placement, cluster, element)])
        return;
    const float *color = material->base_color;
    const bool is_dark = !frame->look.channel && frame->look.shading != TUMBLE_NORMALS &&
                         fmaxf(color[0], fmaxf(color[1], color[2])) < DARKEST_UNDER_DARK_INK;
    if (frame->look.attribute || (material->opacity > 0 && !material_has_holes(material)))
        ink_line(subject->inking, ends, is_dark);
}

static inline vector corner_position(const geometry *geometry, const cluster *cluster,
                                     uint32_t element, uint32_t corner)
{
    const uint32_t own = element_corner(geometry_elements(geometry, cluster)[element], corner % 3);
    return vector_from_floats(geometry->vertices[cluster->first_vertex + own].position);
}

static inline vector direction_to_eye(const subject *subject, vector point)
{
    return subject->inking->frame->view.is_orthographic ? subject->eye
                                                        : vector_subtract(subject->eye, point);
}

// An edge is a silhouette when both its triangles are on one side of it in the picture.
static void ink_edge(const subject *subject, const cluster *cluster, outline_edge edge)
{
    const geometry *geometry = subject->placement->geometry;
    const vector a = corner_position(geometry, cluster, edge.element, edge.corner),
                 b = corner_position(geometry, cluster, edge.element, edge.corner + 1u);
    if (edge.far_apex != ALWAYS_DRAWN) {
        const vector side = vector_cross(vector_subtract(b, a), direction_to_eye(subject, a));
        const vector own = corner_position(geometry, cluster, edge.element, edge.corner + 2u),
                     other = vector_from_floats(geometry->vertices[edge.far_apex].position);
        if (vector_dot(side, vector_subtract(own, a)) *
                vector_dot(side, vector_subtract(other, a)) <
            0)
            return;
    }
    ink_element(subject, cluster, edge.element,
                (clip_point[]){clip_point_of(subject, a), clip_point_of(subject, b)});
}

static void ink_cut(const subject *subject, const cluster *cluster)
{
    for (uint32_t element = 0; element < cluster->element_count; element++) {
        clip_point corners[3], ends[2];
        for (uint32_t i = 0; i < 3; i++)
            corners[i] = clip_point_of(
                subject, corner_position(subject->placement->geometry, cluster, element, i));
        int count = 0;
        for (int i = 0; i < 3; i++) {
            const clip_point a = corners[i], b = corners[(i + 1) % 3];
            if ((a.section > 0) != (b.section > 0)) {
                ends[count] = point_between(a, b, a.section / (a.section - b.section));
                ends[count++].section = 0;
            }
        }
        if (count == 2)
            ink_element(subject, cluster, element, ends);
    }
}

// Whether any of the box may show. `*is_cut` says whether the section passes through it.
static bool is_in_view(const subject *subject, vector center, vector half_size, bool *is_cut)
{
    double most[PLANE_COUNT], own[PLANE_COUNT], spread[PLANE_COUNT] = {0};
    find_margins(own, subject->inking->frame, clip_point_of(subject, center));
    const vector steps[3] = {{half_size.x, 0, 0}, {0, half_size.y, 0}, {0, 0, half_size.z}};
    for (int axis = 0; axis < 3; axis++) {
        find_margins(most, subject->inking->frame,
                     clip_point_of(subject, vector_add(center, steps[axis])));
        for (int i = 0; i < PLANE_COUNT; i++)
            spread[i] += fabs(most[i] - own[i]);
    }
    *is_cut = own[2] < spread[2];
    for (int i = 0; i < PLANE_COUNT; i++)
        if (own[i] + spread[i] < 0)
            return false;
    return true;
}

static void ink_cluster(const subject *subject, uint32_t number)
{
    const geometry *geometry = subject->placement->geometry;
    const cluster *cluster = &geometry->clusters[number];
    const cluster_bounds *bounds = &geometry->cluster_bounds[number];
    const vector center = vector_from_floats(bounds->center);
    bool is_cut;
    if (cluster->kind != TRIANGLES ||
        !is_in_view(subject, center, vector_from_floats(bounds->half_size), &is_cut))
        return;
    if (is_cut)
        ink_cut(subject, cluster);
    // Faces that all clearly face the eye, or all away, have no silhouette.
    const vector to_eye = direction_to_eye(subject, center);
    const double radius = subject->inking->frame->view.is_orthographic ? 0 : bounds->radius;
    const bool may_turn = fabs(vector_dot(to_eye, vector_from_floats(bounds->cone_axis))) <=
                          vector_length(to_eye) * (bounds->cone_sine + CONE_SLACK) + radius;
    const edge_list *list = geometry_edges(geometry, NULL);
    const uint32_t *starts = list->starts + 2 * (size_t)number;
    for (uint32_t i = starts[0]; i < starts[1 + may_turn]; i++)
        ink_edge(subject, cluster, list->edges[i]);
}

static void ink_clusters(void *context, job_range range)
{
    const inking *inking = context;
    const pose *pose = inking->frame->pose;
    const view *view = &inking->frame->view;
    const size_t low = search_keys(&pose->placements->first_cluster, NUMBER_UINT32,
                                   sizeof(placement), pose->placement_count, (double)range.begin);
    for (const placement *placement = pose->placements + low;
         placement < pose->placements + pose->placement_count &&
         placement->first_cluster < range.end;
         placement++) {
        subject subject = {inking, placement, .to_scene = placement_from_floats(placement)};
        affine inverse;
        if (!affine_invert(&inverse, &subject.to_scene))
            continue;
        subject.eye = affine_direction(
            &inverse, view->is_orthographic
                          ? view->back
                          : vector_subtract(view->reference, subject.to_scene.origin));
        const size_t first = placement->first_cluster;
        const size_t end = MIN(range.end, first + placement->geometry->cluster_count);
        for (size_t i = MAX(range.begin, first); i < end; i++)
            ink_cluster(&subject, (uint32_t)(i - first));
    }
}

// The pixels are not premultiplied, so ink over a clear background brings its own alpha.
static void lay_ink(void *context, job_range range)
{
    const inking *inking = context;
    const size_t stride = inking->stride;
    for (size_t y = range.begin; y < range.end; y++)
        for (size_t i = y * stride; i < y * stride + (size_t)inking->frame->width; i++) {
            const uint32_t ink = atomic_load_explicit(&inking->inks[i], memory_order_relaxed);
            if (ink > 1)
                blend_pixel(&inking->pixels[i], ink & 1 ? LIGHT_INK : DARK_INK,
                            ink / 2 * 255 / FULL_COVER);
        }
}

bool outline_draw(outline_pass *pass, pipeline *pipeline, const frame *frame,
                  const tumble_image *image)
{
    const pose *pose = frame->pose;
    const size_t count = image_stride(image) * image->height;
    if (!ARENA_RESERVE(&pipeline->memory, pass->inks, count) ||
        !pose_find_edges(pose, pipeline->pool))
        return false;
    memset((void *)pass->inks.items, 0, count);
    inking inking = {frame, image->pixels, pass->distances.items, pass->inks.items,
                     image_stride(image)};
    pool_run_ranges(pipeline->pool, pose->cluster_count, CLUSTERS_PER_JOB, ink_clusters, &inking);
    pool_run_ranges(pipeline->pool, (size_t)frame->height, ROWS_PER_JOB, lay_ink, &inking);
    return true;
}
