// Lines and points: a model's own, and a triangle's edges or corners in the styles that show them.
// They go into the same visibility buffer as triangles, and are shaded with them.
#include "base/vector.h"
#include "render/kernels/visibility.h"

#include <math.h>

typedef struct pen {
    const frame *frame;
    tile *tile;
    int32_t id;
    // Lifts what lies on a surface clear of it: the depth becomes depth x scale + offset.
    float depth_scale, depth_offset;
} pen;

// Pixels from `begin` up to `end`.
typedef struct pixel_range {
    int32_t begin, end;
} pixel_range;

static int32_t next_center(float position, int32_t size)
{
    const float limited = position < 0 ? 0 : position > (float)size ? (float)size : position;
    return size - (int32_t)((float)size - limited);
}

static pixel_range centers_between(float low, float high, int32_t size)
{
    return (pixel_range){next_center(low, size), next_center(high, size)};
}

static void plot(const pen *pen, int32_t x, int32_t y, float depth)
{
    const float lifted = depth * pen->depth_scale + pen->depth_offset;
    int32_t bits;
    memcpy(&bits, &lifted, sizeof bits);
    keep_if_nearer(pen->tile, PIXEL_INDEX(x, y), bits, pen->id);
}

static float in_pixels(int32_t subpixels)
{
    return (float)subpixels * (1.0f / SUBPIXELS);
}

static void draw_point(const pen *pen, const projected_vertex *point)
{
    if (point->cell >> OUTCODE_SHIFT & OUTSIDE_CLIP_VOLUME)
        return;
    const float x = in_pixels(point->x), y = in_pixels(point->y);
    const float radius = pen->frame->point_size / 2;
    const pixel_range columns = centers_between(x - radius, x + radius, pen->tile->width);
    const pixel_range rows = centers_between(y - radius, y + radius, pen->tile->height);
    for (int32_t row = rows.begin; row < rows.end; row++)
        for (int32_t column = columns.begin; column < columns.end; column++)
            plot(pen, column, row, point->depth);
}

// Steps along x; a steep line comes here with its x and y exchanged.
static void walk_line(const pen *pen, projected_vertex from, projected_vertex to, bool is_steep)
{
    const int32_t length = is_steep ? pen->tile->height : pen->tile->width;
    const int32_t breadth = is_steep ? pen->tile->width : pen->tile->height;
    const float from_x = in_pixels(from.x), to_x = in_pixels(to.x), from_y = in_pixels(from.y);
    const float radius = pen->frame->line_width / 2;
    const pixel_range along = centers_between(from_x - radius, to_x + radius, length);
    const float per_pixel = to.x > from.x ? 1 / (to_x - from_x) : 0;
    const float rise = in_pixels(to.y - from.y), slope = rise * per_pixel;
    // A slanting line is taller than it is thick. In a draft that would only make it lumpy.
    const float reach = pen->frame->look.draft ? radius : radius * sqrtf(1 + slope * slope);

    for (int32_t x = along.begin; x < along.end; x++) {
        const float unlimited = ((float)x - from_x) * per_pixel;
        const float t = unlimited < 0 ? 0 : unlimited > 1 ? 1 : unlimited;
        const float middle = from_y + rise * t, depth = from.depth + (to.depth - from.depth) * t;
        const pixel_range across = centers_between(middle - reach, middle + reach, breadth);
        for (int32_t y = across.begin; y < across.end; y++)
            plot(pen, is_steep ? y : x, is_steep ? x : y, depth);
    }
}

static bool misses_tile(const pen *pen, const projected_vertex ends[2])
{
    const int32_t margin = (int32_t)(pen->frame->line_width * SUBPIXELS);
    const int32_t right = TILE_WIDTH * SUBPIXELS + margin,
                  bottom = TILE_HEIGHT * SUBPIXELS + margin;
    return (ends[0].x < -margin && ends[1].x < -margin) ||
           (ends[0].x > right && ends[1].x > right) ||
           (ends[0].y < -margin && ends[1].y < -margin) ||
           (ends[0].y > bottom && ends[1].y > bottom);
}

