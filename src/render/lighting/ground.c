#include "render/lighting/ground.h"

#include "camera/camera.h"
#include "math/srgb.h"

enum { MARGIN = GROUND_SIZE / 2 };

// Higher than any model is, in texels.
#define EMPTY 1e6f

bool ground_place(ground *ground, const frame *frame, const subject *subject, tumble_bounds bounds)
{
    const vector up = vector_from(frame->camera.up), center = bounds_center(bounds);
    affine axes = {.z = up};
    camera_ground_axes(&frame->camera, &axes.x, &axes.y);
    const double reach = fmax(bounds_reach(bounds, axes.x), bounds_reach(bounds, axes.y));
    ground->width = 2 * (1.25 * reach + 0.5 * bounds_reach(bounds, up));
    ground->size = frame->look.draft ? DRAFT_GROUND_SIZE : GROUND_SIZE;
    // The bounds touch the model, so along an axis they already give its lowest point.
    const bool is_along_axis = fabs(up.x) + fabs(up.y) + fabs(up.z) == 1;
    const double level = is_along_axis ? vector_dot(center, up) - bounds_reach(bounds, up)
                                       : -subject_reach_along(subject, vector_scale(up, -1));

    const double per_unit = ground->size / ground->width, middle = (ground->size - 1) / 2.0;
    affine *map = &ground->to_texels;
    map->x = affine_transposed(&axes, (vector){per_unit, 0, 0});
    map->y = affine_transposed(&axes, (vector){0, per_unit, 0});
    map->z = affine_transposed(&axes, (vector){0, 0, per_unit});
    const vector shift = affine_direction(map, center);
    map->origin = (vector){middle - shift.x, middle - shift.y, -level * per_unit};

    const view *view = &frame->view;
    const affine eye = {view->right, view->up, view->back, camera_eye(&frame->camera)};
    const affine from_eye = affine_multiply(map, &eye);
    double rows[12];
    affine_store_rows(rows, &from_eye);
    for (int i = 0; i < 12; i++)
        ground->rows[i / 4][i % 4] = (float)rows[i];
    return ground->rows[2][3] > 0;
}

// Heights

static void clear_heights(ground *ground)
{
    const int32_t size = ground->size;
    for (int32_t y = 0; y < size; y++) {
        for (int32_t x = MARGIN - size / 2; x < MARGIN + size + size / 2; x++) {
            ground->tops[y][x] = 0;
            ground->undersides[y][x] = EMPTY;
        }
    }
}

// The lower camera's picture is upside down.
void ground_measure(ground *ground, vector above, vector below)
{
    const float upper = (float)affine_point(&ground->to_texels, above).z;
    const float lower = (float)affine_point(&ground->to_texels, below).z;
    const float per_unit = (float)(GROUND_SIZE / ground->width);
    clear_heights(ground);
    for (int y = 0; y < GROUND_SIZE; y++) {
        for (int x = 0; x < GROUND_SIZE; x++) {
            const float down = ground->distances[FROM_ABOVE][y][x];
            const float up = ground->distances[FROM_BELOW][GROUND_SIZE - 1 - y][x];
            if (down > 0)
                ground->tops[y][MARGIN + x] = upper - down * per_unit;
            if (up > 0)
                ground->undersides[y][MARGIN + x] = MAX(lower + up * per_unit, 0);
        }
    }
}

// A sketch takes a box of the model's trees for a solid block once the box is this many texels
// wide. Of a wider cluster it draws the triangles, until it has drawn the most that it has time
// for, and from then on only some vertices.
#define WIDEST_BLOCK 4.0
enum { MOST_DRAWN_CLUSTERS = 192, MOST_SIFTED_CLUSTERS = 4096, SPARSE_STEP = 8 };

typedef struct sketch {
    ground *ground;
    const frame *frame;
    bool skips_glass;
    uint32_t drawn_count;
    tumble_bounds box; // The box that was tested last, in texels.
} sketch;

