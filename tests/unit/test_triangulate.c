// Triangles cut from an outline always have its signed area in sum. They cover it exactly when none
// of them is turned over.
#include "math/vector.h"
#include "mesh/triangulate/outline.h"
#include "mesh/triangulate/triangulate.h"
#include "os/memory.h"
#include "support/loaded.h"
#include "support/random.h"
#include "support/test.h"

enum { MAX_CORNERS = 100000 };

static struct {
    point points[MAX_CORNERS];
    uint32_t count;
} shape;

static void add(double x, double y)
{
    shape.points[shape.count++] = (point){x, y};
}

// As a fan from corner `first`, in the plane of two axes.
static mesh make_fan(uint32_t first, vector x_axis, vector y_axis)
{
    const uint32_t count = shape.count - 2;
    mesh mesh = {.positions = memory_allocate(shape.count, sizeof *mesh.positions),
                 .position_count = shape.count,
                 .diagonals = memory_allocate(count, 1)};
    mesh_elements *triangles = &mesh.elements[TRIANGLES];
    *triangles = (mesh_elements){count, memory_allocate(count, sizeof(uint32_t[3])),
                                 .texcoords = memory_allocate(count, sizeof(uint32_t[3]))};
    for (uint32_t i = 0; i < shape.count; i++)
        vector_store(mesh.positions[i], vector_add(vector_scale(x_axis, shape.points[i].x),
                                                   vector_scale(y_axis, shape.points[i].y)));
    for (uint32_t i = 0; i < 3 * count; i++) {
        const uint32_t corner = first + (i % 3 ? i / 3 + i % 3 : 0);
        triangles->positions[i] = corner < shape.count ? corner : corner - shape.count;
        triangles->texcoords[i] = triangles->positions[i] + 7;
        mesh.diagonals[i / 3] = triangulate_fan_diagonals(i / 3, count);
    }
    return mesh;
}

typedef struct outcome {
    double smallest_area;
    bool is_crossed;
} outcome;

// Checks the edges and attributes.
static outcome try_cut(uint32_t first, vector x_axis, vector y_axis)
{
    mesh mesh = make_fan(first, x_axis, y_axis);
    pool *pool = pool_create(1);
    assert_true(triangulate_concave(&mesh, pool));
    pool_destroy(pool);
    const mesh_elements *triangles = &mesh.elements[TRIANGLES];
    double smallest = INFINITY;
    uint32_t outline_count = 0;
    for (size_t i = 0; i < triangles->count; i++) {
        const uint32_t *corners = &triangles->positions[3 * i];
        const point *points = shape.points;
        smallest = fmin(smallest,
                        point_turn(points[corners[0]], points[corners[1]], points[corners[2]]) / 2);
        for (uint32_t k = 0; k < 3; k++) {
            const bool is_outline = corners[(k + 1) % 3] == (corners[k] + 1) % shape.count;
            assert_int_equal(mesh.diagonals[i] >> k & 1, !is_outline);
            assert_int_equal(triangles->texcoords[3 * i + k], corners[k] + 7);
            outline_count += is_outline;
        }
    }
    assert_int_equal(outline_count, shape.count);
    const outcome outcome = {smallest, mesh.crossed_polygon_count > 0};
    mesh_free(&mesh);
    return outcome;
}

// Of an outline that does not cross itself. Gives the area of the smallest triangle.
static double cut(uint32_t first, vector x_axis, vector y_axis)
{
    const outcome outcome = try_cut(first, x_axis, y_axis);
    assert_false(outcome.is_crossed);
    return outcome.smallest_area;
}

static double cut_flat(uint32_t first)
{
    return cut(first, (vector){1, 0, 0}, (vector){0, 1, 0});
}

// When the sweep does not give up, each edge of the outline is used once and the area is the same.
static bool sweeps(void)
{
    static outline_triangle triangles[MAX_CORNERS];
    static uint8_t edge_uses[MAX_CORNERS];
    const point *points = shape.points;
    if (sweep_cut((outline){points, shape.count}, triangles) != CUT_DONE)
        return false;
    memset(edge_uses, 0, shape.count);
    double area = 0, covered = 0;
    for (uint32_t i = 0; i < shape.count - 2; i++) {
        const uint32_t *corners = triangles[i].corners;
        covered += fabs(point_turn(points[corners[0]], points[corners[1]], points[corners[2]]));
        for (uint32_t k = 0; k < 3; k++)
            edge_uses[corners[k]] += corners[(k + 1) % 3] == (corners[k] + 1) % shape.count;
    }
    for (uint32_t i = 0; i < shape.count; i++) {
        assert_int_equal(edge_uses[i], 1);
        area += point_turn(points[0], points[i], points[(i + 1) % shape.count]);
    }
    assert_near(covered, area, 1e-9 * area);
    return true;
}

