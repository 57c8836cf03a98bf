// What must hold for any image file. The arguments are the samples.
#include "fuzz/image_trial.h"
#include "load/image/sources.h"
#include "load/image/texels.h"
#include "load/source.h"
#include "os/memory.h"
#include "support/random.h"
#include "support/test.h"

#include <stdio.h>
#include <turbojpeg.h>

enum { MAX_PIXELS = 1 << 16 };

static tumble_memory_file samples[64];
static size_t sample_count;

// The allocation after this many more fails, once; a negative number is never.
static int allocations_left = -1;

static bool may_allocate(void)
{
    return allocations_left < 0 || allocations_left-- > 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names.
void *__real_malloc(size_t size), *__real_realloc(void *memory, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);

void *__wrap_malloc(size_t size)
{
    return may_allocate() ? __real_malloc(size) : NULL;
}

void *__wrap_realloc(void *memory, size_t size)
{
    return may_allocate() ? __real_realloc(memory, size) : NULL;
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    return may_allocate() ? __real_posix_memalign(memory, alignment, size) : 1;
}
// NOLINTEND(bugprone-reserved-identifier)

static image_outcome try_sample(const tumble_memory_file *sample)
{
    return image_trial((byte_span){sample->bytes, sample->size}, MAX_PIXELS);
}

// From a copy of exactly that size, so that ASan sees a read past its end.
static void every_truncation_is_decoded_or_refused(void **state)
{
    (void)state;
    for (size_t i = 0; i < sample_count; i++) {
        const tumble_status whole = try_sample(&samples[i]).error.status;
        assert_true(whole == TUMBLE_OK || whole == TUMBLE_ERROR_UNSUPPORTED);
        for (size_t size = 1; size < samples[i].size; size++) {
            uint8_t *copy = memcpy(malloc(size), samples[i].bytes, size);
            const tumble_error error = image_trial((byte_span){copy, size}, MAX_PIXELS).error;
            free(copy);
            if (error.status == TUMBLE_ERROR_MEMORY || (error.status && !error.message[0]))
                fail_msg("%zu bytes of %s: status %d", size, samples[i].name, error.status);
        }
    }
}

static void every_failing_allocation_is_an_error_or_changes_nothing(void **state)
{
    (void)state;
    for (size_t i = 0; i < sample_count; i++) {
        const image_outcome expected = try_sample(&samples[i]);
        for (int allowed = 0, has_failed = true; has_failed; allowed++) {
            allocations_left = allowed;
            const image_outcome outcome = try_sample(&samples[i]);
            has_failed = allocations_left < 0;
            allocations_left = -1;
            if (outcome.error.status != TUMBLE_ERROR_MEMORY &&
                (outcome.error.status != expected.error.status || outcome.hash != expected.hash))
                fail_msg("%s without allocation %d: %s", samples[i].name, allowed,
                         outcome.error.message);
        }
    }
}

static void so_is_one_among_tiles_and_masks(void **state)
{
    (void)state;
    static const char obj[] =
        "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n";
    static const char mtl[] = "newmtl a\nmap_Kd <UDIM>\nmap_d -o .5 0 1002\nbump 1001\n";
    static const char tile[] = "P3 1 1 9 4 4 9";
    const tumble_memory_file files[] = {{"a.obj", obj, sizeof obj - 1},
                                        {"a.mtl", mtl, sizeof mtl - 1},
                                        {"1001", tile, sizeof tile - 1},
                                        {"1002", tile, sizeof tile - 1}};
    const tumble_load_options options = {
        .threads = 1, .memory_files = files, .memory_file_count = COUNT_OF(files)};
    for (int allowed = 0, has_failed = true; has_failed; allowed++) {
        tumble_error error;
        allocations_left = allowed;
        tumble_model *model = tumble_model_load("a.obj", &options, &error);
        has_failed = allocations_left < 0;
        allocations_left = -1;
        assert_true(model ? tumble_model_texture_count(model) == 2
                          : has_failed && error.status == TUMBLE_ERROR_MEMORY);
        tumble_model_destroy(model);
    }
}

// The hash is of what the format's makers' transcoder gives for these blocks, which have every mode
// and every partition.
static void random_uastc_blocks_decode_as_their_makers_decode_them(void **state)
{
    (void)state;
    enum { SIDE = 512 };
    static uint8_t blocks[SIDE * SIDE];
    static uint32_t pixels[SIDE * SIDE];
    uint64_t seed = 1, hash = 0;
    for (size_t i = 0; i < sizeof blocks; i++)
        blocks[i] = (uint8_t)random_below(&seed, 256);
    texels_decode(&(image){pixels, SIDE, SIDE}, &(texel_format){.coding = TEXELS_UASTC}, blocks);
    for (size_t i = 0; i < COUNT_OF(pixels); i++)
        hash = hash_step(hash, pixels[i]);
    assert_int_equal(hash, 0xaac8a39f8f8b1c98u);
}

static void a_missing_library_is_named_with_its_package(void **state)
{
    (void)state;
    tumble_error error;
    const image_file file = {.format = &(image_format){.name = "AVIF"}};
    assert_null(image_open_library(&file, "libtumble-absent.so.1", "libabsent", &error));
    assert_string_equal(error.message,
                        "is in AVIF, which needs libtumble-absent.so.1: install libabsent");
}

static texture *lazy_texture_of(byte_span bytes, size_t image_count)
{
    image_file file;
    assert_true(image_read_header(&file, bytes, NULL));
    texture_source *source =
        file_source_create(&file, memcpy(malloc(bytes.size), bytes.bytes, bytes.size), image_count);
    texture *texture = texture_create_lazy(source, true, UINT32_MAX);
    texture_source_release(source);
    return texture;
}

static void assert_has_levels_of(const texture *texture, const mipmap *whole)
{
    const int32_t top = (int32_t)texture_level(texture);
    const mipmap *own = texture_mipmap(texture);
    assert_int_equal(top + own->level_count, whole->level_count);
    for (mip_chain chain = 0; chain < MIP_CHAIN_COUNT; chain++)
        for (int32_t i = 0; i < own->level_count; i++) {
            const mip_level *level = &own->levels[chain][i];
            const size_t count =
                ((size_t)level->width / STRIP_WIDTH + 1) * (size_t)level->strip_size;
            assert_true(memcmp(own->texels + level->offset,
                               whole->texels + whole->levels[chain][top + i].offset,
                               count * sizeof(uint32_t)) == 0);
        }
}

// JPEGs of noise: with no reduced decoding, with one at a half, and with one at an eighth.
static void a_level_is_the_same_whatever_was_decoded_before(void **state)
{
    (void)state;
    static const int cases[][3] = {{1027, 1101, 1}, {2048, 2048, 1}, {2048, 2056, 200}};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const int width = cases[i][0], height = cases[i][1];
        const size_t image_count = (size_t)cases[i][2];
        uint8_t *noise = malloc(3 * (size_t)width * (size_t)height), *jpeg = NULL;
        for (int k = 0; k < 3 * width * height; k++)
            noise[k] = (uint8_t)random_below(&seed, 256);
        unsigned long size = 0;
        tjhandle encoder = tjInitCompress();
        assert_int_equal(tjCompress2(encoder, noise, width, 0, height, TJPF_RGB, &jpeg, &size,
                                     TJSAMP_420, 50, 0),
                         0);
        texture *whole = lazy_texture_of((byte_span){jpeg, size}, image_count);
        assert_true(texture_decode(whole, 0, 1));
        for (uint32_t first = 1; first <= 3; first++) {
            texture *stepwise = lazy_texture_of((byte_span){jpeg, size}, image_count);
            assert_true(texture_decode(stepwise, first, 3) && texture_level(stepwise) > 0);
            assert_has_levels_of(stepwise, texture_mipmap(whole));
            assert_true(texture_decode(stepwise, random_below(&seed, first), 3));
            assert_has_levels_of(stepwise, texture_mipmap(whole));
            texture_destroy(stepwise);
        }
        texture_destroy(whole);
        tjFree(jpeg);
        tjDestroy(encoder);
        free(noise);
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc && sample_count < COUNT_OF(samples); i++) {
        tumble_memory_file *sample = &samples[sample_count++];
        sample->name = argv[i];
        sample->bytes =
            source_read_all(argv[i], &(tumble_load_options){0}, false, &sample->size, NULL);
        if (!sample->bytes)
            return EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_truncation_is_decoded_or_refused),
        cmocka_unit_test(every_failing_allocation_is_an_error_or_changes_nothing),
        cmocka_unit_test(so_is_one_among_tiles_and_masks),
        cmocka_unit_test(random_uastc_blocks_decode_as_their_makers_decode_them),
        cmocka_unit_test(a_missing_library_is_named_with_its_package),
        cmocka_unit_test(a_level_is_the_same_whatever_was_decoded_before),
    };
    return sample_count ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_FAILURE;
}
