#include "overlay/segment.h"

#include "overlay/blend.h"

// In pixels. A line drawn on the model's surface must not sink into it where that slopes away.
static const double SURFACE_ALLOWANCE = 6;
// Lines are cut this far outside the pane, so that their ends do not show.
static const double CLIP_MARGIN = 32;
static const double LOOK_AHEAD = 12;

static double slant_at(const pane *pane, double depth)
{
    return camera_is_orthographic(&pane->camera) ? depth : 1 / depth;
}

// Narrows `span`, a part of a line, to where a quantity that is `from` and `to` at its ends is
// positive. This is Liang and Barsky's clipping.
static void keep_positive(double span[2], double from, double to)
{
    if (from < 0 && to < 0)
        span[1] = -1;
    else if (from < 0)
        span[0] = fmax(span[0], from / (from - to));
    else if (to < 0)
        span[1] = fmin(span[1], from / (from - to));
}

bool segment_place(const pane *pane, vector from, vector to, segment *segment)
{
    const vector a = camera_view_point(&pane->camera, from),
                 b = camera_view_point(&pane->camera, to);
    const double a_size = pane_pixel_size(pane, a.z), b_size = pane_pixel_size(pane, b.z);
    const double reach_x = pane->area.width / 2 + CLIP_MARGIN;
    const double reach_y = pane->area.height / 2 + CLIP_MARGIN;
    double span[2] = {0, 1};
    keep_positive(span, reach_x * a_size + a.x, reach_x * b_size + b.x);
    keep_positive(span, reach_x * a_size - a.x, reach_x * b_size - b.x);
    keep_positive(span, reach_y * a_size + a.y, reach_y * b_size + b.y);
    keep_positive(span, reach_y * a_size - a.y, reach_y * b_size - b.y);
    if (!(span[0] <= span[1]))
        return false;

    const double opacities[2] = {segment->opacities[0], segment->opacities[1]};
    for (int end = 0; end < 2; end++) {
        const vector point = vector_add(a, vector_scale(vector_subtract(b, a), span[end]));
        if (!pane_project_view_point(pane, point, &segment->ends[end]))
            return false;
        segment->opacities[end] = opacities[0] + (opacities[1] - opacities[0]) * span[end];
    }
    return true;
}

// What is the same for all of a segment's pixels.
typedef struct brush {
    const overlay *overlay;
    const segment *segment;
    double direction_x, direction_y, length;
    double reach; // From the middle of the line to where its coverage falls to nothing.
    double opacity, opacity_per_pixel;
    bool tests_depth, is_perspective;
    double allowance; // In perspective for each unit of depth, and otherwise in the scene's units.
} brush;

static bool is_behind_model(const brush *brush, double x, double y, float model_depth)
{
    if (model_depth == 0)
        return false;
    const depth_plane *plane = &brush->segment->depth;
    const double slant = plane->per_x * x + plane->per_y * y + plane->at_origin;
    if (brush->is_perspective)
        return slant * model_depth * (1 + brush->allowance) < 1;
    return slant > model_depth + brush->allowance;
}