// A point in texels, and the texel that it is in.
typedef struct corner {
    float x, y, height;
    int32_t column, row;
} corner;

// Whatever is beyond the ground's square goes to its edge, where the shadow has faded out.
static inline corner corner_at(const ground *ground, vector point)
{
    const float last = (float)(ground->size - 1);
    const float x = CLAMP((float)point.x, 0, last), y = CLAMP((float)point.y, 0, last);
    return (corner){x, y, MAX((float)point.z, 0), (int32_t)(x + 0.5f), (int32_t)(y + 0.5f)};
}

static inline void add_heights(ground *ground, int32_t column, int32_t row, float low, float high)
{
    float *top = &ground->tops[row][MARGIN + column];
    float *underside = &ground->undersides[row][MARGIN + column];
    *top = MAX(high, *top);
    *underside = MIN(low, *underside);
}

// A block fills the texels whose centres it covers, and at least one.
static void add_block(ground *ground, tumble_bounds box)
{
    const vector size = bounds_size(box), inset = {MIN(size.x, 1) / 2, MIN(size.y, 1) / 2, 0};
    const corner low = corner_at(ground, vector_add(vector_from(box.min), inset));
    const corner high = corner_at(ground, vector_subtract(vector_from(box.max), inset));
    for (int32_t row = low.row; row <= high.row; row++)
        for (int32_t column = low.column; column <= high.column; column++)
            add_heights(ground, column, row, low.height, high.height);
}

static void add_triangle(ground *ground, const corner *a, const corner *b, const corner *c)
{
    const int32_t left = MIN(a->column, MIN(b->column, c->column));
    const int32_t right = MAX(a->column, MAX(b->column, c->column));
    const int32_t top = MIN(a->row, MIN(b->row, c->row)), bottom = MAX(a->row, MAX(b->row, c->row));
    // The corners alone are enough for a small triangle.
    if (right - left < 2 && bottom - top < 2)
        return;
    const float bx = b->x - a->x, by = b->y - a->y, cx = c->x - a->x, cy = c->y - a->y;
    const float per_area = 1 / (bx * cy - by * cx);
    for (int32_t row = top; row <= bottom; row++) {
        for (int32_t column = left; column <= right; column++) {
            const float x = (float)column - a->x, y = (float)row - a->y;
            const float u = (x * cy - y * cx) * per_area, v = (bx * y - by * x) * per_area;
            const float height =
                a->height + u * (b->height - a->height) + v * (c->height - a->height);
            if (u >= 0 && v >= 0 && u + v <= 1)
                add_heights(ground, column, row, height, height);
        }
    }
}

static bool is_cut_away(const frame *frame, vector point)
{
    const double *section = frame->look.section;
    return frame->has_section && vector_dot(vector_from(section), point) > section[3];
}

// A box of the trees may hold parts that are left out and parts that are not. Among very many
// clusters there is no time to tell glass apart.
static bool needs_detail(void *context, tumble_bounds box)
{
    sketch *sketch = context;
    const frame *frame = sketch->frame;
    sketch->box = affine_bounds(&sketch->ground->to_texels, box);
    const vector size = bounds_size(sketch->box);
    if (MAX(size.x, size.y) > WIDEST_BLOCK || frame->look.hidden_parts ||
        (sketch->skips_glass && frame->pose->cluster_count <= MOST_SIFTED_CLUSTERS))
        return true;
    if (!is_cut_away(frame, bounds_center(box)))
        add_block(sketch->ground, sketch->box);
    return false;
}

