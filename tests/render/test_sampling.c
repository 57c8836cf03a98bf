// Mip levels, wrap modes and texture transforms, on pictures with known answers.
#include "render/world.h"

#include "model/mipmap.h"

#include <string.h>

// Its top is the image halved `skipped` times.
static mipmap *make_mipmap(const image *image, int32_t skipped, pool *pool)
{
    mipmap *mipmap = mipmap_allocate(image->width >> skipped, image->height >> skipped, !skipped);
    expect(mipmap && mipmap_fill(mipmap, image, -skipped, mipmap->level_count, pool),
           "out of memory");
    return mipmap;
}

static double mean_green(const mipmap *mipmap, int32_t level)
{
    const int32_t width = (int32_t)mipmap->levels[MIP_STORED][level].width,
                  height = (int32_t)mipmap->levels[MIP_STORED][level].height;
    double sum = 0;
    for (int32_t i = 0; i < width * height; i++)
        sum += channel_of(mipmap_texel(mipmap, level, i % width, i / width), 1);
    return sum / (width * height);
}

// Wherever a white line is, and whatever the size, each level keeps its share of the light.
static void no_mip_level_loses_a_row_or_a_column(tumble_renderer *renderer)
{
    (void)renderer;
    static const uint32_t sizes[][2] = {{101, 101}, {64, 37}, {3, 50}, {23, 1}};
    for (size_t k = 0; k < COUNT_OF(sizes); k++) {
        const uint32_t width = sizes[k][0], height = sizes[k][1];
        for (uint32_t line = 0; line < width + height; line++) {
            static uint32_t pixels[101 * 101];
            for (uint32_t i = 0; i < width * height; i++)
                pixels[i] =
                    i % width == line || i / width + width == line ? 0xffffffff : 0xff000000;
            mipmap *mipmap = make_mipmap(&(image){pixels, width, height}, 0, NULL);
            const double wanted = 255.0 / (line < width ? width : height);
            for (int32_t level = 0; level < mipmap->level_count; level++)
                expect(fabs(mean_green(mipmap, level) - wanted) < 1.2,
                       "%g for %g at level %d of %ux%u, with line %u", mean_green(mipmap, level),
                       wanted, level, width, height, line);
            free(mipmap);
        }
    }
}

static void threads_make_the_same_mip_levels(tumble_renderer *renderer)
{
    (void)renderer;
    enum { WIDTH = 75, HEIGHT = 599 };
    static uint32_t pixels[WIDTH * HEIGHT];
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
        pixels[i] = i * i * 0x9e3779b1u;
    pool *pool = pool_create(3);
    for (int32_t skipped = 0; skipped < 4; skipped++) {
        mipmap *alone = make_mipmap(&(image){pixels, WIDTH, HEIGHT}, skipped, NULL);
        mipmap *shared = make_mipmap(&(image){pixels, WIDTH, HEIGHT}, skipped, pool);
        const mip_level *last = &alone->levels[MIP_LINEAR][MIPMAP_MAX_LEVELS - 1];
        expect(!memcmp(alone->texels, shared->texels,
                       (size_t)(last->offset + last->strip_size) * sizeof *alone->texels),
               "they differ with %d levels skipped", skipped);
        free(alone);
        free(shared);
    }
    pool_destroy(pool);
}

static int32_t wrapped(int32_t texel, texture_wrap wrap)
{
    if (wrap == WRAP_CLAMP)
        return texel < 0 ? 0 : texel < IMAGE_SIDE ? texel : IMAGE_SIDE - 1;
    const int32_t period = wrap == WRAP_MIRROR ? 2 * IMAGE_SIDE : IMAGE_SIDE;
    const int32_t within = (texel % period + period) % period;
    return within < IMAGE_SIDE ? within : period - 1 - within;
}

// The image is a ramp of eight a texel along each axis. `at` is in texels.
static double ramp_at(double at, texture_wrap wrap, bool is_nearest)
{
    if (is_nearest)
        return 8 * wrapped((int32_t)floor(at), wrap);
    const double first = floor(at - 0.5), fraction = at - 0.5 - first;
    return 8 * (wrapped((int32_t)first, wrap) * (1 - fraction) +
                wrapped((int32_t)first + 1, wrap) * fraction);
}