// A sweep has a direction, so the shape is given four quarter turns.
static void assert_sweeps_every_way(void)
{
    for (int turn = 0; turn < 4; turn++) {
        assert_true(sweeps());
        for (uint32_t i = 0; i < shape.count; i++)
            shape.points[i] = (point){-shape.points[i].y, shape.points[i].x};
    }
}

static void add_star(uint64_t *seed, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const double radius = random_between(seed, 0.2, 1), angle = 2 * M_PI * i / count;
        add(radius * cos(angle), radius * sin(angle));
    }
}

static void stars_in_any_plane(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (uint32_t trial = 0; trial < 2000; trial++) {
        shape.count = 0;
        add_star(&seed, 4 + trial % 40);
        double axes[6];
        for (size_t i = 0; i < COUNT_OF(axes); i++)
            axes[i] = random_between(&seed, -1, 1);
        assert_true(
            cut(random_below(&seed, shape.count), vector_from(axes), vector_from(axes + 3)) > 0);
        assert_sweeps_every_way();
    }
}

static void corners_on_a_straight_edge_leave_no_empty_triangle(void **state)
{
    (void)state;
    shape.count = 0;
    for (int i = 0; i < 4; i++)
        add(i, 0);
    for (int i = 0; i < 3; i++)
        add(4, i);
    add(4, 3);
    for (uint32_t first = 0; first < shape.count; first++) {
        assert_true(cut_flat(first) > 0);
        assert_true(cut(first, (vector){0.1, 0.7, 0.3}, (vector){-0.7, 0.1, 0.9}) > 0);
    }
    assert_sweeps_every_way();
}

static void rounded_corners_leave_no_sliver(void **state)
{
    (void)state;
    uint64_t seed = 6;
    for (uint32_t trial = 0; trial < 500; trial++) {
        shape.count = 0;
        for (int i = 0; i < 12; i++) {
            const double x = i < 6 ? i : 11 - i, y = i < 6 ? 0 : 1 + trial % 2 * (i > 8);
            add(x + random_between(&seed, -1e-5, 1e-5), y + random_between(&seed, -1e-5, 1e-5));
        }
        assert_true(cut_flat(trial / 2 % shape.count) > 0.4);
    }
}

// A wall with a row of windows on a grid, each reached from the floor along a doubled edge.
static void keyholes(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (uint32_t trial = 0; trial < 1000; trial++) {
        shape.count = 0;
        const uint32_t window_count = 1 + trial % 6;
        add(0, 0);
        for (uint32_t i = 0; i < window_count; i++) {
            const double left = 4 * i + 1, right = left + 1 + random_below(&seed, 2);
            const double low = 1 + random_below(&seed, 2), high = low + 1 + random_below(&seed, 2);
            const double foot = left - random_below(&seed, 2);
            const point path[] = {{foot, 0},    {left, low}, {left, high}, {right, high},
                                  {right, low}, {left, low}, {foot, 0}};
            for (size_t k = 0; k < COUNT_OF(path); k++)
                add(path[k].x, path[k].y);
        }
        add(4 * window_count + 1, 0);
        add(4 * window_count + 1, 5);
        add(0, 5);
        assert_true(cut_flat(random_below(&seed, shape.count)) >= 0);
        assert_sweeps_every_way();
    }
}

// The outline of a random tree of grid cells, which touches itself wherever two branches meet.
static void outlines_that_touch_themselves(void **state)
{
    (void)state;
    enum { SIZE = 7 };
    static const int step_x[] = {1, 0, -1, 0}, step_y[] = {0, 1, 0, -1};
    uint64_t seed = 3;
    for (uint32_t trial = 0; trial < 1000; trial++) {
        uint32_t links[SIZE][SIZE] = {0};
        for (int x = 0, y = 0, i = 0; i < 60; i++) {
            const uint32_t way = i ? random_below(&seed, 4) : 0;
            const int to_x = x + step_x[way], to_y = y + step_y[way];
            if (to_x < 0 || to_y < 0 || to_x >= SIZE || to_y >= SIZE)
                continue;
            if (!links[to_x][to_y]) {
                links[x][y] |= 1u << way;
                links[to_x][to_y] |= 1u << (way + 2) % 4;
            }
            x = to_x;
            y = to_y;
        }
        // Walk with a hand on the wall: through a side that is open, and along one that is not.
        shape.count = 0;
        int x = 0, y = 0, side = 3;
        do {
            if (links[x][y] >> side & 1) {
                x += step_x[side];
                y += step_y[side];
                side = (side + 3) % 4;
            } else {
                add(x + (side < 2), y + (side == 1 || side == 2));
                side = (side + 1) % 4;
            }
        } while (x || y || side != 3);
        assert_true(cut_flat(random_below(&seed, shape.count)) >= 0);
        assert_sweeps_every_way();
    }
}

