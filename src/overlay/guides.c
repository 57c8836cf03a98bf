#include "overlay/guides.h"

#include "overlay/segment.h"

// The grid is drawn line by line, which touches a tenth of the pixels that shading a plane would.

#define GRID_COLOR 0xffaab0bcu

enum {
    CELLS_IN_MAJOR = 5,
    PIECES = 24, // A line fades in this many straight steps.
    MAX_LINES = 400,
    BATCH_SIZE = 1024, // This many pieces are drawn together.
};

typedef struct grid {
    overlay *overlay;
    vector directions[2], normal;
    int axes[2];      // The directions are these axes of the scene.
    double level;     // The plane's coordinate along the normal.
    double center[2]; // The middle's coordinates along the directions.
    double spacing, radius;
    bool is_backdrop; // The grid faces an orthographic view, and fills it evenly.
    depth_plane depth;
    lens lens;
    vector view_directions[2]; // The directions in the eye's axes.
} grid;

typedef struct batch {
    segment pieces[BATCH_SIZE];
    size_t count;
} batch;

double round_length(double length)
{
    const double power = pow(10, floor(log10(length))), digits = length / power;
    return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

static double smooth_step(double low, double high, double value)
{
    const double t = (value - low) / (high - low);
    return t >= 1 ? 1 : t > 0 ? t * t * (3 - 2 * t) : 0;
}

// Works out the depth at which the line of sight through each pixel meets the grid's plane.
static depth_plane depth_of_plane(const pane *pane, vector normal, double level)
{
    const lens lens = pane_lens(pane);
    const double height = level - vector_dot(normal, camera_eye(&pane->camera));
    const double pixel = pane_pixel_size(pane, 1), forward = -vector_dot(normal, lens.back);
    const bool is_orthographic = camera_is_orthographic(&pane->camera);
    const double factor = is_orthographic ? -pixel / forward : pixel / height;
    depth_plane plane = {
        .per_x = vector_dot(normal, lens.right) * factor / lens.focal_ratio,
        .per_y = -vector_dot(normal, lens.up) * factor,
        .at_origin = is_orthographic ? height / forward : forward / height,
    };
    plane.at_origin -= plane.per_x * lens.center_x + plane.per_y * lens.center_y;
    return plane;
}

static grid lay_out(overlay *overlay, tumble_bounds bounds)
{
    const pane *pane = overlay->pane;
    const tumble_camera *camera = &pane->camera;
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    const bool is_backdrop = camera_is_orthographic(camera) &&
                             fabs(vector_dot(back, axis_direction(nearest_axis(back)))) > 0.9999;
    const vector facing = is_backdrop ? back : vector_from(camera->up);
    const int axis = nearest_axis(facing);

    grid grid = {.overlay = overlay, .normal = axis_direction(axis), .is_backdrop = is_backdrop};
    grid.level = vector_dot(facing, grid.normal) > 0 ? bounds.min[axis] : bounds.max[axis];
    grid.lens = pane_lens(pane);
    grid.depth = depth_of_plane(pane, grid.normal, grid.level);
    for (int i = 0; i < 2; i++) {
        grid.axes[i] = (axis + 1 + i) % 3;
        grid.directions[i] = axis_direction(grid.axes[i]);
        grid.view_directions[i] =
            (vector){vector_dot(grid.directions[i], right), vector_dot(grid.directions[i], up),
                     -vector_dot(grid.directions[i], back)};
        grid.center[i] = camera->target[grid.axes[i]];
    }

    // Close to something tall, the ground is still as far off as the eye is high.
    const double eye_height = fabs(vector_dot(camera_eye(camera), grid.normal) - grid.level);
    const double view_height = camera_view_height(camera, fmax(camera->distance, eye_height));
    const double cell_pixels = fmax(pane->area.height / 18, 12 * overlay->metric.scale);
    grid.spacing = round_length(view_height * cell_pixels / pane->area.height);
    grid.radius = view_height * (is_backdrop ? hypot(pane_aspect(pane), 1) / 2 : 1.3);
    return grid;
}

static vector middle_of_line(const grid *grid, int direction, double offset)
{
    const vector start = vector_add(vector_scale(grid->normal, grid->level),
                                    vector_scale(grid->directions[!direction], offset));
    return vector_add(start, vector_scale(grid->directions[direction], grid->center[direction]));
}

// Counts the pixels between a line and a parallel one `spacing` away, at a view point on the first.
static double pixels_apart(const grid *grid, int direction, vector point, double spacing)
{
    const lens *lens = &grid->lens;
    const vector along = vector_scale(grid->view_directions[direction], spacing);
    const vector beside = vector_scale(grid->view_directions[!direction], spacing);
    screen_point here, ahead, next;
    if (!lens_project(lens, point, &here) ||
        !lens_project(lens, vector_add(point, along), &ahead) ||
        !lens_project(lens, vector_add(point, beside), &next))
        return INFINITY;
    const double dx = ahead.x - here.x, dy = ahead.y - here.y;
    return fabs(dx * (next.y - here.y) - dy * (next.x - here.x)) / sqrt(dx * dx + dy * dy);
}

// An upright or level line would otherwise be sharp or blurred by where it falls between pixels.
static void snap_to_pixels(screen_point ends[2])
{
    const double straight = 1e-3;
    if (fabs(ends[0].x - ends[1].x) < straight)
        ends[0].x = ends[1].x = floor(ends[0].x + straight) + 0.5;
    if (fabs(ends[0].y - ends[1].y) < straight)
        ends[0].y = ends[1].y = floor(ends[0].y + straight) + 0.5;
}

// Adds the line at `number` cells from the scene's origin. It fades toward the grid's rim, and
// where its neighbours crowd in and would shimmer.
static void add_line(batch *batch, const grid *grid, int direction, double number)
{
    const double offset = number * grid->spacing, aside = offset - grid->center[!direction];
    const double half_length = sqrt(fmax(0, grid->radius * grid->radius - aside * aside));
    const bool is_major = fmod(number, CELLS_IN_MAJOR) == 0;
    const double spacing = grid->spacing * (is_major ? CELLS_IN_MAJOR : 1);
    const double strength = number == 0 ? 0.6 : is_major ? 0.42 : 0.2;
    const double scale = grid->overlay->metric.scale;

    const vector middle = lens_view_point(&grid->lens, middle_of_line(grid, direction, offset));
    vector from = {0};
    double from_opacity = 0;
    for (int i = 0; i <= PIECES; i++) {
        const double along = half_length * (2.0 * i / PIECES - 1);
        const vector to = vector_add(middle, vector_scale(grid->view_directions[direction], along));
        double opacity = strength;
        if (grid->is_backdrop)
            opacity *= 0.65;
        else
            opacity *=
                smooth_step(grid->radius, grid->radius / 4, sqrt(along * along + aside * aside)) *
                smooth_step(scale, 8 * scale, pixels_apart(grid, direction, to, spacing));
        segment piece = {
            .opacities = {from_opacity, opacity},
            .pen = {number == 0 ? axis_color(grid->axes[direction]) : GRID_COLOR, .width = 1},
            .depth = grid->depth,
        };
        // The allowance is negative so that a floor that lies in the grid's plane covers it.
        if (i > 0 && from_opacity + opacity > 0.01 &&
            segment_place(&piece, grid->overlay->pane, &grid->lens, from, to, -0.5)) {
            if (grid->is_backdrop)
                snap_to_pixels(piece.ends);
            batch->pieces[batch->count++] = piece;
        }
        from = to;
        from_opacity = opacity;
    }
}

double grid_draw(overlay *overlay, tumble_bounds bounds)
{
    const grid grid = lay_out(overlay, bounds);
    batch batch;
    batch.count = 0;
    const int reach = (int)fmin(ceil(grid.radius / grid.spacing), MAX_LINES);
    for (int direction = 0; direction < 2; direction++) {
        const double middle = round(grid.center[!direction] / grid.spacing);
        for (int i = -reach; i <= reach; i++) {
            if (batch.count + PIECES > BATCH_SIZE) {
                segments_draw(overlay, batch.pieces, batch.count);
                batch.count = 0;
            }
            add_line(&batch, &grid, direction, middle + i);
        }
    }
    segments_draw(overlay, batch.pieces, batch.count);
    return grid.spacing;
}

#define LETTER_COLOR 0xff15171bu

// In an ordinary display's pixels.
static const double ARM_LENGTH = 32, DISC_SIZE = 17;

// A letter is a few lines, each x1, y1, x2, y2, so that the axes need no font.
static void draw_letter(overlay *overlay, screen_point center, int axis)
{
    static const double lines[3][3][4] = {
        {{-1, -1, 1, 1}, {1, -1, -1, 1}, {0, 0, 0, 0}},
        {{-1, -1, 0, 0}, {1, -1, 0, 0}, {0, 0, 0, 1}},
        {{-1, -1, 1, -1}, {1, -1, -1, 1}, {-1, 1, 1, 1}},
    };
    const double width = 2.9 * overlay->metric.scale, height = 3.6 * overlay->metric.scale;
    for (int i = 0; i < 3; i++) {
        const double *line = lines[axis][i];
        const screen_point from = {center.x + line[0] * width, center.y + line[1] * height, 0};
        const screen_point to = {center.x + line[2] * width, center.y + line[3] * height, 0};
        overlay_flat_line(overlay, from, to, (pen){LETTER_COLOR, .width = 1.4});
    }
}

static void draw_tip(overlay *overlay, screen_point tip, int axis)
{
    const uint32_t color = axis_color(axis);
    if (metric_has_cells(&overlay->metric)) {
        overlay_text(overlay, tip.x, tip.y, INFINITY, color, (char[]){(char)('X' + axis), '\0'});
        return;
    }
    overlay_flat_line(overlay, tip, tip, (pen){color, .width = DISC_SIZE});
    draw_letter(overlay, tip, axis);
}

typedef struct gizmo {
    screen_point center, tips[3];
    double side; // Of the square that it takes in the corner.
} gizmo;

static gizmo place_gizmo(const overlay *overlay)
{
    const text_metric *metric = &overlay->metric;
    const bool has_cells = metric_has_cells(metric);
    const double length = overlay_is_narrower(overlay, 200) ? ARM_LENGTH / 2 : ARM_LENGTH;
    const double arm = has_cells ? 2.5 * metric->line_height : length * metric->scale;
    const double radius = arm + (has_cells ? metric->line_height : DISC_SIZE * metric->scale) / 2;
    const double inset = radius + overlay_margin(overlay);
    const rectangle area = overlay->pane->area;
    const double rise = inset + metric->foot;
    gizmo gizmo = {{area.x + inset, area.y + area.height - rise, 0}, .side = rise + radius};

    vector right, up, back;
    camera_axes(&overlay->pane->camera, &right, &up, &back);
    for (int axis = 0; axis < 3; axis++) {
        const vector direction = vector_scale(axis_direction(axis), arm);
        gizmo.tips[axis] = (screen_point){gizmo.center.x + vector_dot(direction, right),
                                          gizmo.center.y - vector_dot(direction, up),
                                          -vector_dot(direction, back)};
    }
    return gizmo;
}

int axes_find(const pane *pane, const text_metric *metric, double x, double y)
{
    const gizmo gizmo = place_gizmo(&(overlay){.pane = pane, .metric = *metric});
    const screen_point *tips = gizmo.tips;
    int found = -1;
    for (int axis = 0; axis < 3; axis++)
        if (hypot(tips[axis].x - x, tips[axis].y - y) <= metric_pointer_reach(metric) &&
            (found < 0 || tips[axis].depth < tips[found].depth))
            found = axis;
    return found;
}

double axes_draw(overlay *overlay)
{
    gizmo gizmo = place_gizmo(overlay);
    screen_point *tips = gizmo.tips;
    for (int axis = 0; axis < 3; axis++)
        overlay_flat_line(
            overlay, gizmo.center, tips[axis],
            (pen){axis_color(axis), .width = metric_has_cells(&overlay->metric) ? 1 : 2});
    // The farthest axis is drawn first.
    for (int drawn = 0; drawn < 3; drawn++) {
        int farthest = 0;
        for (int axis = 1; axis < 3; axis++)
            if (tips[axis].depth > tips[farthest].depth)
                farthest = axis;
        draw_tip(overlay, tips[farthest], farthest);
        tips[farthest].depth = -INFINITY;
    }
    return gizmo.side;
}