static void sketch_cluster(void *context, const placement *placement, const cluster *cluster)
{
    sketch *sketch = context;
    const frame *frame = sketch->frame;
    ground *ground = sketch->ground;
    const bool *hidden = frame->look.hidden_parts;
    if (cluster_element_kind(cluster) != TRIANGLES ||
        (hidden && hidden[placement_part(placement, cluster, 0)]) ||
        is_cut_away(frame, placement_position(placement, cluster, 0)))
        return;
    const material *material = &frame->pose->materials[placement_material(placement, cluster, 0)];
    if (sketch->skips_glass && material_is_glass(material))
        return;
    // A card that lies on the ground, such as a painted shadow, is mostly clear.
    if (sketch->box.max[2] < 1 &&
        material_alpha_mode(material, placement->geometry->has_alphas) != ALPHA_OPAQUE)
        return;
    // Where the vertices outnumber the texels under them, a few of them leave no gaps to fill.
    const vector size = bounds_size(sketch->box);
    const double texel_count = (size.x + 1) * (size.y + 1);
    const bool is_dense = texel_count < cluster->vertex_count;
    const bool is_drawn = !is_dense && sketch->drawn_count++ < MOST_DRAWN_CLUSTERS;
    const bool is_crowd = frame->pose->cluster_count > MOST_DRAWN_CLUSTERS;
    const uint32_t step = is_crowd && !is_drawn ? SPARSE_STEP : 1;
    const affine from_floats = placement_from_floats(placement);
    const affine map = affine_multiply(&ground->to_texels, &from_floats);
    const vertex *vertices = placement->geometry->vertices + cluster->first_vertex;
    corner corners[CLUSTER_MAX_VERTICES];
    for (uint32_t i = 0; i < cluster->vertex_count; i += step) {
        const corner at = corners[i] =
            corner_at(ground, affine_point(&map, vector_from_floats(vertices[i].position)));
        add_heights(ground, at.column, at.row, at.height, at.height);
    }
    if (!is_drawn)
        return;
    const uint32_t *elements = geometry_elements(placement->geometry, cluster);
    for (uint32_t i = 0; i < cluster->element_count; i++)
        add_triangle(ground, &corners[element_corner(elements[i], 0)],
                     &corners[element_corner(elements[i], 1)],
                     &corners[element_corner(elements[i], 2)]);
}

void ground_sketch(ground *ground, const frame *frame, bool skips_glass)
{
    clear_heights(ground);
    pose_visit_clusters(frame->pose, needs_detail, sketch_cluster,
                        &(sketch){.ground = ground, .frame = frame, .skips_glass = skips_glass});
}

// Darkness

// Each point of the ground looks along some bearings, and takes ever longer strides along each, out
// to this share of the ground's side. These counts are a still's, and a draft has fewer.
#define REACH 0.3125f
enum { STRIDES = 12 };

// The darkness where the model hides all of the sky.
#define DARKEST 0.7f

// Glass casts this share of a solid's shadow.
#define GLASS_SHARE 0.35f

// Where the model comes within CONTACT_HEIGHT of the ground, as a share of its side, a contact
// shadow counts as up to one more sky hidden. The blur spreads that shadow out around a foot.
#define CONTACT_HEIGHT (1.0f / 64)
#define DARKEST_CONTACT 0.85f

// The share of the sky's light that comes from below a slope is the sine's square, by Lambert's
// law. This is the share between two slopes.
static inline float sky_between(float low, float high)
{
    const float lower = low * low, higher = high * high;
    return (higher - lower) / ((1 + lower) * (1 + higher));
}

