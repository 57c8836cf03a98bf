#include "render/cap.h"

#include "math/color.h"

#include <assert.h>

// In the studio, a cap that is seen edge on has this share of its sRGB colour.
static const double STUDIO_AMBIENT = 0.6;
static const vector CAP_COLOR = {0.87, 0.42, 0.29};

// A point in the picture before the division: `z` holds its w.
typedef vector homogeneous;

typedef struct outliner {
    cap *cap;
    arena *memory;
    const frame *frame;
    // The first point where the near plane cuts the outline. Every loop that the near plane opens
    // is closed again through this point, by edges that lie in the near plane.
    homogeneous anchor;
    uint32_t part; // The part of the segment being added.
    bool has_anchor;
} outliner;

static homogeneous project(const view *view, vector point)
{
    return (homogeneous){view_apply(view, &view->x, point), view_apply(view, &view->y, point),
                         view_apply(view, &view->w, point)};
}

static homogeneous project_direction(const view *view, vector direction)
{
    return (homogeneous){vector_dot(view->x.gradient, direction),
                         vector_dot(view->y.gradient, direction),
                         vector_dot(view->w.gradient, direction)};
}

// Returns pixels from the first pixel's centre, snapped as the triangles around the cap are.
static double snap(double from_axis, int32_t axis)
{
    return (rint(from_axis * SUBPIXELS) + axis) / SUBPIXELS;
}

static int32_t first_center_from(double position, int32_t count)
{
    return (int32_t)fmin(fmax(ceil(position), 0), count);
}

static void add_edge(outliner *outliner, homogeneous from, homogeneous to)
{
    const frame *frame = outliner->frame;
    cap *cap = outliner->cap;
    const double x0 = snap(from.x / from.z, frame->view.axis_x);
    const double y0 = snap(from.y / from.z, frame->view.axis_y);
    const double x1 = snap(to.x / to.z, frame->view.axis_x);
    const double y1 = snap(to.y / to.z, frame->view.axis_y);
    const int32_t top = first_center_from(fmin(y0, y1), frame->height);
    const int32_t bottom = first_center_from(fmax(y0, y1), frame->height);
    const size_t added = (size_t)(bottom - top);
    outliner->memory->has_failed |= cap->crossings.count + added >= UINT32_MAX;
    if (!ARENA_RESERVE(outliner->memory, cap->crossings, added))
        return;
    for (int32_t row = top; row < bottom; row++) {
        const int32_t column =
            first_center_from(x0 + (row - y0) * (x1 - x0) / (y1 - y0), frame->width);
        cap->crossings.items[cap->crossings.count++] =
            (cap_crossing){column, y1 > y0 ? 1 : -1, outliner->part, cap->row_starts.items[row]};
        cap->row_starts.items[row] = (uint32_t)cap->crossings.count;
        cap->left = MIN(column, cap->left);
        cap->right = MAX(column, cap->right);
        cap->top = MIN(row, cap->top);
        cap->bottom = MAX(row + 1, cap->bottom);
    }
}

static homogeneous cut_at_near_plane(outliner *outliner, homogeneous inside, homogeneous outside)
{
    const double fraction = (inside.z - NEAR_W) / (inside.z - outside.z);
    homogeneous cut = vector_between(inside, outside, fraction);
    cut.z = NEAR_W;
    if (!outliner->has_anchor)
        outliner->anchor = cut;
    outliner->has_anchor = true;
    return cut;
}

static void add_segment(outliner *outliner, const loop_segment *segment)
{
    const view *view = &outliner->frame->view;
    const homogeneous from = project(view, segment->ends[0]);
    const homogeneous to = project(view, segment->ends[1]);
    outliner->part = (uint32_t)segment->tag;
    if (from.z >= NEAR_W && to.z >= NEAR_W) {
        add_edge(outliner, from, to);
    } else if (from.z >= NEAR_W) {
        const homogeneous cut = cut_at_near_plane(outliner, from, to);
        add_edge(outliner, from, cut);
        add_edge(outliner, cut, outliner->anchor);
    } else if (to.z >= NEAR_W) {
        const homogeneous cut = cut_at_near_plane(outliner, to, from);
        add_edge(outliner, outliner->anchor, cut);
        add_edge(outliner, cut, to);
    }
}

