#include "support/loaded.h"

#include <stdio.h>

#define FACE "f 1 2 3\n"

static loaded load_library(const char *statements, const char *library)
{
    char model[256];
    snprintf(model, sizeof model, "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n%s", statements);
    const tumble_memory_file files[] = {
        {"in/a.obj", model, strlen(model)},
        {"in/a.mtl", library, strlen(library)},
        {"Textures/Red.ppm", "P6 1 1 255\n\xff\0\0", 14},
        {"in/a.fbm/packed.ppm", "P6 1 1 255\n\xff\0\0", 14},
        {"in/a/own.ppm", "P6 1 1 255\n\xff\0\0", 14},
        {"in/normals.ppm", "P6 2 1 255\n\x60\x80\xf8\xa0\x80\xf8", 17},
        {"in/heights.ppm", "P6 2 1 255\n\xc8\xc8\xc8\xcc\xcc\xcc", 17},
    };
    const tumble_load_options options = {.memory_files = files,
                                         .memory_file_count = COUNT_OF(files)};
    loaded loaded = {0};
    pool *pool = pool_create(2);
    assert_true(
        load_scene(&loaded.scene, &files[0].name, 1, &options, pool, LOAD_CHUNK_SIZE, NULL));
    pool_destroy(pool);
    return loaded;
}

// Its textures are only good for comparing with NULL.
static material parse(const char *statements)
{
    char library[256];
    snprintf(library, sizeof library, "newmtl a\n%s", statements);
    loaded loaded = load_library("usemtl a\n" FACE, library);
    assert_int_equal(loaded.scene.metadata.warnings.count, 0);
    material material = loaded.scene.metadata.materials[0];
    static const texture some_texture;
    material.maps[MAP_BASE_COLOR].texture =
        material.maps[MAP_BASE_COLOR].texture ? &some_texture : NULL;
    material.maps[MAP_NORMAL].texture = material.maps[MAP_NORMAL].texture ? &some_texture : NULL;
    scene_free(&loaded.scene);
    return material;
}

static void reads_colors(void **state)
{
    (void)state;
    assert_near(parse("kd 0,25 \\\n 0,5 1 # note").base_color[1], 0.5, 0);
    assert_near(parse("Kd 255 51 0").base_color[1], 0.2, 1e-6);
    assert_near(parse("Kd spectral ident.rfl 1").base_color[1], 0.8, 1e-6);
    assert_near(parse("Ke 16 8 4").pbr.emission[1], 0.214, 1e-3);
}

static void reads_the_finish(void **state)
{
    (void)state;
    const pbr plain = material_default().pbr, glossy = parse("Ks 0.5\nNs 248").pbr;
    assert_near(glossy.roughness, 0.3, 1e-6);
    assert_near(glossy.reflectance[2], 0.04, 1e-6);
    assert_near(parse("illum 1\nKs 0.5\nNs 248").pbr.roughness, plain.roughness, 0);
    assert_near(parse("Ks 0\nNs 248").pbr.roughness, plain.roughness, 0);
    const pbr metal = parse("Pr 0.25\nPm 0.75\nKs 1\nNs 900").pbr;
    assert_near(metal.roughness, 0.25, 0);
    assert_near(metal.metallic, 0.75, 0);
    const material mapped = parse("Pr 0.5\nmap_Pr red.ppm\nmap_Pm red.ppm\nmap_Ke red.ppm");
    assert_true(mapped.pbr.roughness == 1 && mapped.pbr.metallic == 1 &&
                mapped.pbr.emission[0] == 1);
    for (map_kind map = MAP_ROUGHNESS; map <= MAP_EMISSION; map++)
        assert_non_null(mapped.maps[map].texture);
}

static void reads_opacity(void **state)
{
    (void)state;
    assert_near(parse("Tr 0.25").opacity, 0.75, 0);
    assert_near(parse("Tr 1").opacity, 1, 0);
    assert_near(parse("d -halo 0.5\nTr 0").opacity, 0.5, 0);
    assert_near(parse("d 100").opacity, 1, 0);
}

static void reads_options_at_either_end(void **state)
{
    (void)state;
    const texture_map map =
        parse("map_Kd -s 2 -mm 0 1 red.ppm -o -0,5 3 0 -CLAMP on").maps[MAP_BASE_COLOR];
    assert_non_null(map.texture);
    assert_memory_equal(map.scale, ((float[]){2, 1}), sizeof map.scale);
    assert_memory_equal(map.offset, ((float[]){-0.5f, 3}), sizeof map.offset);
    assert_true(map.wrap[0] == WRAP_CLAMP && map.wrap[1] == WRAP_CLAMP);
    assert_non_null(parse("map_Kd -clamp red.ppm").maps[MAP_BASE_COLOR].texture);
    assert_non_null(parse("map_Kd packed.ppm\nmap_d own.ppm").maps[MAP_BASE_COLOR].texture);
    assert_null(parse("map_Kd -s 1 1 1\nmap_d # none\nbump .").maps[MAP_BASE_COLOR].texture);
}

static void tells_normal_maps_by_content(void **state)
{
    (void)state;
    assert_non_null(parse("map_Bump normals.ppm").maps[MAP_NORMAL].texture);
    assert_non_null(parse("norm normals.ppm\nbump heights.ppm").maps[MAP_NORMAL].texture);
    assert_near(parse("bump normals.ppm -bm 0.5").normal_strength, 0.5, 0);
    assert_non_null(parse("norm heights.ppm").maps[MAP_NORMAL].texture);
    assert_null(parse("bump heights.ppm").maps[MAP_NORMAL].texture);
    assert_null(parse("map_Kd red.ppm\nmap_bump red.ppm").maps[MAP_NORMAL].texture);
}