// Along one bearing, the model hides the sky between the lowest slope to its underside and the
// steepest slope to its top. A whole row takes the same steps, so the compiler makes vector code.
static inline void add_bearing(const ground *ground, int size, int y, int bearing, float *hidden)
{
    float highest[GROUND_SIZE], lowest[GROUND_SIZE];
    for (int x = 0; x < size; x++) {
        highest[x] = ground->tops[y][MARGIN + x] * 4;
        lowest[x] = ground->undersides[y][MARGIN + x] * 4;
    }
    const int strides = size == GROUND_SIZE ? STRIDES : STRIDES / 2,
              bearings = GROUND_BEARINGS * size / GROUND_SIZE;
    const float cosine = ground->bearings[bearing][0], sine = ground->bearings[bearing][1];
    for (int stride = 0; stride < strides; stride++) {
        const float along = ((float)stride + (float)(bearing % 3 + 1) / 3) / (float)strides,
                    distance = 1 + (REACH * (float)size - 1) * along * along;
        const int row = y + (int)lrintf(distance * sine),
                  shift = MARGIN + (int)lrintf(distance * cosine);
        if (row < 0 || row >= size)
            break;
        const float per_distance = 1 / distance;
        for (int x = 0; x < size; x++) {
            const float top = ground->tops[row][shift + x] * per_distance,
                        underside = ground->undersides[row][shift + x] * per_distance;
            highest[x] = MAX(top, highest[x]);
            lowest[x] = MIN(underside, lowest[x]);
        }
    }
    for (int x = 0; x < size; x++) {
        const float share = sky_between(lowest[x], highest[x]);
        hidden[x] += MAX(share, 0) * (1 / (float)bearings);
    }
}

static inline void shade_row_of_size(ground *ground, int size, int y)
{
    float hidden[GROUND_SIZE];
    for (int x = 0; x < size; x++) {
        const float gap = ground->undersides[y][MARGIN + x] / (CONTACT_HEIGHT * (float)size);
        // Larger texels spread the contact shadow wider, so it is fainter.
        hidden[x] = MAX(1 - gap, 0) * ((float)size / GROUND_SIZE);
    }
    for (int bearing = 0; bearing < GROUND_BEARINGS * size / GROUND_SIZE; bearing++)
        add_bearing(ground, size, y, bearing, hidden);
    // The row is blurred, to hide the strides.
    float *blurred = ground->distances[0][y];
    blurred[0] = blurred[1] = blurred[size - 2] = blurred[size - 1] = 0;
    for (int x = 2; x < size - 2; x++)
        blurred[x] =
            (hidden[x - 2] + hidden[x + 2] + 4 * (hidden[x - 1] + hidden[x + 1]) + 6 * hidden[x]) /
            16;
}

// With a constant size, the compiler unrolls the loops.
static void shade_row(void *context, uint32_t y, uint32_t worker)
{
    (void)worker;
    ground *ground = context;
    if (ground->size == GROUND_SIZE)
        shade_row_of_size(ground, GROUND_SIZE, (int)y);
    else
        shade_row_of_size(ground, DRAFT_GROUND_SIZE, (int)y);
}

// Fades the shadow out before the square's edge.
static float fade(int place, int size)
{
    const float inward =
        saturate((float)(MIN(place, size - 1 - place) - 1) / ((float)size * 0.16f));
    return inward * inward * (3 - 2 * inward);
}

void ground_shade(ground *ground, pool *pool, bool adds_glass)
{
    const int size = ground->size;
    const int bearings = GROUND_BEARINGS * size / GROUND_SIZE;
    for (int i = 0; i < bearings; i++)
        sphere_map_bearing(ground->bearings[i], (double)i / bearings);
    pool_run(pool, (uint32_t)size, shade_row, ground);
    float fades[GROUND_SIZE];
    for (int i = 0; i < size; i++)
        fades[i] = fade(i, size);
    for (int y = 0; y < size; y++) {
        // The columns are blurred as the rows were. The outermost rows have faded out anyway.
        float(*from)[GROUND_SIZE] = ground->distances[0] + CLAMP(y, 2, size - 3);
        for (int x = 0; x < size; x++) {
            const float darkness =
                (from[-2][x] + from[2][x] + 4 * (from[-1][x] + from[1][x]) + 6 * from[0][x]) *
                (DARKEST / 16);
            const float own = MIN(darkness, DARKEST_CONTACT) * fades[x] * fades[y];
            float *to = &ground->darkness[y][x];
            *to = adds_glass ? MAX(own * GLASS_SHARE, *to) : own;
        }
    }
}
