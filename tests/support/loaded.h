// A file in memory, read as far as a scene. Beside it are two textures, red.ppm and blue.ppm.
#pragma once

#include "load/load.h"
#include "load/reader.h"
#include "os/memory.h"
#include "support/test.h"

#include <string.h>

typedef struct loaded {
    scene scene;
    tumble_error error;
} loaded;

static inline loaded load_bytes(const char *name, const void *bytes, size_t size)
{
    const tumble_memory_file files[] = {
        {name, bytes, size},
        {"red.ppm", "P6 1 1 255\n\xff\0\0", 14},
        {"blue.ppm", "P6 1 1 255\n\0\0\xff", 14},
    };
    const tumble_load_options options = {.memory_files = files,
                                         .memory_file_count = COUNT_OF(files)};
    loaded loaded = {0};
    pool *pool = pool_create(1);
    if (!load_scene(&loaded.scene, &name, 1, &options, pool, LOAD_CHUNK_SIZE, &loaded.error))
        scene_free(&loaded.scene);
    pool_destroy(pool);
    return loaded;
}

static inline loaded load_text(const char *name, const char *text)
{
    return load_bytes(name, text, strlen(text));
}

// Corners are counted through all the triangles.
static inline const double *loaded_position(const loaded *loaded, uint32_t corner)
{
    const mesh *mesh = loaded->scene.meshes;
    static const double none[3] = {NAN, NAN, NAN};
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    return corner < 3 * triangles->count ? mesh->positions[triangles->positions[corner]] : none;
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no \"%s\" in \"%s\"", part, text);
}

static inline void assert_only_warning(const loaded *loaded, const char *part)
{
    const string_list *warnings = &loaded->scene.metadata.warnings;
    assert_contains(warnings->count ? warnings->items[0] : loaded->error.message, part);
    assert_int_equal(warnings->count, 1);
}

static inline void assert_refused(loaded loaded, const char *part)
{
    assert_contains(loaded.error.message, part);
    assert_int_equal(loaded.error.status, TUMBLE_ERROR_FORMAT);
}

static inline void put_number(uint8_t *bytes, uint64_t bits, size_t size, bool is_big_endian)
{
    for (size_t i = 0; i < size; i++)
        bytes[is_big_endian ? size - 1 - i : i] = (uint8_t)(bits >> 8 * i);
}

static inline uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}