static void an_unreadable_value_is_skipped(void **state)
{
    (void)state;
    loaded loaded = load_library("usemtl a\n" FACE, "newmtl a\nKd 1 0 0\nKd nan 1 1\n");
    assert_only_warning(&loaded, "in/a.mtl:3: 'Kd nan 1 1'");
    assert_near(loaded.scene.metadata.materials[0].base_color[0], 1, 0);
    scene_free(&loaded.scene);
}

static void matches_names_exactly_and_then_loosely(void **state)
{
    (void)state;
    loaded loaded =
        load_library("usemtl old_oak\n" FACE "usemtl \"OLD OAK\" # wood\n" FACE
                     "usemtl Paint #2\n" FACE "usemtl (null)\n" FACE,
                     "newmtl Old oak\nPm 0.5\nnewmtl old_oak\nPm 1\nnewmtl Paint #1\nPm 0.25\n");
    const material *materials = loaded.scene.metadata.materials;
    assert_near(materials[0].pbr.metallic, 1, 0);
    assert_near(materials[1].pbr.metallic, 0.5, 0);
    assert_near(materials[2].pbr.metallic, 0, 0);
    assert_only_warning(&loaded, "in/a.obj:9: material 'Paint #2' is not defined");
    scene_free(&loaded.scene);
}

static void reads_each_used_texture_once(void **state)
{
    (void)state;
    loaded loaded =
        load_library("usemtl a\n" FACE "usemtl b\n" FACE,
                     "newmtl a\nmap_Kd red.ppm\nnewmtl b\nmap_Kd ..\\textures\\RED.ppm\n"
                     "newmtl unused\nmap_Kd lost.png\n");
    const metadata *metadata = &loaded.scene.metadata;
    assert_int_equal(metadata->warnings.count, 0);
    assert_int_equal(metadata->texture_count, 1);
    assert_ptr_equal(metadata->materials[1].maps[MAP_BASE_COLOR].texture, metadata->textures[0]);
    static const char *const paths[] = {"in/a.obj", "in/a.mtl", "Textures/Red.ppm"};
    assert_int_equal(metadata->source_paths.count, COUNT_OF(paths));
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_string_equal(metadata->source_paths.items[i], paths[i]);
    scene_free(&loaded.scene);
}

static void a_folder_name_does_not_join_the_next_line(void **state)
{
    (void)state;
    assert_non_null(parse("map_Ka C:\\my maps\\\nmap_Kd red.ppm").maps[MAP_BASE_COLOR].texture);
    assert_near(parse("map_Kd maps\\red.ppm \\\n-s 2 2").maps[MAP_BASE_COLOR].scale[0], 2, 0);
    assert_near(parse("Kd 0\\\n1 0").base_color[1], 1, 0);
}

static void spellings_of_one_material_are_listed_once(void **state)
{
    (void)state;
    loaded loaded =
        load_library("usemtl red # the lid\n" FACE "usemtl RED\n" FACE "usemtl b\n" FACE,
                     "newmtl b\nnewmtl red\n");
    const string_list *names = &loaded.scene.metadata.material_names;
    assert_int_equal(names->count, 2);
    assert_string_equal(names->items[0], "red");
    const mesh_elements *triangles = &loaded.scene.meshes->elements[TRIANGLES];
    assert_int_equal(triangles->run_count, 3);
    for (uint32_t i = 0; i < 3; i++)
        assert_int_equal(triangles->runs[i].material, i / 2);
    scene_free(&loaded.scene);
}

static void textures_that_no_usemtl_asks_for_are_explained(void **state)
{
    (void)state;
    loaded loaded = load_library("vt 0 0\nf 1/1 2/1 3/1\n", "newmtl a\nmap_Kd red.ppm\n");
    assert_only_warning(&loaded, "in/a.obj: no face follows a usemtl");
    scene_free(&loaded.scene);
    loaded = load_library("vt 0 0\nf 1/1 2/1 3/1\n", "newmtl a\nKd 1 0 0\n");
    assert_int_equal(loaded.scene.metadata.warnings.count, 0);
    scene_free(&loaded.scene);
}

static void blender_s_colors_are_linear(void **state)
{
    (void)state;
    static const char *const libraries[] = {
        "# Blender MTL File: 'None'\nnewmtl a\nKd 0.214 0 1\nKe 0.5 3 0\n",
        "# For Blender\nnewmtl a\nKd 0.214 0 1\nKe 0.5 0 0\n",
    };
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        loaded loaded = load_library("usemtl a\n" FACE, libraries[i]);
        const material *material = loaded.scene.metadata.materials;
        assert_near(material->base_color[0], i == 0 ? 0.5 : 0.214, 1e-3);
        assert_near(material->pbr.emission[0], i == 0 ? 0.5 : 0.214, 1e-3);
        assert_near(material->pbr.emission[1], i == 0 ? 3 : 0, 0);
        scene_free(&loaded.scene);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_colors),
        cmocka_unit_test(blender_s_colors_are_linear),
        cmocka_unit_test(reads_the_finish),
        cmocka_unit_test(reads_opacity),
        cmocka_unit_test(reads_options_at_either_end),
        cmocka_unit_test(tells_normal_maps_by_content),
        cmocka_unit_test(an_unreadable_value_is_skipped),
        cmocka_unit_test(matches_names_exactly_and_then_loosely),
        cmocka_unit_test(reads_each_used_texture_once),
        cmocka_unit_test(a_folder_name_does_not_join_the_next_line),
        cmocka_unit_test(spellings_of_one_material_are_listed_once),
        cmocka_unit_test(textures_that_no_usemtl_asks_for_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