static inline double clamp(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

static inline void paint_pixel(const brush *brush, int column, int row)
{
    const segment *segment = brush->segment;
    const double x = column + 0.5, y = row + 0.5;
    const double dx = x - segment->ends[0].x, dy = y - segment->ends[0].y;
    const double along = dx * brush->direction_x + dy * brush->direction_y;
    const double nearest = clamp(along, 0, brush->length);
    double distance = fabs(dx * brush->direction_y - dy * brush->direction_x);
    if (segment->has_round_ends && along != nearest)
        distance = sqrt(distance * distance + (along - nearest) * (along - nearest));
    if (distance >= brush->reach)
        return;

    double opacity = clamp(brush->reach - distance, 0, 1) *
                     (brush->opacity + brush->opacity_per_pixel * nearest);
    const tumble_image *frame = &brush->overlay->frame;
    const size_t index = (size_t)row * frame->stride + (size_t)column;
    if (brush->tests_depth && is_behind_model(brush, x, y, frame->depth[index]))
        opacity *= segment->pen.hidden_opacity;
    blend_pixel(&frame->pixels[index], segment->pen.color, (uint32_t)(opacity + 0.5));
}

static brush brush_for(const overlay *overlay, const segment *segment)
{
    const double dx = segment->ends[1].x - segment->ends[0].x;
    const double dy = segment->ends[1].y - segment->ends[0].y;
    const double length = sqrt(dx * dx + dy * dy), alpha = segment->pen.color >> 24;
    const double fade = segment->opacities[1] - segment->opacities[0];
    double width = segment->pen.width * overlay->metric.scale;
    // Where a cell is only a few pixels, a bold line would hide what it marks.
    if (metric_has_cells(&overlay->metric))
        width = fmin(width, overlay->metric.cell_width * (length > 0 ? 1 : 1.75));
    brush brush = {
        .overlay = overlay,
        .segment = segment,
        .direction_x = length > 0 ? dx / length : 1,
        .direction_y = length > 0 ? dy / length : 0,
        .length = length,
        .reach = width / 2 + 0.5,
        .opacity = alpha * segment->opacities[0],
        .opacity_per_pixel = length > 0 ? alpha * fade / length : 0,
        .tests_depth = overlay->frame.depth && overlay->pane && segment->pen.hidden_opacity < 1,
    };
    if (brush.tests_depth) {
        brush.is_perspective = !camera_is_orthographic(&overlay->pane->camera);
        brush.allowance = segment->depth_allowance * pane_pixel_size(overlay->pane, 1);
    }
    return brush;
}

// The first pixel from `low` to `high` whose centre is not before `position`.
static inline int pixel_from(double position, double low, double high)
{
    const double clamped = clamp(position - 0.5, low, high);
    const int whole = (int)clamped;
    return whole + (whole < clamped);
}

// A slanting line meets a new cache line at every row, and would spend half its time waiting.
static inline void prefetch_pixel(const brush *brush, int column, int row)
{
    const tumble_image *frame = &brush->overlay->frame;
    const size_t index = (size_t)row * frame->stride + (size_t)column;
    __builtin_prefetch(&frame->pixels[index], 1);
    if (brush->tests_depth)
        __builtin_prefetch(&frame->depth[index]);
}

// Walks along the axis on which the segment is longer, painting a short run across it at each step.
void segment_draw(const overlay *overlay, const segment *segment)
{
    const brush brush = brush_for(overlay, segment);
    if (!isfinite(brush.length))
        return;
    const rectangle area = overlay_bounds(overlay);
    const double low[2] = {area.x, area.y}, high[2] = {area.x + area.width, area.y + area.height};
    const double from[2] = {segment->ends[0].x, segment->ends[0].y};
    const double to[2] = {segment->ends[1].x, segment->ends[1].y};
    const double direction[2] = {brush.direction_x, brush.direction_y};
    const int major = fabs(direction[1]) > fabs(direction[0]), minor = !major;

    const double overhang = segment->has_round_ends ? brush.reach : 0;
    const double slope = direction[minor] / direction[major];
    const double half_run = brush.reach / fabs(direction[major]);
    const int first = pixel_from(fmin(from[major], to[major]) - overhang, low[major], high[major]);
    const int end = pixel_from(fmax(from[major], to[major]) + overhang, low[major], high[major]);
    for (int step = first; step < end; step++) {
        const double middle = from[minor] + (step + 0.5 - from[major]) * slope;
        const int ahead = pixel_from(step + LOOK_AHEAD, low[major], high[major] - 1);
        const int beside = pixel_from(middle + LOOK_AHEAD * slope, low[minor], high[minor] - 1);
        prefetch_pixel(&brush, major ? beside : ahead, major ? ahead : beside);
        const int run_end = pixel_from(middle + half_run, low[minor], high[minor]);
        for (int i = pixel_from(middle - half_run, low[minor], high[minor]); i < run_end; i++)
            paint_pixel(&brush, major ? i : step, major ? step : i);
    }
}

// A plane through both ends, level across the line. A line too short to have a direction takes its
// nearer end's depth.
static depth_plane plane_along(const pane *pane, const screen_point ends[2])
{
    const double dx = ends[1].x - ends[0].x, dy = ends[1].y - ends[0].y;
    const double squared_length = dx * dx + dy * dy;
    if (squared_length < 1)
        return (depth_plane){.at_origin = slant_at(pane, fmin(ends[0].depth, ends[1].depth))};
    const double start = slant_at(pane, ends[0].depth);
    const double rate = (slant_at(pane, ends[1].depth) - start) / squared_length;
    return (depth_plane){rate * dx, rate * dy, start - rate * (dx * ends[0].x + dy * ends[0].y)};
}

void overlay_line(overlay *overlay, vector from, vector to, pen pen)
{
    segment segment = {
        .opacities = {1, 1},
        .pen = pen,
        .has_round_ends = true,
        .depth_allowance = SURFACE_ALLOWANCE + pen.width * overlay->metric.scale,
    };
    if (!segment_place(overlay->pane, from, to, &segment))
        return;
    segment.depth = plane_along(overlay->pane, segment.ends);
    segment_draw(overlay, &segment);
}

void overlay_dot(overlay *overlay, vector point, pen pen)
{
    overlay_line(overlay, point, point, pen);
}

void overlay_flat_line(overlay *overlay, screen_point from, screen_point to, pen pen)
{
    pen.hidden_opacity = 1;
    segment_draw(overlay, &(segment){{from, to}, {1, 1}, pen, .has_round_ends = true});
}
