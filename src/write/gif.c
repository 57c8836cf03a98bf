#include "write/animation.h"

#include "base/arena.h"
#include "base/error.h"
#include "math/float4.h"
#include "os/memory.h"
#include "write/output.h"

#include <assert.h>
#include <gif_lib.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

// Reduces pictures to 256 colours.
// After Heckbert, "Color image quantization for frame buffer display", 1982: keep halving a box
// of samples. Here the box with the most squared error goes next, and is cut at its mean.

enum { PALETTE_SIZE = 256 };

typedef struct palette {
    uint32_t colors[PALETTE_SIZE]; // 0xRRGGBB
    uint32_t count;
    float channels[3][PALETTE_SIZE];
    // For each colour, the index of the nearest plus 1; or 0 until it is asked for.
    atomic_uchar answers[1 << 24];
} palette;

typedef struct box {
    uint32_t *samples;
    size_t count;
    double mean[3];
    int widest;   // The channel with the most squared error.
    double error; // The squared error in that channel.
} box;

static int channel(uint32_t color, int index)
{
    return (int)(color >> 8 * index & 0xff);
}

static box measure_box(uint32_t *samples, size_t count)
{
    box box = {.samples = samples, .count = count};
    for (int c = 0; c < 3; c++) {
        double sum = 0, error = 0;
        for (size_t i = 0; i < count; i++)
            sum += channel(samples[i], c);
        box.mean[c] = sum / (double)count;
        for (size_t i = 0; i < count; i++) {
            const double difference = channel(samples[i], c) - box.mean[c];
            error += difference * difference;
        }
        if (error > box.error) {
            box.error = error;
            box.widest = c;
        }
    }
    return box;
}

// Leaves the lower half in `box`, and gives the upper.
static box split_box(box *box)
{
    const struct box whole = *box;
    size_t lower_count = 0;
    for (size_t i = 0; i < whole.count; i++) {
        const uint32_t sample = whole.samples[i];
        if (channel(sample, whole.widest) < whole.mean[whole.widest]) {
            whole.samples[i] = whole.samples[lower_count];
            whole.samples[lower_count++] = sample;
        }
    }
    *box = measure_box(whole.samples, lower_count);
    return measure_box(whole.samples + lower_count, whole.count - lower_count);
}

