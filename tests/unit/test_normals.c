#include "mesh/normals.h"

#include "math/vector.h"
#include "os/memory.h"
#include "support/random.h"
#include "support/test.h"

#include <string.h>

static mesh with_room_for(uint32_t triangle_count)
{
    return (mesh){
        .positions = memory_allocate(3 * triangle_count, sizeof(double[3])),
        .elements[TRIANGLES].positions = memory_allocate(3 * triangle_count, sizeof(uint32_t)),
    };
}

// With positions of its own, so that every edge is a seam.
static void add_triangle(mesh *mesh, vector a, vector b, vector c)
{
    const vector corners[] = {a, b, c};
    for (int i = 0; i < 3; i++) {
        mesh->elements[TRIANGLES].positions[mesh->position_count] = mesh->position_count;
        vector_store(mesh->positions[mesh->position_count++], corners[i]);
    }
    mesh->elements[TRIANGLES].count++;
}

static vector on_circle(uint32_t step, uint32_t step_count, double radius, double z)
{
    const double angle = 2 * M_PI * (step % step_count) / step_count;
    return (vector){radius * cos(angle), radius * sin(angle), z};
}

// Each side is two triangles of wall, and then one of each cap.
static mesh make_prism(uint32_t side_count, double size)
{
    mesh mesh = with_room_for(4 * side_count);
    for (uint32_t i = 0; i < side_count; i++) {
        const vector a = on_circle(i, side_count, size, 0),
                     b = on_circle(i + 1, side_count, size, 0);
        const vector c = {b.x, b.y, 5 * size}, d = {a.x, a.y, 5 * size};
        add_triangle(&mesh, a, b, c);
        add_triangle(&mesh, a, c, d);
        add_triangle(&mesh, (vector){0}, b, a);
        add_triangle(&mesh, (vector){0, 0, 5 * size}, d, c);
    }
    return mesh;
}

static vector on_rough_torus(uint32_t u, uint32_t v, uint32_t side, double roughness)
{
    uint64_t seed = u % side * side + v % side;
    const vector tube = on_circle(v, side, 1 + random_between(&seed, -roughness, roughness), 0);
    return on_circle(u, side, 2 + tube.x, tube.y);
}

static mesh make_scan(uint32_t side, double roughness, bool is_doubled)
{
    mesh mesh = with_room_for(4 * side * side);
    for (uint32_t i = 0; i < 2 * side * side; i++) {
        const uint32_t u = i / 2 / side, v = i / 2 % side, half = i % 2;
        const vector a = on_rough_torus(u, v, side, roughness);
        const vector b = on_rough_torus(u + 1, v + half, side, roughness);
        const vector c = on_rough_torus(u + 1 - half, v + 1, side, roughness);
        add_triangle(&mesh, a, b, c);
        if (is_doubled)
            add_triangle(&mesh, a, c, b);
    }
    return mesh;
}

static void generate(mesh *mesh, const uint32_t *groups, uint32_t threads)
{
    pool *pool = pool_create(threads);
    assert_true(normals_generate(mesh, groups, pool));
    pool_destroy(pool);
}

static vector position_at(const mesh *mesh, uint32_t corner)
{
    return vector_from(mesh->positions[mesh->elements[TRIANGLES].positions[corner]]);
}

static vector normal_at(const mesh *mesh, uint32_t corner)
{
    const uint32_t index = mesh->elements[TRIANGLES].normals[corner];
    assert_true(index < mesh->normal_count);
    return vector_from_floats(mesh->normals[index]);
}

static vector face_normal_at(const mesh *mesh, uint32_t corner)
{
    const uint32_t first = corner / 3 * 3;
    const vector a = position_at(mesh, first);
    return vector_normalize(vector_cross(vector_subtract(position_at(mesh, first + 1), a),
                                         vector_subtract(position_at(mesh, first + 2), a)));
}

static void assert_normal(const mesh *mesh, uint32_t corner, vector expected)
{
    assert_near(vector_length(vector_subtract(normal_at(mesh, corner), expected)), 0, 1e-5);
}

static void boxes_nuts_and_chamfers_are_sharp_at_any_size(void **state)
{
    (void)state;
    const double sizes[] = {1e-9, 1, 1e13};
    for (uint32_t i = 0; i < 9; i++) {
        mesh mesh = make_prism(4 + i / 3 * 2, sizes[i % 3]);
        generate(&mesh, NULL, 1);
        for (uint32_t corner = 0; corner < mesh.position_count; corner++)
            assert_normal(&mesh, corner, face_normal_at(&mesh, corner));
        mesh_free(&mesh);
    }
}

// The larger has a vertex with a quarter of a million triangles in the middle of each cap.
static void a_cylinder_has_a_round_wall_and_flat_caps(void **state)
{
    (void)state;
    const uint32_t side_counts[] = {12, 250000};
    for (size_t i = 0; i < COUNT_OF(side_counts); i++) {
        mesh mesh = make_prism(side_counts[i], 1);
        generate(&mesh, NULL, 2);
        for (uint32_t corner = 0; corner < mesh.position_count; corner++) {
            const vector at = position_at(&mesh, corner);
            assert_normal(&mesh, corner,
                          corner % 12 < 6 ? (vector){at.x, at.y, 0}
                                          : face_normal_at(&mesh, corner));
        }
        mesh_free(&mesh);
    }
}

// Its tube bends by 45 degrees at each step, give or take the roughness.
static void a_coarse_scan_is_smooth_across_its_seams(void **state)
{
    (void)state;
    mesh mesh = make_scan(8, 0.05, false);
    generate(&mesh, NULL, 1);
    for (uint32_t a = 0; a < mesh.position_count; a++)
        for (uint32_t b = 0; b < a; b++)
            if (vector_length(vector_subtract(position_at(&mesh, a), position_at(&mesh, b))) == 0)
                assert_normal(&mesh, a, normal_at(&mesh, b));
    mesh_free(&mesh);
}

