// The caller's image: its checks, and what is made from the drawn arrays afterward.
#include "render/image.h"

#include "base/error.h"
#include "model/model.h"

bool image_check(const tumble_image *image, tumble_error *error)
{
    if (!image->pixels && !image->depth && !image->normals && !image->parts && !image->faces &&
        !image->objects)
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "the image has no pixels and no other array");
    if ((uint32_t)image->format > TUMBLE_PIXELS_RGBA8)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "there is no pixel format %u",
                         (uint32_t)image->format);
    if (image->width == 0 || image->width > TUMBLE_MAX_IMAGE_SIZE || image->height == 0 ||
        image->height > TUMBLE_MAX_IMAGE_SIZE)
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "the image is %ux%u; each side must be 1 to %d", image->width,
                         image->height, TUMBLE_MAX_IMAGE_SIZE);
    if (image->background && image->background == image->pixels)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "the image's background is its own pixels");
    return image_stride(image) >= image->width ||
           error_set(error, TUMBLE_ERROR_ARGUMENT, "the image's stride is less than its width");
}

static void reorder_to_rgba(uint32_t *row, size_t width)
{
    for (size_t x = 0; x < width; x++) {
        const uint32_t argb = row[x];
        row[x] = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
                     ? (argb & 0xff00ff00) | (argb >> 16 & 0xff) | (argb & 0xff) << 16
                     : argb << 8 | argb >> 24;
    }
}

// Pixels that are neighbours mostly show one part, so the search is seldom repeated.
static void number_objects(const tumble_image *image, size_t first, const tumble_model *model)
{
    const int32_t *parts = image_parts(image);
    int32_t part = -1, object = -1;
    for (size_t i = first; i < first + image->width; i++) {
        if (parts[i] != part) {
            part = parts[i];
            object = part < 0 ? -1 : (int32_t)model_object_of_part(model, (uint32_t)part);
        }
        image->objects[i] = object;
    }
}

// Porter and Duff's "over", for colours that are not premultiplied. Alpha is the byte at `shift`.
static uint32_t blend_over(uint32_t front, uint32_t back, uint32_t shift)
{
    const uint32_t alpha = front >> shift & 255;
    const uint32_t weights[2] = {255 * alpha, (back >> shift & 255) * (255 - alpha)};
    const uint32_t total = weights[0] + weights[1];
    uint32_t blend = (total + 127) / 255 << shift;
    for (uint32_t at = 0; at < 32; at += 8)
        if (at != shift)
            blend |=
                ((front >> at & 255) * weights[0] + (back >> at & 255) * weights[1] + total / 2) /
                    total
                << at;
    return blend;
}

static void put_over_background(const tumble_image *image, size_t first)
{
    const bool is_alpha_lowest =
        image->format == TUMBLE_PIXELS_RGBA8 && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    const uint32_t shift = is_alpha_lowest ? 0 : 24;
    uint32_t *row = image->pixels + first;
    const uint32_t *behind = image->background + first;
    for (size_t x = 0; x < image->width; x++) {
        const uint32_t alpha = row[x] >> shift & 255;
        if (alpha < 255)
            row[x] = alpha == 0 ? behind[x] : blend_over(row[x], behind[x], shift);
    }
}

typedef struct finishing {
    const tumble_image *image;
    const tumble_model *model;
    bool numbers_objects, reorders, has_background;
} finishing;

static void finish_rows(void *context, job_range rows)
{
    const finishing *job = context;
    for (size_t y = rows.begin; y < rows.end; y++) {
        const size_t first = y * image_stride(job->image);
        if (job->numbers_objects)
            number_objects(job->image, first, job->model);
        if (job->reorders)
            reorder_to_rgba(job->image->pixels + first, job->image->width);
        if (job->has_background)
            put_over_background(job->image, first);
    }
}

void image_finish(const tumble_image *image, const tumble_model *model, bool has_new_maps,
                  pool *pool)
{
    enum { PIXELS_PER_JOB = 1 << 16 };
    finishing job = {image, model, image->objects && has_new_maps,
                     image->pixels && image->format == TUMBLE_PIXELS_RGBA8,
                     image->pixels && image->background};
    if (job.numbers_objects || job.reorders || job.has_background)
        pool_run_ranges(pool, image->height, PIXELS_PER_JOB / image->width, finish_rows, &job);
}
