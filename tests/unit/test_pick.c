#include "inspect/pick.h"
#include "support/shapes.h"
#include "support/texture.h"

static const tumble_look plain = {0};

static tumble_ray downward(double x, double y, double z)
{
    return (tumble_ray){.origin = {x, y, z}, .direction = {0, 0, -3}};
}

// The z that the ray hits, or infinity for a miss.
static double height_hit(const tumble_model *model, tumble_look look, tumble_ray ray)
{
    pick_hit hit;
    return pick(model, &look, &ray, &hit) ? hit.point.z : INFINITY;
}

// One from z = 0 to 1, and one from 2 to 3.
static tumble_model *stacked_boxes(double x, double y)
{
    shape shape = {0};
    shape_box(&shape, (vector){x, y, 0}, (vector){x + 1, y + 1, 1});
    shape_next_part(&shape);
    shape_box(&shape, (vector){x, y, 2}, (vector){x + 1, y + 1, 3});
    return shape_model(&shape);
}

static void the_nearest_face_is_hit_at_survey_coordinates(void **state)
{
    (void)state;
    tumble_model *model = stacked_boxes(512345, 5412345);
    const tumble_ray ray = downward(512345.123, 5412345.456, 10);
    pick_hit hit;
    assert_true(pick(model, &plain, &ray, &hit));
    assert_near(vector_length(vector_subtract(hit.point, (vector){512345.123, 5412345.456, 3})), 0,
                1e-6);
    assert_near(hit.distance, 7, 1e-6);
    assert_true(hit.part == 1 && hit.material == 1 && hit.corner_count == 3 && !hit.is_cap);
    assert_true(isinf(height_hit(model, plain, downward(512344.999, 5412345.5, 10))));
    tumble_model_destroy(model);
}

static void hidden_culled_and_passed_faces_are_not_hit(void **state)
{
    (void)state;
    tumble_model *model = stacked_boxes(0, 0);
    const tumble_ray inside = downward(0.3, 0.6, 2.5);
    const tumble_look hiding = {.hidden_parts = (bool[]){false, true}};
    assert_near(height_hit(model, hiding, downward(0.3, 0.6, 10)), 1, 1e-9);
    assert_near(height_hit(model, plain, inside), 2, 1e-9);
    assert_near(height_hit(model, (tumble_look){.cull = TUMBLE_CULL_BACK}, inside), 1, 1e-9);
    tumble_model_destroy(model);
}

static void a_section_shows_its_cap_and_what_is_beyond(void **state)
{
    (void)state;
    tumble_model *model = stacked_boxes(0, 0);
    const tumble_ray ray = downward(0.3, 0.6, 10);
    pick_hit hit;
    assert_true(pick(model, &(tumble_look){.section = {0, 0, 2, 5}}, &ray, &hit));
    assert_near(hit.point.z, 2.5, 1e-5);
    assert_true(hit.is_cap && hit.part == 1);
    assert_near(height_hit(model, (tumble_look){.section = {0, 0, 1, 1.5}}, ray), 1, 1e-9);
    assert_near(height_hit(model, (tumble_look){.section = {0, 0, -1, -2.5}}, ray), 3, 1e-9);
    assert_true(isinf(height_hit(model, (tumble_look){.section = {1, 0, 0, 0.2}}, ray)));
    tumble_model_destroy(model);
}

static void no_ray_slips_through_a_vertex_or_an_edge(void **state)
{
    (void)state;
    shape shape = {0};
    shape_torus(&shape, 3, 1, 40, 20);
    tumble_model *model = shape_model(&shape);
    for (uint32_t i = 0; i + 1 < 2 * model->geometries->view.vertex_count - 1; i++) {
        const vector aim =
            vector_add(vector_from_floats(model->geometries->vertices[i / 2].position),
                       vector_from_floats(model->geometries->vertices[(i + 1) / 2].position));
        const vector inside = {3, 0.1, 0.2};
        tumble_ray ray = {0};
        vector_store(ray.origin, inside);
        vector_store(ray.direction, vector_subtract(vector_scale(aim, 0.5), inside));
        assert_true(isfinite(height_hit(model, plain, ray)));
    }
    tumble_model_destroy(model);
}

