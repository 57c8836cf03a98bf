#include "overlay/segment.h"

#include "math/blend.h"
#include "math/float4.h"

#include <string.h>

// In pixels. A line drawn on the model's surface must not sink into it where that slopes
// away.
static const double SURFACE_ALLOWANCE = 6;
// Lines are cut this far outside the pane, so that their ends do not show.
static const double CLIP_MARGIN = 32;

// A band of this many rows stays in the cache while every segment crosses it.
enum { BAND_HEIGHT = 32 };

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

bool segment_place(segment *segment, const pane *pane, const lens *lens, vector from, vector to,
                   double allowance)
{
    const double from_size = lens_pixel_size(lens, from.z), to_size = lens_pixel_size(lens, to.z);
    const double reach_x = pane->area.width / 2 + CLIP_MARGIN;
    const double reach_y = pane->area.height / 2 + CLIP_MARGIN;
    double span[2] = {0, 1};
    keep_positive(span, reach_x * from_size + from.x, reach_x * to_size + to.x);
    keep_positive(span, reach_x * from_size - from.x, reach_x * to_size - to.x);
    keep_positive(span, reach_y * from_size + from.y, reach_y * to_size + to.y);
    keep_positive(span, reach_y * from_size - from.y, reach_y * to_size - to.y);
    if (!(span[0] <= span[1]))
        return false;

    const double opacities[2] = {segment->opacities[0], segment->opacities[1]};
    for (int end = 0; end < 2; end++) {
        if (!lens_project(lens, vector_between(from, to, span[end]), &segment->ends[end]))
            return false;
        segment->opacities[end] = opacities[0] + (opacities[1] - opacities[0]) * span[end];
    }
    segment->is_perspective = lens->pixel_size == 0;
    segment->depth_allowance = allowance * lens_pixel_size(lens, 1);
    return true;
}

// Pixels are painted four at a time along a row. The compiler has these vectors for every CPU.
enum { LANES = 4 };
typedef uint16_t channels __attribute__((vector_size(16)));

static inline float4 keep(int4 mask, float4 values)
{
    return (float4)(mask & (int4)values);
}

static inline float4 choose(int4 mask, float4 if_set, float4 if_clear)
{
    return (float4)((mask & (int4)if_set) | (~mask & (int4)if_clear));
}

static inline float4 clamp_to(float4 values, float high)
{
    return keep(values > 0, choose(values < high, values, (float4){0} + high));
}

// Does what blend_pixel() does, with two channels in each multiplication where all four are opaque.
static inline uint4 blend_lanes(uint4 under, uint32_t color, uint4 opacity)
{
    uint64_t halves[2];
    memcpy(halves, &under, sizeof halves);
    if (~(halves[0] & halves[1]) & 0xff000000ff000000u) {
        uint32_t pixels[LANES];
        memcpy(pixels, &under, sizeof pixels);
        for (int lane = 0; lane < LANES; lane++)
            blend_pixel(&pixels[lane], color, opacity[lane]);
        memcpy(&under, pixels, sizeof pixels);
        return under;
    }
    const uint4 single = opacity + (opacity >> 7);
    const channels weight = (channels)(single | single << 16), rest = 256 - weight;
    const channels over = (channels)((uint4){0} + (color | 0xff000000)), below = (channels)under;
    const channels red_blue = ((over & 255) * weight + (below & 255) * rest) >> 8;
    const channels alpha_green = ((over >> 8) * weight + (below >> 8) * rest) & 0xff00;
    return (uint4)(red_blue | alpha_green);
}

// What is the same for all of a segment's pixels. Positions are measured from its first end.
typedef struct brush {
    const segment *segment;
    float direction_x, direction_y, length;
    float reach; // Its coverage falls to nothing this far from its middle.
    float opacity, opacity_per_pixel, hidden_opacity;
    float slant, slant_per_x, slant_per_y, allowance;
    bool tests_depth;
} brush;

static inline int4 is_behind_model(const brush *brush, float4 x, float y, float4 model_depth)
{
    const float4 slant = brush->slant_per_x * x + (brush->slant_per_y * y + brush->slant);
    const int4 is_farther = brush->segment->is_perspective
                                ? slant * model_depth * (1 + brush->allowance) < 1
                                : slant > model_depth + brush->allowance;
    return is_farther & (model_depth != 0);
}

