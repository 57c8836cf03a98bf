// What the fuzzer and the tests do with an image file: read its header, and decode its levels.
#pragma once

#include "load/image/decode.h"

#include "base/hash.h"

typedef struct image_outcome {
    tumble_error error;
    uint64_t hash; // Of the pixels.
} image_outcome;

// An image of more than `max_pixels` is not decoded, and counts as past the limit.
static inline image_outcome image_trial(byte_span bytes, size_t max_pixels)
{
    image_outcome outcome = {0};
    if (bytes_match(bytes, 0, "#?")) {
        image panorama;
        image_decode_panorama(&panorama, bytes, &outcome.error);
        outcome.hash = hash_bytes(0, panorama.pixels, 4 * image_pixel_count(&panorama));
        image_free(&panorama);
        return outcome;
    }
    image_file file;
    if (!image_read_header(&file, bytes, &outcome.error))
        return outcome;
    if ((size_t)file.width * file.height > max_pixels)
        return (image_outcome){.error.status = TUMBLE_ERROR_LIMIT};
    for (uint32_t level = 0; file.native_levels >> level; level++) {
        image image = {0};
        if (file.native_levels >> level & 1 &&
            !image_decode(&image, &file, level, true, NULL, &outcome.error))
            break;
        for (size_t i = 0; i < image_pixel_count(&image); i++)
            outcome.hash = hash_step(outcome.hash, image.pixels[i]);
        image_free(&image);
    }
    return outcome;
}