// The top left quarter of the upper square is a hole.
static void a_ray_passes_through_a_cut_out(void **state)
{
    (void)state;
    shape shape = {0};
    for (int z = 1; z >= 0; z--) {
        shape_quad(&shape, (vector){0, 0, z}, (vector){1, 0, z}, (vector){1, 1, z},
                   (vector){0, 1, z});
        if (z)
            shape_next_part(&shape);
    }
    scene scene = shape_scene(&shape);
    uint32_t *corners = scene.meshes->elements[TRIANGLES].texcoords =
        memory_allocate(12, sizeof *corners);
    scene.meshes->texcoords = memory_allocate(12, sizeof *scene.meshes->texcoords);
    for (uint32_t i = 0; i < 12; i++) {
        corners[i] = scene.meshes->texcoord_count++;
        scene.meshes->texcoords[i][0] = (float)scene.meshes->positions[i][0] - 3;
        scene.meshes->texcoords[i][1] = (float)scene.meshes->positions[i][1];
    }
    scene.metadata.textures = memory_allocate(1, sizeof(texture *));
    scene.metadata.materials[0].maps[MAP_BASE_COLOR].texture =
        scene.metadata.textures[scene.metadata.texture_count++] =
            texture_of((image){(uint32_t[]){0, ~0u, ~0u, ~0u}, 2, 2});
    tumble_model *model = scene_model(scene);
    assert_near(height_hit(model, plain, downward(0.25, 0.75, 5)), 0, 1e-9);
    assert_near(height_hit(model, plain, downward(0.75, 0.75, 5)), 1, 1e-9);
    assert_near(height_hit(model, plain, downward(0.25, 0.25, 5)), 1, 1e-9);
    tumble_model_destroy(model);
}

static void an_invisible_face_is_passed_through(void **state)
{
    (void)state;
    shape shape = {0};
    shape_triangle(&shape, (vector){0, 0, 1}, (vector){4, 0, 1}, (vector){0, 4, 1});
    shape_next_part(&shape);
    shape_triangle(&shape, (vector){0, 0, 0}, (vector){4, 0, 0}, (vector){0, 4, 0});
    scene scene = shape_scene(&shape);
    scene.metadata.materials[0].opacity = 0;
    tumble_model *model = scene_model(scene);
    assert_near(height_hit(model, plain, downward(1, 1, 5)), 0, 1e-9);
    tumble_model_destroy(model);
}

static void lines_and_points_are_hit_within_the_radius(void **state)
{
    (void)state;
    for (element_kind kind = POINTS; kind <= LINES; kind++) {
        shape shape = {0};
        shape_triangle(&shape, (vector){0, 0, 1}, (vector){4, 0, 1}, (vector){9, 9, 9});
        scene scene = shape_scene(&shape);
        scene.meshes->elements[kind] = scene.meshes->elements[TRIANGLES];
        scene.meshes->elements[kind].count = kind == POINTS ? 2 : 1;
        scene.meshes->elements[TRIANGLES] = (mesh_elements){0};
        tumble_model *model = scene_model(scene);

        tumble_ray ray = downward(3.94, 0.08, 11);
        ray.radius = 0.07;
        pick_hit hit;
        assert_false(pick(model, &plain, &ray, &hit));
        ray.radius_slope = 0.004;
        assert_true(pick(model, &plain, &ray, &hit));
        const vector expected = {kind == POINTS ? 4 : 3.94, 0, 1};
        assert_near(vector_length(vector_subtract(hit.point, expected)), 0, 1e-9);
        tumble_model_destroy(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_face_is_hit_at_survey_coordinates),
        cmocka_unit_test(hidden_culled_and_passed_faces_are_not_hit),
        cmocka_unit_test(a_section_shows_its_cap_and_what_is_beyond),
        cmocka_unit_test(no_ray_slips_through_a_vertex_or_an_edge),
        cmocka_unit_test(a_ray_passes_through_a_cut_out),
        cmocka_unit_test(an_invisible_face_is_passed_through),
        cmocka_unit_test(lines_and_points_are_hit_within_the_radius),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