// Gives the opacity, from 0 to 255, with which the segment covers each pixel.
static inline float4 coverage(const brush *brush, float4 x, float y)
{
    const float4 along = x * brush->direction_x + y * brush->direction_y;
    const float4 across = x * brush->direction_y - y * brush->direction_x;
    const float4 nearest = clamp_to(along, brush->length);
    float4 distance = (float4)((int4)across & INT32_MAX);
    if (brush->segment->has_round_ends)
        distance = float4_sqrt(across * across + (along - nearest) * (along - nearest));
    return clamp_to(brush->reach - distance, 1) *
           (brush->opacity + brush->opacity_per_pixel * nearest);
}

// Paints the first `count` of four pixels, and touches no more than `room` of them.
static inline void paint_lanes(const brush *brush, const tumble_image *frame, size_t index,
                               float4 x, float y, int count, int room)
{
    float4 opacity = keep((int4){0, 1, 2, 3} < count, coverage(brush, x, y));
    const size_t size = sizeof(uint32_t) * (size_t)room;
    if (brush->tests_depth) {
        float4 depth = {0};
        memcpy(&depth, frame->depth + index, size);
        opacity =
            choose(is_behind_model(brush, x, y, depth), opacity * brush->hidden_opacity, opacity);
    }
    uint4 pixels = {0};
    memcpy(&pixels, frame->pixels + index, size);
    pixels = blend_lanes(pixels, brush->segment->pen.color,
                         (uint4) __builtin_convertvector(opacity + 0.5f, int4));
    memcpy(frame->pixels + index, &pixels, size);
}

static double reach_of(const overlay *overlay, const segment *segment, bool is_dot)
{
    const double width = segment->pen.width * overlay->metric.scale;
    // Where a cell is only a few pixels, a bold line would hide what it marks.
    if (metric_has_cells(&overlay->metric))
        return fmin(width, overlay->metric.cell_width * (is_dot ? 1.75 : 1)) / 2 + 0.5;
    return width / 2 + 0.5;
}

static brush brush_for(const overlay *overlay, const segment *segment)
{
    const screen_point from = segment->ends[0], to = segment->ends[1];
    const double dx = to.x - from.x, dy = to.y - from.y;
    const double length = sqrt(dx * dx + dy * dy), alpha = segment->pen.color >> 24;
    const double fade = segment->opacities[1] - segment->opacities[0];
    const bool is_dot = length < 1e-6;
    const depth_plane *plane = &segment->depth;
    return (brush){
        .segment = segment,
        .direction_x = is_dot ? 1 : (float)(dx / length),
        .direction_y = is_dot ? 0 : (float)(dy / length),
        .length = (float)length,
        .reach = (float)reach_of(overlay, segment, is_dot),
        .opacity = (float)(alpha * segment->opacities[0]),
        .opacity_per_pixel = is_dot ? 0 : (float)(alpha * fade / length),
        .hidden_opacity = (float)segment->pen.hidden_opacity,
        .slant = (float)(plane->per_x * from.x + plane->per_y * from.y + plane->at_origin),
        .slant_per_x = (float)plane->per_x,
        .slant_per_y = (float)plane->per_y,
        .allowance = (float)segment->depth_allowance,
        .tests_depth = overlay->frame.depth && overlay->pane && segment->pen.hidden_opacity < 1,
    };
}

// Whole pixels along one axis, of which `end` is the first outside.
typedef struct interval {
    int first, end;
} interval;

// Gives the first pixel within `limits` whose centre is not before `position`.
static inline int pixel_from(double position, interval limits)
{
    const double clamped = CLAMP(position - 0.5, (double)limits.first, (double)limits.end);
    const int whole = (int)clamped;
    return whole + (whole < clamped);
}

static inline interval pixels_between(double a, double b, double margin, interval limits)
{
    return (interval){pixel_from(MIN(a, b) - margin, limits),
                      pixel_from(MAX(a, b) + margin, limits)};
}