// Columns between a ragged floor and a ragged ceiling on a small grid, with many corners level or
// in line.
static void level_edges_and_straight_runs(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (uint32_t trial = 0; trial < 1000; trial++) {
        shape.count = 0;
        const uint32_t width = 2 + trial % 20;
        for (uint32_t x = 0; x < width; x++)
            add(x, random_below(&seed, 3));
        for (uint32_t x = width; x-- > 0;)
            add(x, 3 + random_below(&seed, 3));
        assert_true(cut_flat(random_below(&seed, shape.count)) >= 0);
        assert_sweeps_every_way();
    }
}

static void huge_polygons(void **state)
{
    (void)state;
    enum { HALF = MAX_CORNERS / 2 };
    shape.count = 0;
    for (int i = 0; i < MAX_CORNERS; i++) {
        const double angle = 0.01 * (i < HALF ? i : MAX_CORNERS - 1 - i);
        const double radius = angle + (i < HALF ? 4 : 1);
        add(radius * cos(angle), radius * sin(angle));
    }
    assert_true(cut_flat(0) > 0);

    shape.count = 0;
    add(0, -1);
    add(MAX_CORNERS, -1);
    for (int i = MAX_CORNERS - 2; i > 0; i--)
        add(i - i % 2, (i + 1) / 2 % 2 * 1000);
    assert_true(cut_flat(0) >= 0);

    shape.count = 0;
    add_star(&(uint64_t){4}, 20000);
    assert_true(cut_flat(0) > 0);
}

// Each long spike passes the boxes of many others, so the ears give up.
static void a_star_too_slow_for_ears_is_swept(void **state)
{
    (void)state;
    shape.count = 0;
    add_star(&(uint64_t){8}, MAX_CORNERS);
    static outline_triangle triangles[MAX_CORNERS];
    assert_int_equal(ears_cut((outline){shape.points, shape.count}, 1 << 24, triangles),
                     CUT_GAVE_UP);
    assert_true(cut_flat(0) > 0);
}

static void outlines_that_cross_themselves_keep_their_edges(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (uint32_t trial = 0; trial < 300; trial++) {
        shape.count = 0;
        for (uint32_t i = 0; i < (trial ? 4 + trial % 30 : 5000); i++)
            add(random_below(&seed, 4 + trial % 2 * 1000), random_below(&seed, 1000));
        const outcome outcome = try_cut(0, (vector){1, 0, 0}, (vector){0, 1, 0});
        assert_true(outcome.is_crossed || trial > 0);
        sweeps();
    }
}

static void a_polygon_that_crosses_itself_is_reported(void **state)
{
    (void)state;
    loaded bow = load_text("bow.obj", "v 0 0 0\nv 4 0 0\nv 1 3 0\nv 2 3 0\nf 1 2 3 4\nf 1 2 4 3\n");
    assert_only_warning(&bow, "bow.obj: 1 polygon crosses itself; ");
    assert_int_equal(bow.scene.meshes->elements[TRIANGLES].count, 4);
    scene_free(&bow.scene);
}

static void a_twisted_polygon_is_not_reported(void **state)
{
    (void)state;
    loaded twist = load_text("twist.obj", "v 0 0 0\nv 4 0 0\nv 1 3 0\nv 2 3 0.2\nf 1 2 3 4\n");
    assert_int_equal(twist.scene.meshes->crossed_polygon_count, 0);
    assert_int_equal(twist.scene.meshes->elements[TRIANGLES].count, 2);
    scene_free(&twist.scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stars_in_any_plane),
        cmocka_unit_test(corners_on_a_straight_edge_leave_no_empty_triangle),
        cmocka_unit_test(rounded_corners_leave_no_sliver),
        cmocka_unit_test(keyholes),
        cmocka_unit_test(outlines_that_touch_themselves),
        cmocka_unit_test(level_edges_and_straight_runs),
        cmocka_unit_test(huge_polygons),
        cmocka_unit_test(a_star_too_slow_for_ears_is_swept),
        cmocka_unit_test(outlines_that_cross_themselves_keep_their_edges),
        cmocka_unit_test(a_polygon_that_crosses_itself_is_reported),
        cmocka_unit_test(a_twisted_polygon_is_not_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
