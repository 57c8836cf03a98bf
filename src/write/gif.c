#include "write/gif.h"

#include "base/error.h"
#include "os/memory.h"
#include "write/output.h"
#include "write/palette.h"
#include "write/signature.h"

#include <gif_lib.h>

enum { MAX_PREVIEWS = 6, SAMPLES_PER_PREVIEW = 1 << 15, TRANSPARENT_INDEX = PALETTE_SIZE - 1 };

typedef struct gif {
    const animation *animation;
    uint32_t samples[MAX_PREVIEWS * SAMPLES_PER_PREVIEW];
    size_t sample_count;
    palette palette;
    output output;
    GifFileType *encoder;
    GifPixelType row[TUMBLE_MAX_IMAGE_SIZE];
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
    return true;
}

static int write_bytes(GifFileType *encoder, const GifByteType *bytes, int count)
{
    return (int)fwrite(bytes, 1, (size_t)count, encoder->UserData);
}

static bool write_endless_loop(GifFileType *encoder)
{
    const GifByteType for_ever[] = {1, 0, 0};
    return EGifPutExtensionLeader(encoder, APPLICATION_EXT_FUNC_CODE) &&
           EGifPutExtensionBlock(encoder, 11, "NETSCAPE2.0") &&
           EGifPutExtensionBlock(encoder, sizeof for_ever, for_ever) &&
           EGifPutExtensionTrailer(encoder);
}

static bool write_header(gif *gif, const tumble_image *image)
{
    GifColorType colors[PALETTE_SIZE];
    for (int i = 0; i < PALETTE_SIZE; i++) {
        const uint32_t color = gif->palette.colors[i];
        colors[i] = (GifColorType){(uint8_t)(color >> 16), (uint8_t)(color >> 8), (uint8_t)color};
    }
    const ColorMapObject map = {.ColorCount = PALETTE_SIZE, .BitsPerPixel = 8, .Colors = colors};
    int status;
    gif->encoder = EGifOpen(gif->output.stream, write_bytes, &status);
    if (!gif->encoder)
        return false;
    EGifSetGifVersion(gif->encoder, true);
    return EGifPutScreenDesc(gif->encoder, (int)image->width, (int)image->height, 8,
                             TRANSPARENT_INDEX, &map) &&
           write_endless_loop(gif->encoder) && EGifPutComment(gif->encoder, SIGNATURE);
}

// Delays are whole hundredths, so they vary by one to add up to the duration. Browsers show a frame
// whose delay is under 2 for far longer.
static int delay_of(const animation *animation, uint64_t frame)
{
    const uint64_t start = frame * animation->duration / animation->frame_count;
    const uint64_t end = (frame + 1) * animation->duration / animation->frame_count;
    return end - start > 2 ? (int)(end - start) : 2;
}

static bool write_frame(gif *gif, const tumble_image *image, uint32_t frame)
{
    const bool has_holes = is_transparent(gif->animation->background);
    const GraphicsControlBlock control = {
        .DisposalMode = has_holes ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT,
        .DelayTime = delay_of(gif->animation, frame),
        .TransparentColor = has_holes ? TRANSPARENT_INDEX : NO_TRANSPARENT_COLOR,
    };
    GifByteType extension[4];
    const int size = (int)EGifGCBToExtension(&control, extension);
    const int width = (int)image->width, height = (int)image->height;
    if (!EGifPutExtension(gif->encoder, GRAPHICS_EXT_FUNC_CODE, size, extension) ||
        !EGifPutImageDesc(gif->encoder, 0, 0, width, height, false, NULL))
        return false;

    const uint32_t *pixel = image->pixels;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++, pixel++)
            gif->row[x] =
                is_transparent(*pixel) ? TRANSPARENT_INDEX : palette_nearest(&gif->palette, *pixel);
        if (!EGifPutLine(gif->encoder, gif->row, width))
            return false;
    }
    return true;
}

static bool write_frames(gif *gif, tumble_error *error)
{
    const animation *animation = gif->animation;
    if (!write_header(gif, animation->image))
        return error_out_of_memory(error);
    for (uint32_t frame = 0; frame < animation->frame_count; frame++) {
        if (!animation->draw(animation->context, frame, false, error))
            return false;
        if (!write_frame(gif, animation->image, frame))
            return error_out_of_memory(error);
    }
    return true;
}

bool gif_save(const animation *animation, const char *path, tumble_error *error)
{
    gif *gif = memory_zeroed(1, sizeof *gif);
    if (!gif)
        return error_out_of_memory(error);
    gif->animation = animation;
    const bool is_drawn =
        output_begin(&gif->output, error) && choose_palette(gif, error) && write_frames(gif, error);
    const bool is_complete = gif->encoder && EGifCloseFile(gif->encoder, NULL);
    const bool is_saved = is_drawn && output_save(&gif->output, is_complete, path, error);
    output_discard(&gif->output);
    free(gif);
    return is_saved;
}