static void expect_ramps(const tumble_image *image, const texture_map *map)
{
    for (uint32_t i = 0; i < image->width * image->height; i++) {
        const uint32_t row = i / image->width;
        const double u = (i % image->width + 0.5) / image->width,
                     v = 1 - (row + 0.5) / image->height;
        const double at[2] = {IMAGE_SIDE * (u * map->scale[0] + v * map->shear[0] + map->offset[0]),
                              IMAGE_SIDE *
                                  (1 - v * map->scale[1] - u * map->shear[1] - map->offset[1])};
        for (int32_t axis = 0; axis < 2; axis++) {
            if (map->is_nearest && fabs(remainder(at[axis], 1)) < 0.02)
                continue;
            const double wanted = ramp_at(at[axis], map->wrap[axis], map->is_nearest);
            expect(fabs(channel_of(image->pixels[i], axis) - wanted) <= 2,
                   "%08x for %g on axis %d of pixel %u", image->pixels[i], wanted, axis, i);
        }
    }
}

static void each_axis_wraps_in_its_own_way(tumble_renderer *renderer)
{
    enum { SIDE = 128 };
    world *world = world_create();
    for (uint32_t i = 0; i < IMAGE_SIDE * IMAGE_SIDE; i++)
        world->color_images[0][i] = 0xff000000 | i % IMAGE_SIDE * 8 | i / IMAGE_SIDE * 8 << 8;
    world_add_quad(world, (vector){-1, -1, 0}, (vector){2, 0, 0}, (vector){0, 2, 0}, 0);
    for (uint32_t kind = 0; kind < 3 * 3 * 2; kind++) {
        texture_map *map = &world->materials[0].maps[MAP_BASE_COLOR];
        map->wrap[0] = kind % 3;
        map->wrap[1] = kind / 3 % 3;
        map->is_nearest = kind / 9;
        for (int32_t axis = 0; axis < 2; axis++) {
            map->scale[axis] = axis ? 2.9f : 3.2f;
            map->shear[axis] = axis ? -0.4f : 0.3f;
            map->offset[axis] = axis ? -0.7f : -1.2f;
        }
        tumble_model *model = world_model(world);
        const tumble_image image = draw(renderer, model, camera_facing(SIDE, SIDE / 2.0),
                                        (tumble_look){TUMBLE_UNLIT, .draft = true}, SIDE, SIDE);
        expect_ramps(&image, map);
        free(image.pixels);
        tumble_model_destroy(model);
    }
    world_destroy(world);
}

// A reduced mipmap must be the full one's smaller levels, in both chains and at any size.
static void skipping_levels_changes_none_of_the_rest(tumble_renderer *renderer)
{
    (void)renderer;
    enum { WIDTH = 44, HEIGHT = 20, SKIPPED = 2 };
    uint32_t pixels[WIDTH * HEIGHT];
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
        pixels[i] = (i + i / WIDTH) % 2 ? 0xffffffff : 0x01000000 | i % WIDTH;
    const image image = {pixels, WIDTH, HEIGHT};
    mipmap *whole = make_mipmap(&image, 0, NULL), *reduced = make_mipmap(&image, SKIPPED, NULL);
    for (mip_chain chain = 0; chain < MIP_CHAIN_COUNT; chain++) {
        for (int32_t level = 0; level < reduced->level_count; level++) {
            const mip_level *own = &reduced->levels[chain][level];
            const uint32_t *texels = reduced->texels + own->offset;
            expect(memcmp(texels, whole->texels + whole->levels[chain][level + SKIPPED].offset,
                          (size_t)own->strip_size * sizeof *texels) == 0,
                   "level %d of chain %d", level, chain);
            expect(texels[0] >> 8 == (chain == MIP_LINEAR ? 0x80bcbc : 0x808080), "%08x",
                   texels[0]);
        }
    }
    free(whole);
    free(reduced);
}

const test sampling_tests[] = {
    {NAMED(skipping_levels_changes_none_of_the_rest)},
    {NAMED(no_mip_level_loses_a_row_or_a_column)},
    {NAMED(threads_make_the_same_mip_levels)},
    {NAMED(each_axis_wraps_in_its_own_way)},
    {0},
};
