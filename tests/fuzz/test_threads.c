// Files large enough for every stage to share out its work. `./dev lint` runs this under TSan.
#include "fuzz/trial.h"
#include "load/reader.h"
#include "os/file.h"
#include "support/random.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 130, VERTEX_COUNT = SIDE * SIDE, SQUARE_COUNT = (SIDE - 1) * (SIDE - 1) };

// Of rough ground, which has creases.
static float coordinate(uint32_t vertex, uint32_t axis)
{
    uint64_t seed = vertex;
    const uint32_t row = vertex / SIDE;
    return (float)(axis == 0 ? vertex % SIDE : axis == 2 ? row : random_between(&seed, 0, 2));
}

static uint32_t square_corner(uint32_t square, uint32_t corner)
{
    return square + square / (SIDE - 1) + (uint32_t[]){0, SIDE, SIDE + 1, 1}[corner];
}

static void print_vertex(FILE *file, const char *before, uint32_t vertex)
{
    fprintf(file, "%s%g %g %g\n", before, coordinate(vertex, 0), coordinate(vertex, 1),
            coordinate(vertex, 2));
}

static void print_indexed(FILE *file, const char *vertex_word, const char *face_word, uint32_t base)
{
    for (uint32_t i = 0; i < VERTEX_COUNT; i++)
        print_vertex(file, vertex_word, i);
    for (uint32_t i = 0; i < 4 * SQUARE_COUNT; i++)
        fprintf(file, "%s %u", i % 4 ? "" : face_word, base + square_corner(i / 4, i % 4));
}

static void write_obj(FILE *file)
{
    print_indexed(file, "v ", "\nf", 1);
}

static void print_ply_header(FILE *file, const char *format)
{
    fprintf(file,
            "ply\nformat %s 1.0\nelement vertex %d\nproperty float x\nproperty float y\n"
            "property float z\nelement face %d\nproperty list int int vertex_indices\nend_header\n",
            format, VERTEX_COUNT, SQUARE_COUNT);
}

static void write_text_ply(FILE *file)
{
    print_ply_header(file, "ascii");
    print_indexed(file, "", "\n4", 0);
}

static void put_word(FILE *file, uint32_t word)
{
    for (int shift = 0; shift < 32; shift += 8)
        fputc((uint8_t)(word >> shift), file);
}

static void put_vertex(FILE *file, uint32_t vertex)
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        const union {
            float value;
            uint32_t bits;
        } number = {coordinate(vertex, axis)};
        put_word(file, number.bits);
    }
}

static void write_binary_ply(FILE *file)
{
    print_ply_header(file, "binary_little_endian");
    for (uint32_t i = 0; i < VERTEX_COUNT; i++)
        put_vertex(file, i);
    for (uint32_t i = 0; i < 5 * SQUARE_COUNT; i++)
        put_word(file, i % 5 ? square_corner(i / 5, i % 5 - 1) : 4);
}

static void write_text_stl(FILE *file)
{
    for (uint32_t i = 0; i < 3 * SQUARE_COUNT; i++)
        print_vertex(file, i % 3 ? "vertex " : "endloop\nouter loop\nvertex ",
                     square_corner(i / 3, i % 3));
    fputs("endloop\nendsolid\n", file);
}

static void write_binary_stl(FILE *file)
{
    fprintf(file, "%80s", "");
    put_word(file, SQUARE_COUNT);
    for (uint32_t i = 0; i < SQUARE_COUNT; i++) {
        fprintf(file, "%12s", "");
        for (uint32_t corner = 0; corner < 3; corner++)
            put_vertex(file, square_corner(i, corner));
        fputs("  ", file);
    }
}

typedef struct format {
    const char *name;
    void (*write)(FILE *file);
} format;

static void threads_change_neither_the_model_nor_the_picture(void **state)
{
    const format *format = *state;
    memory_stream file;
    assert_true(memory_stream_open(&file));
    format->write(file.stream);
    assert_true(memory_stream_close(&file));
    const trial one = {format->name, file.bytes, file.size, 1},
                many = {format->name, file.bytes, file.size, 4};
    assert_int_equal(trial_fingerprint(many, 4096), trial_fingerprint(one, LOAD_CHUNK_SIZE));
    const trial_outcome expected = trial_draw(one, 0), outcome = trial_draw(many, 0);
    assert_int_equal(outcome.error.status, TUMBLE_OK);
    assert_int_equal(outcome.warning_count, 0);
    assert_memory_equal(outcome.pixels, expected.pixels, sizeof outcome.pixels);
    free(file.bytes);
}

int main(void)
{
    static format formats[] = {
        {"text.obj", write_obj},          {"text.ply", write_text_ply},
        {"binary.ply", write_binary_ply}, {"text.stl", write_text_stl},
        {"binary.stl", write_binary_stl},
    };
    struct CMUnitTest tests[sizeof formats / sizeof *formats];
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        tests[i] =
            (struct CMUnitTest){formats[i].name, threads_change_neither_the_model_nor_the_picture,
                                .initial_state = &formats[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