// On a plane z = a x + b y + c w, so depth is a column + b row + c. A point of the plane and two
// directions in the plane give three equations, solved by Cramer's rule. Returns false when the
// plane is seen edge on.
static bool fit_depth(cap *cap, const view *view, bool faces_eye)
{
    const section_plane *plane = &cap->section.plane;
    const vector point = vector_subtract(
        view->reference, vector_scale(plane->normal, section_height(plane, view->reference)));
    const vector along = vector_perpendicular(plane->normal);
    const vector across = vector_cross(plane->normal, along);
    const homogeneous p = project(view, point);
    const homogeneous u = project_direction(view, along), v = project_direction(view, across);
    vector abc = vector_scale(vector_cross(u, v), view_apply(view, &view->z, point));
    abc = vector_add(abc, vector_scale(vector_cross(v, p), vector_dot(view->z.gradient, along)));
    abc = vector_add(abc, vector_scale(vector_cross(p, u), vector_dot(view->z.gradient, across)));
    abc = vector_scale(abc, 1 / vector_dot(p, vector_cross(u, v)));

    // The cap moves a hair toward the removed side, to cover the faces that end at the plane or lie
    // in the plane, whatever their rounding.
    const double side = faces_eye ? 1 : -1;
    if (view->is_orthographic)
        abc.z += side * (fabs(abc.z) + 1) * 1e-6;
    else
        abc = vector_scale(abc, 1 + side * 1e-6);
    cap->far_depth = view->is_orthographic ? NO_DEPTH : 0;
    cap->near_depth = view->is_orthographic ? view->near_z : INFINITY;
    cap->depth_per_x = abc.x;
    cap->depth_per_y = abc.y;
    cap->first_depth = abc.z - (abc.x * view->axis_x + abc.y * view->axis_y) / SUBPIXELS +
                       side * (fabs(abc.x) + fabs(abc.y)) * 4 / SUBPIXELS;
    return isfinite(cap->first_depth);
}

static uint32_t color_of(const frame *frame, vector normal)
{
    const double facing = fabs(vector_dot(normal, frame->view.back));
    const vector colors[] = {
        [TUMBLE_STUDIO] = vector_scale(CAP_COLOR, STUDIO_AMBIENT + (1 - STUDIO_AMBIENT) * facing),
        [TUMBLE_HEADLIGHT] =
            vector_scale(CAP_COLOR, HEADLIGHT_AMBIENT + (1 - HEADLIGHT_AMBIENT) * facing),
        [TUMBLE_UNLIT] = CAP_COLOR,
        [TUMBLE_NORMALS] = vector_scale(vector_add(normal, (vector){1, 1, 1}), 0.5),
    };
    float rgb[3];
    vector_store_floats(rgb, colors[frame->look.shading]);
    return color_pack(rgb);
}

bool cap_prepare(cap *cap, arena *memory, const frame *frame)
{
    cap->crossings.count = 0;
    cap->left = cap->top = INT32_MAX;
    cap->right = cap->bottom = 0;
    if (!frame->has_section || !is_style_filled(frame))
        return true;
    if (!section_find(&cap->section, frame->pose, frame->look.section, frame->look.hidden_parts))
        return false;

    const section_plane *plane = &cap->section.plane;
    const view *view = &frame->view;
    const double eye_height = view->is_orthographic ? vector_dot(plane->normal, view->back)
                                                    : section_height(plane, view->reference);
    if ((eye_height <= 0 && frame->look.cull == TUMBLE_CULL_BACK) ||
        !fit_depth(cap, view, eye_height > 0))
        return true;
    cap->color = color_of(frame, plane->normal);
    if (!ARENA_RESERVE(memory, cap->row_starts, (size_t)frame->height))
        return false;
    memset(cap->row_starts.items, 0, (size_t)frame->height * sizeof *cap->row_starts.items);
    outliner outliner = {.cap = cap, .memory = memory, .frame = frame};
    for (size_t i = 0; i < cap->section.segment_count; i++)
        add_segment(&outliner, &cap->section.segments[i]);
    return !memory->has_failed;
}

static void rasterize_row(const cap *cap, tile *tile, int32_t y)
{
    // How the winding number changes at each pixel. The first pixel also takes every crossing that
    // is left of the tile.
    int32_t steps[TILE_WIDTH] = {0};
    for (uint32_t i = cap->row_starts.items[tile->y + y]; i; i = cap->crossings.items[i - 1].next) {
        const int32_t x = cap->crossings.items[i - 1].column - tile->x;
        if (x < TILE_WIDTH)
            steps[x > 0 ? x : 0] += cap->crossings.items[i - 1].winding;
    }
    const double row_depth = cap->first_depth + cap->depth_per_y * (tile->y + y);
    for (int32_t x = 0, winding = 0; x < tile->width; x++) {
        winding += steps[x];
        if (winding == 0)
            continue;
        const double depth = row_depth + cap->depth_per_x * (tile->x + x);
        tile->depths[PIXEL_INDEX(x, y)] =
            depth > cap->far_depth && depth <= cap->near_depth ? (float)depth : NO_DEPTH;
    }
}

void cap_rasterize(const cap *cap, tile *tile)
{
    for (int32_t y = tile->slice_top; y < MIN(tile->slice_bottom, tile->height); y++)
        rasterize_row(cap, tile, y);
}

uint32_t cap_part_at(const cap *cap, int32_t x, int32_t y)
{
    assert(y >= cap->top && y < cap->bottom);
    // The last crossing in each direction. The winding number's sign says which direction enters.
    cap_crossing last[2] = {{.column = -1}, {.column = -1}};
    int32_t winding = 0;
    for (uint32_t i = cap->row_starts.items[y]; i; i = cap->crossings.items[i - 1].next) {
        const cap_crossing *crossing = &cap->crossings.items[i - 1];
        if (crossing->column > x)
            continue;
        winding += crossing->winding;
        if (crossing->column > last[crossing->winding > 0].column)
            last[crossing->winding > 0] = *crossing;
    }
    return last[winding > 0].part;
}
