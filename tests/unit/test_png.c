// What the PNG writer makes, libpng must read back exactly, checksums and all.
#include "support/random.h"
#include "support/test.h"
#include "write/formats.h"
#include "write/output.h"

#include <png.h>
#include <stdlib.h>

// Runs of random lengths up to `longest_run`. Each value is half as common as the one before when
// `is_skewed`, which would make Huffman's codes longer than deflate allows.
static void assert_comes_back(uint32_t width, uint32_t height, uint32_t longest_run, bool has_alpha,
                              bool is_skewed)
{
    const size_t count = (size_t)width * height;
    uint32_t *pixels = calloc(2 * count, sizeof *pixels), *read = pixels + count;
    assert_non_null(pixels);
    uint64_t seed = count + longest_run;
    uint32_t step = 0;
    for (size_t i = 0, left = 0; i < count; i++, left--) {
        if (left == 0) {
            left = 1 + random_below(&seed, longest_run);
            step = (uint32_t)random_bits(&seed);
            step = is_skewed ? (uint32_t)__builtin_ctz(step | 1u << 31) : step;
        }
        pixels[i] = ((i >= width ? pixels[i - width] : 0) + step) | (has_alpha ? 0 : 0xff000000);
    }
    output output;
    assert_true(memory_stream_open(&output));
    const tumble_image image = {.pixels = pixels, .width = width, .height = height};
    assert_true(encode_png(&image, output.stream) && memory_stream_close(&output));

    png_image png = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_memory(&png, output.bytes, output.size));
    assert_int_equal(png.format, has_alpha ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB);
    png.format = PNG_FORMAT_BGRA;
    assert_true(png_image_finish_read(&png, NULL, read, 0, NULL));
    assert_int_equal(png.warning_or_error, 0);
    assert_memory_equal(read, pixels, count * sizeof *pixels);
    output_discard(&output);
    free(pixels);
}

static void any_picture_comes_back(void **state)
{
    (void)state;
    const uint32_t sizes[][2] = {{1, 1}, {1, 700}, {301, 203}, {TUMBLE_MAX_IMAGE_SIZE, 5}};
    const uint32_t runs[] = {1, 3, 200, 40000};
    for (size_t size = 0; size < 4; size++)
        for (size_t run = 0; run < 4; run++)
            for (int kind = 0; kind < 4; kind++)
                assert_comes_back(sizes[size][0], sizes[size][1], runs[run], kind & 1, kind & 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_picture_comes_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