// Chooses at most `limit` colours, which is below PALETTE_SIZE, to stand for the samples. It has
// all of theirs if they are no more than that. Reorders the samples; there is at least one.
static void palette_choose(palette *palette, uint32_t limit, uint32_t *samples, size_t sample_count)
{
    assert(limit < PALETTE_SIZE && sample_count > 0);
    box boxes[PALETTE_SIZE] = {measure_box(samples, sample_count)};
    uint32_t count = 1;
    for (; count < limit; count++) {
        box *worst = &boxes[0];
        for (uint32_t i = 1; i < count; i++)
            if (boxes[i].error > worst->error)
                worst = &boxes[i];
        if (worst->error == 0)
            break;
        boxes[count] = split_box(worst);
    }
    palette->count = count;
    for (uint32_t i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            palette->colors[i] |= (uint32_t)lround(boxes[i].mean[c]) << 8 * c;
}

// Lays the colours out for search(). The unused places are too far away to be chosen.
static void palette_finish(palette *palette)
{
    for (uint32_t i = 0; i < PALETTE_SIZE; i++)
        for (int c = 0; c < 3; c++)
            palette->channels[c][i] =
                i < palette->count ? (float)channel(palette->colors[i], c) : 1e4f;
}

// Of colours that are equally near, this gives the first.
static uint32_t search(const palette *palette, uint32_t color)
{
    float4 distances[PALETTE_SIZE / 4], least = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (size_t i = 0; i < PALETTE_SIZE / 4; i++) {
        const float4 blue = float4_load(palette->channels[0] + 4 * i) - (float)channel(color, 0);
        const float4 green = float4_load(palette->channels[1] + 4 * i) - (float)channel(color, 1);
        const float4 red = float4_load(palette->channels[2] + 4 * i) - (float)channel(color, 2);
        distances[i] = blue * blue + green * green + red * red;
        least = float4_minimum(least, distances[i]);
    }
    const float distance = MIN(MIN(least[0], least[1]), MIN(least[2], least[3]));
    uint32_t nearest = PALETTE_SIZE;
    for (uint32_t lane = 0; lane < 4; lane++) {
        uint32_t i = 0;
        while (least[lane] == distance && distances[i][lane] != distance)
            i++;
        nearest = least[lane] == distance ? MIN(nearest, 4 * i + lane) : nearest;
    }
    return nearest;
}

// Alpha is ignored.
static uint8_t palette_nearest(palette *palette, uint32_t color)
{
    atomic_uchar *known = &palette->answers[color & 0xffffff];
    uint8_t answer = atomic_load_explicit(known, memory_order_relaxed);
    if (!answer) {
        answer = (uint8_t)(search(palette, color) + 1);
        atomic_store_explicit(known, answer, memory_order_relaxed);
    }
    return (uint8_t)(answer - 1);
}

// Ordered dithering between two colours: the nearest, and the nearest on the far side of the true
// colour. The pattern is fixed to the picture, so what holds still does not crawl, as it would with
// error diffusion. A colour that the palette has stays flat.
static uint8_t palette_dither(palette *palette, uint32_t color, int x, int y)
{
    static const uint8_t BAYER[4][4] = {
        {0, 8, 2, 10}, {12, 4, 14, 6}, {3, 11, 1, 9}, {15, 7, 13, 5}};
    const uint8_t nearest = palette_nearest(palette, color);
    const uint32_t near = palette->colors[nearest];
    uint8_t other = nearest;
    for (int reach = 2; other == nearest && reach <= 8 && near != (color & 0xffffff); reach *= 2) {
        uint32_t beyond = 0;
        for (int c = 0; c < 3; c++) {
            const int level = channel(near, c) + reach * (channel(color, c) - channel(near, c));
            beyond |= (uint32_t)(level < 0 ? 0 : level > 255 ? 255 : level) << 8 * c;
        }
        other = palette_nearest(palette, beyond);
    }
    // The other colour's share is along / length.
    int along = 0, length = 0;
    for (int c = 0; c < 3; c++) {
        const int step = channel(palette->colors[other], c) - channel(near, c);
        along += step * (channel(color, c) - channel(near, c));
        length += step * step;
    }
    return 32 * along > (2 * BAYER[y % 4][x % 4] + 1) * length ? other : nearest;
}

enum { MAX_PREVIEWS = 6, SAMPLES_PER_PREVIEW = 1 << 15, TRANSPARENT_INDEX = PALETTE_SIZE - 1 };

// The pixels from `left` and `top` up to `right` and `bottom`, which are outside.
typedef struct region {
    int left, top, right, bottom;
} region;

typedef struct gif {
    const animation *animation;
    region *regions; // For each frame, where it is not the background.
    uint32_t samples[MAX_PREVIEWS * SAMPLES_PER_PREVIEW];
    size_t sample_count;
    palette palette;
} gif;

static bool is_transparent(uint32_t pixel)
{
    return pixel >> 24 < 128;
}

static bool shows_model(const gif *gif, uint32_t pixel)
{
    return pixel != gif->animation->background && !is_transparent(pixel);
}

static void take_samples(gif *gif, const tumble_image *image)
{
    const size_t pixel_count = (size_t)image->width * image->height;
    size_t model_count = 0;
    for (size_t i = 0; i < pixel_count; i++)
        model_count += shows_model(gif, image->pixels[i]);
    const size_t step = model_count / SAMPLES_PER_PREVIEW + 1;
    for (size_t i = 0, seen = 0; i < pixel_count; i++)
        if (shows_model(gif, image->pixels[i]) && ++seen % step == 0)
            gif->samples[gif->sample_count++] = image->pixels[i];
}

// The palette has the samples' colours, then the background's; the last index is kept for
// transparency.
static bool choose_palette(gif *gif, tumble_error *error)
{
    const animation *animation = gif->animation;
    const uint32_t step = (animation->frame_count + MAX_PREVIEWS - 1) / MAX_PREVIEWS;
    for (uint32_t frame = 0; frame < animation->frame_count; frame += step) {
        if (!animation->draw(animation->context, frame, true, error))
            return false;
        take_samples(gif, animation->image);
    }
    if (gif->sample_count > 0)
        palette_choose(&gif->palette, PALETTE_SIZE - 2, gif->samples, gif->sample_count);
    gif->palette.colors[gif->palette.count++] = animation->background & 0xffffff;
    palette_finish(&gif->palette);
    return true;
}

// Without a stream the bytes are dropped.
static int write_bytes(GifFileType *encoder, const GifByteType *bytes, int count)
{
    return encoder->UserData ? (int)fwrite(bytes, 1, (size_t)count, encoder->UserData) : count;
}

static bool write_endless_loop(GifFileType *encoder)
{
    const GifByteType for_ever[] = {1, 0, 0};
    return EGifPutExtensionLeader(encoder, APPLICATION_EXT_FUNC_CODE) &&
           EGifPutExtensionBlock(encoder, 11, "NETSCAPE2.0") &&
           EGifPutExtensionBlock(encoder, sizeof for_ever, for_ever) &&
           EGifPutExtensionTrailer(encoder);
}

static bool write_header(GifFileType *encoder, const gif *gif, const tumble_image *image)
{
    GifColorType colors[PALETTE_SIZE];
    for (int i = 0; i < PALETTE_SIZE; i++) {
        const uint32_t color = gif->palette.colors[i];
        colors[i] = (GifColorType){(uint8_t)(color >> 16), (uint8_t)(color >> 8), (uint8_t)color};
    }
    const ColorMapObject map = {.ColorCount = PALETTE_SIZE, .BitsPerPixel = 8, .Colors = colors};
    EGifSetGifVersion(encoder, true);
    return EGifPutScreenDesc(encoder, (int)image->width, (int)image->height, 8, TRANSPARENT_INDEX,
                             &map) &&
           write_endless_loop(encoder) && EGifPutComment(encoder, SIGNATURE);
}

// Delays are whole hundredths, so they vary by one to add up to the duration. Browsers show a frame
// whose delay is under 2 for far longer.
static int delay_of(const animation *animation, uint64_t frame)
{
    const uint64_t duration = (uint64_t)round(100 * animation->seconds);
    const uint64_t start = frame * duration / animation->frame_count;
    const uint64_t end = (frame + 1) * duration / animation->frame_count;
    return end - start > 2 ? (int)(end - start) : 2;
}

// Bands form only where the colour changes slowly. Elsewhere dither would only add noise.
static bool is_smooth(uint32_t pixel, uint32_t neighbor)
{
    enum { MAX_STEP = 4 }; // In levels of one channel.
    for (int c = 0; c < 3; c++)
        if (abs(channel(pixel, c) - channel(neighbor, c)) > MAX_STEP)
            return false;
    return true;
}

// A frame covers only what it or the frame before has drawn on the background.
static region changed_region(const gif *gif, const tumble_image *image, uint32_t frame)
{
    if (frame == 0)
        return (region){0, 0, (int)image->width, (int)image->height};
    const region now = gif->regions[frame], before = gif->regions[frame - 1];
    const region both = {MIN(now.left, before.left), MIN(now.top, before.top),
                         MAX(now.right, before.right), MAX(now.bottom, before.bottom)};
    return both.right > 0 ? both : (region){0, 0, 1, 1};
}

static bool write_frame(GifFileType *encoder, gif *gif, const tumble_image *image, uint32_t frame)
{
    const bool has_holes = is_transparent(gif->animation->background);
    const GraphicsControlBlock control = {
        .DisposalMode = has_holes ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT,
        .DelayTime = delay_of(gif->animation, frame),
        .TransparentColor = has_holes ? TRANSPARENT_INDEX : NO_TRANSPARENT_COLOR,
    };
    GifByteType extension[4];
    const int size = (int)EGifGCBToExtension(&control, extension);
    const region region = changed_region(gif, image, frame);
    const int width = region.right - region.left, height = region.bottom - region.top;
    if (!EGifPutExtension(encoder, GRAPHICS_EXT_FUNC_CODE, size, extension) ||
        !EGifPutImageDesc(encoder, region.left, region.top, width, height, false, NULL))
        return false;

    const uint32_t background = gif->animation->background;
    // Most pixels are the background, which the palette has exactly.
    const GifPixelType background_index =
        has_holes ? TRANSPARENT_INDEX : palette_nearest(&gif->palette, background);
    GifPixelType row[TUMBLE_MAX_IMAGE_SIZE];
    for (int y = region.top; y < region.bottom; y++) {
        const uint32_t *pixel = image->pixels + (size_t)y * image->width + region.left;
        for (int x = region.left; x < region.right; x++, pixel++)
            row[x] = *pixel == background     ? background_index
                     : is_transparent(*pixel) ? TRANSPARENT_INDEX
                     : is_smooth(*pixel, pixel[x > 0 ? -1 : 0])
                         ? palette_dither(&gif->palette, *pixel, x, y)
                         : palette_nearest(&gif->palette, *pixel);
        if (!EGifPutLine(encoder, row + region.left, width))
            return false;
    }
    return true;
}

// Each frame has an encoder of its own, which giflib must first give a header. Only the first
// frame's header is kept, and only the last frame's trailer.
static bool encode_frame(void *context, const tumble_image *image, uint32_t frame, output *encoded,
                         tumble_error *error)
{
    gif *gif = context;
    int status;
    GifFileType *encoder = EGifOpen(frame == 0 ? encoded->stream : NULL, write_bytes, &status);
    if (!encoder)
        return error_out_of_memory(error);
    const bool has_header = write_header(encoder, gif, image);
    encoder->UserData = encoded->stream;
    const bool is_written = has_header && write_frame(encoder, gif, image, frame);
    if (frame + 1 < gif->animation->frame_count)
        encoder->UserData = NULL;
    return (EGifCloseFile(encoder, NULL) && is_written) || error_out_of_memory(error);
}

static bool draw_and_measure(void *context, uint32_t frame, bool is_preview, tumble_error *error)
{
    const gif *gif = context;
    const animation *animation = gif->animation;
    if (!animation->draw(animation->context, frame, is_preview, error))
        return false;
    const int width = (int)animation->image->width, height = (int)animation->image->height;
    region region = {width, height, 0, 0};
    const uint32_t *row = animation->image->pixels;
    for (int y = 0; y < height; y++, row += width) {
        // A row is of one colour when it equals itself, shifted by a pixel.
        if (*row == animation->background &&
            !memcmp(row, row + 1, (size_t)(width - 1) * sizeof *row))
            continue;
        int left = 0, right = width;
        while (left < region.left && row[left] == animation->background)
            left++;
        while (right > region.right && row[right - 1] == animation->background)
            right--;
        region = (struct region){left, MIN(y, region.top), right, y + 1};
    }
    gif->regions[frame] = region;
    return true;
}

bool encode_gif(const animation *animation, output *output, tumble_error *error)
{
    assert(animation->frame_count > 0);
    SCOPED_FREE region *regions = memory_allocate(animation->frame_count, sizeof *regions);
    // Most of the palette's answers are never touched.
    gif *gif = regions ? calloc(1, sizeof *gif) : NULL;
    if (!gif)
        return error_out_of_memory(error);
    gif->animation = animation;
    gif->regions = regions;
    struct animation measured = *animation;
    measured.draw = draw_and_measure;
    measured.context = gif;
    const frame_writer writer = {encode_frame, .context = gif, .joined = output};
    const bool is_encoded =
        choose_palette(gif, error) && animation_write(&measured, &writer, error);
    free(gif);
    return is_encoded;
}