// Paints the run that the segment has in each row.
static void draw_segment(const overlay *overlay, const segment *segment, interval all_columns,
                         interval all_rows)
{
    const brush brush = brush_for(overlay, segment);
    if (!isfinite(brush.length))
        return;
    // Square ends are cut across the axis on which the segment is longer.
    const screen_point from = segment->ends[0], to = segment->ends[1];
    const bool is_steep = fabsf(brush.direction_y) > fabsf(brush.direction_x);
    const double side = M_SQRT2 * brush.reach, tip = segment->has_round_ends ? brush.reach : 0;
    const interval columns = pixels_between(from.x, to.x, is_steep ? side : tip, all_columns);
    const interval rows = pixels_between(from.y, to.y, is_steep ? tip : side, all_rows);
    const bool is_level = fabsf(brush.direction_y) < 1e-6f;
    const double slope = is_level ? 0 : (double)brush.direction_x / brush.direction_y;
    const double half_run = is_level ? INFINITY : brush.reach / fabsf(brush.direction_y);

    // Every row is a new cache line, and waiting for them one by one would take most of the time.
    const tumble_image frame = overlay->frame;
    for (int row = rows.first; row < rows.end; row++) {
        const int column = pixel_from(from.x + (row + 0.5 - from.y) * slope, columns);
        const size_t index = (size_t)row * frame.stride + (size_t)column;
        __builtin_prefetch(frame.pixels + index, 1);
        if (brush.tests_depth)
            __builtin_prefetch(frame.depth + index);
    }
    for (int row = rows.first; row < rows.end; row++) {
        const double y = row + 0.5 - from.y, middle = from.x + y * slope;
        const int first = pixel_from(middle - half_run, columns);
        const int end = pixel_from(middle + half_run, columns);
        for (int column = first; column < end; column += LANES) {
            const size_t index = (size_t)row * frame.stride + (size_t)column;
            const float4 x = (float4){0, 1, 2, 3} + (float)(column + 0.5 - from.x);
            const int room = all_columns.end - column;
            if (room >= LANES)
                paint_lanes(&brush, &frame, index, x, (float)y, end - column, LANES);
            else
                paint_lanes(&brush, &frame, index, x, (float)y, end - column, room);
        }
    }
}

typedef struct drawing {
    const overlay *overlay;
    const segment *segments;
    size_t count;
    interval columns, rows;
} drawing;

static drawing drawing_of(const overlay *overlay, const segment *segments, size_t count)
{
    const rectangle area = overlay_bounds(overlay);
    return (drawing){overlay, segments, count, .columns = {(int)area.x, (int)(area.x + area.width)},
                     .rows = {(int)area.y, (int)(area.y + area.height)}};
}

static void draw_band(void *context, uint32_t band, uint32_t worker)
{
    (void)worker;
    const drawing *drawing = context;
    const int top = drawing->rows.first + (int)band * BAND_HEIGHT, bottom = top + BAND_HEIGHT;
    const interval rows = {top, MIN(bottom, drawing->rows.end)};
    for (size_t i = 0; i < drawing->count; i++) {
        const segment *segment = &drawing->segments[i];
        const double margin = segment->pen.width * drawing->overlay->metric.scale + 1;
        const double a = segment->ends[0].y, b = segment->ends[1].y;
        if (MAX(a, b) + margin > top && MIN(a, b) - margin < bottom)
            draw_segment(drawing->overlay, segment, drawing->columns, rows);
    }
}

void segments_draw(const overlay *overlay, const segment *segments, size_t count)
{
    drawing drawing = drawing_of(overlay, segments, count);
    const uint32_t band_count =
        job_count_for((size_t)(drawing.rows.end - drawing.rows.first), BAND_HEIGHT);
    pool_run(overlay->workers, band_count, draw_band, &drawing);
}

static void draw_alone(const overlay *overlay, const segment *segment)
{
    const drawing drawing = drawing_of(overlay, segment, 1);
    draw_segment(overlay, segment, drawing.columns, drawing.rows);
}

// Gives a plane through both ends, level across the line. A line too short to have a direction
// takes its nearer end's depth.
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
    segment segment = {.opacities = {1, 1}, .pen = pen, .has_round_ends = true};
    const lens lens = pane_lens(overlay->pane);
    if (!segment_place(&segment, overlay->pane, &lens, lens_view_point(&lens, from),
                       lens_view_point(&lens, to),
                       SURFACE_ALLOWANCE + pen.width * overlay->metric.scale))
        return;
    segment.depth = plane_along(overlay->pane, segment.ends);
    draw_alone(overlay, &segment);
}

void overlay_dot(overlay *overlay, vector point, pen pen)
{
    overlay_line(overlay, point, point, pen);
}

void overlay_flat_line(overlay *overlay, screen_point from, screen_point to, pen pen)
{
    pen.hidden_opacity = 1;
    draw_alone(overlay, &(segment){{from, to}, {1, 1}, pen, .has_round_ends = true});
}