static void draw_line(const pen *pen, uint32_t from, uint32_t to)
{
    projected_vertex ends[2] = {pen->tile->bench.vertices[from], pen->tile->bench.vertices[to]};
    if ((ends[0].cell & ends[1].cell) >> OUTCODE_SHIFT & OUTSIDE_ONE_PLANE)
        return;
    if ((ends[0].cell | ends[1].cell) >> OUTCODE_SHIFT & OUTSIDE_CLIP_VOLUME &&
        !clip_line(pen->frame, pen->tile, from, to, ends))
        return;
    if (misses_tile(pen, ends))
        return;
    const bool is_steep = abs(ends[1].y - ends[0].y) > abs(ends[1].x - ends[0].x);
    for (uint32_t i = 0; is_steep && i < 2; i++)
        ends[i] = (projected_vertex){ends[i].y, ends[i].x, ends[i].depth, 0};
    // Always the same way along, so that the two faces on an edge tie at every pixel of it.
    const bool is_backward = ends[1].x < ends[0].x;
    walk_line(pen, ends[is_backward], ends[!is_backward], is_steep);
}

static bool is_front_face(const frame *frame, const cluster *cluster, uint32_t element)
{
    const vertex *vertices = frame->model->vertices + cluster->first_vertex;
    const vector a = vector_from_floats(vertices[element_corner(element, 0)].position);
    const vector b = vector_from_floats(vertices[element_corner(element, 1)].position);
    const vector c = vector_from_floats(vertices[element_corner(element, 2)].position);
    const view *view = &frame->view;
    const vector to_eye = vector_subtract(
        vector_from_floats(view->eye),
        vector_scale(vector_subtract(a, vector_from_floats(view->pivot)), view->eye[3]));
    return vector_dot(vector_cross(vector_subtract(b, a), vector_subtract(c, a)), to_eye) > 0;
}

static void draw_element(const pen *pen, element_kind kind, uint32_t element,
                         bool is_plotted[CLUSTER_MAX_VERTICES])
{
    if (kind == POINTS || pen->frame->look.style == TUMBLE_POINTS) {
        for (uint32_t i = 0; i < corner_count(kind); i++) {
            const uint32_t number = element_corner(element, i);
            if (!is_plotted[number])
                draw_point(pen, &pen->tile->bench.vertices[number]);
            is_plotted[number] = true;
        }
        return;
    }
    for (uint32_t i = 0; i < (kind == LINES ? 1 : 3); i++)
        if (!(element >> (ELEMENT_DIAGONAL_SHIFT + i) & 1))
            draw_line(pen, element_corner(element, i), element_corner(element, (i + 1) % 3));
}

void rasterize_lines_and_points(const frame *frame, tile *tile, uint32_t cluster_number)
{
    const tumble_model *model = frame->model;
    const cluster *cluster = &model->clusters[cluster_number];
    const element_kind kind = cluster_element_kind(cluster);
    const float lift = frame->line_lift;
    pen pen = {
        .frame = frame,
        .tile = tile,
        .depth_scale = frame->view.is_orthographic ? 1 : 1 + lift,
        .depth_offset = frame->view.is_orthographic ? lift : 0,
    };
    bool is_plotted[CLUSTER_MAX_VERTICES] = {0};
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const uint32_t element = model->elements[cluster->first_element + i];
        if (is_hidden(frame, model_surface(model, cluster, i)) ||
            (kind == TRIANGLES && frame->look.cull_back_faces &&
             !is_front_face(frame, cluster, element)))
            continue;
        pen.id = (int32_t)(cluster_number << CLUSTER_BITS | i);
        draw_element(&pen, kind, element, is_plotted);
    }
}