static void each_side_of_a_doubled_surface_is_smooth_by_itself(void **state)
{
    (void)state;
    mesh single = make_scan(20, 0.01, false), doubled = make_scan(20, 0.01, true);
    generate(&single, NULL, 1);
    generate(&doubled, NULL, 1);
    for (uint32_t corner = 0; corner < single.position_count; corner++) {
        const vector front = normal_at(&single, corner);
        assert_normal(&doubled, corner / 3 * 6 + corner % 3, front);
        assert_normal(&doubled, corner / 3 * 6 + 3 + (3 - corner % 3) % 3, vector_scale(front, -1));
    }
    mesh_free(&single);
    mesh_free(&doubled);
}

static void a_heap_of_coincident_triangles_keeps_its_two_normals(void **state)
{
    (void)state;
    enum { COUNT = 200000 };
    mesh mesh = with_room_for(COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        add_triangle(&mesh, (vector){0}, (vector){1 - i % 2, i % 2, 0},
                     (vector){i % 2, 1 - i % 2, 0});
    generate(&mesh, NULL, 2);
    for (uint32_t corner = 0; corner < 3 * COUNT; corner++)
        assert_normal(&mesh, corner, (vector){0, 0, corner / 3 % 2 ? -1 : 1});
    mesh_free(&mesh);
}

// Two triangles that share corners 0 and 3. The first faces +z, and the second leans from it.
static mesh make_fold(double degrees)
{
    const double angle = degrees * M_PI / 180;
    mesh mesh = with_room_for(2);
    add_triangle(&mesh, (vector){0}, (vector){0, 1, 0}, (vector){-1, 0, 0});
    add_triangle(&mesh, (vector){0}, (vector){cos(angle), 0, -sin(angle)}, (vector){0, 1, 0});
    mesh.elements[TRIANGLES].positions[3] = 0;
    mesh.elements[TRIANGLES].positions[5] = 1;
    return mesh;
}

static void smoothing_groups_override_the_angle(void **state)
{
    (void)state;
    const struct {
        double fold, lean;
        uint32_t groups[2];
    } cases[] = {{90, 45, {7, 7}}, {10, 0, {1, 2}}, {10, 0, {0, 0}}, {180, 0, {1, 1}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mesh mesh = make_fold(cases[i].fold);
        generate(&mesh, cases[i].groups, 1);
        const double lean = cases[i].lean * M_PI / 180;
        assert_normal(&mesh, 0, (vector){sin(lean), 0, cos(lean)});
        mesh_free(&mesh);
    }
}

static void a_corner_with_a_normal_keeps_it(void **state)
{
    (void)state;
    mesh mesh = make_fold(90);
    mesh.normals = memory_zeroed(1, sizeof *mesh.normals);
    mesh.normals[0][1] = 3;
    mesh.normal_count = 1;
    uint32_t *indices = mesh.elements[TRIANGLES].normals = memory_allocate(6, sizeof *indices);
    memset(indices, 0xff, 6 * sizeof *indices);
    indices[1] = 0;
    generate(&mesh, NULL, 1);
    for (uint32_t corner = 0; corner < 6; corner++)
        assert_normal(&mesh, corner,
                      corner == 1 ? (vector){0, 3, 0} : face_normal_at(&mesh, corner));
    mesh_free(&mesh);
}

static void triangles_without_area_spoil_nothing(void **state)
{
    (void)state;
    mesh mesh = with_room_for(3);
    add_triangle(&mesh, (vector){0}, (vector){1, 0, 0}, (vector){0, 1, 0});
    add_triangle(&mesh, (vector){0}, (vector){0}, (vector){1, 0, 0});
    add_triangle(&mesh, (vector){0}, (vector){0, 1, 0}, (vector){NAN, INFINITY, 0});
    generate(&mesh, NULL, 1);
    for (uint32_t corner = 0; corner < 3; corner++)
        assert_normal(&mesh, corner, (vector){0, 0, 1});
    mesh_free(&mesh);
}

static void the_thread_count_changes_no_bit(void **state)
{
    (void)state;
    mesh one = make_scan(120, 0.1, false), many = make_scan(120, 0.1, false);
    generate(&one, NULL, 1);
    generate(&many, NULL, 5);
    assert_true(one.normal_count > one.position_count); // Rough enough to have creases.
    assert_int_equal(one.normal_count, many.normal_count);
    assert_memory_equal(one.normals, many.normals, one.normal_count * sizeof *one.normals);
    assert_memory_equal(one.elements[TRIANGLES].normals, many.elements[TRIANGLES].normals,
                        one.position_count * sizeof(uint32_t));
    mesh_free(&one);
    mesh_free(&many);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_nuts_and_chamfers_are_sharp_at_any_size),
        cmocka_unit_test(a_cylinder_has_a_round_wall_and_flat_caps),
        cmocka_unit_test(a_coarse_scan_is_smooth_across_its_seams),
        cmocka_unit_test(each_side_of_a_doubled_surface_is_smooth_by_itself),
        cmocka_unit_test(a_heap_of_coincident_triangles_keeps_its_two_normals),
        cmocka_unit_test(smoothing_groups_override_the_angle),
        cmocka_unit_test(a_corner_with_a_normal_keeps_it),
        cmocka_unit_test(triangles_without_area_spoil_nothing),
        cmocka_unit_test(the_thread_count_changes_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
