// Recognises and decodes an image file that is in memory. These functions may run on any thread.
// An error's message reads on from the file's name, as in "is a damaged PNG".
#pragma once

#include "base/bytes.h"
#include "math/color.h"
#include "model/image.h"
#include "os/library.h"

// What the image formats give decode.c's table.

// A file's bytes, and what its header says of them.
typedef struct image_file {
    byte_span bytes; // Borrowed.
    const struct image_format *format;
    uint32_t width, height;
    bool may_have_alpha;
    bool is_grey;     // False when the header does not tell.
    bool is_doubtful; // The file looks damaged, and only decoding will tell whether it is usable.
    double capacity;  // The most pixels that a file of this length could hold.
    // A bit for each mip level that the file stores, or that costs less to decode than level 0.
    uint32_t native_levels;
    bool has_one_stream; // Each native level costs a pass over the whole file, as in a JPEG.
} image_file;

// One call of a decoder.
typedef struct decoding {
    const image_file *file;
    uint32_t level;
    bool is_color;
    image *image; // Empty at first. The caller frees it after a failure.
    tumble_error *error;
    // When not NULL, an EXR writes three floats a pixel here, and `image` is not used.
    float *light;
    pool *pool; // May be NULL.
} decoding;

// A row of decode.c's table.
typedef struct image_format {
    const char *name;
    const char *signature; // The file's first bytes, with '?' for any byte.
    bool (*read_header)(image_file *file, tumble_error *error); // NULL if this build lacks it.
    bool (*decode)(const decoding *job);
} image_format;

// Each format has these two functions. The first is given a file with the format's signature, and
// fills in what the header says; decode.c then checks the size. The second allocates the image.
#define IMAGE_FORMAT(name)                                                                         \
    bool name##_read_header(image_file *file, tumble_error *error);                                \
    bool name##_decode(const decoding *job)

IMAGE_FORMAT(png);
IMAGE_FORMAT(jpeg_image);
IMAGE_FORMAT(tga);
IMAGE_FORMAT(bmp);
IMAGE_FORMAT(gif_image);
IMAGE_FORMAT(pnm);
IMAGE_FORMAT(qoi);
IMAGE_FORMAT(psd);
IMAGE_FORMAT(dds);
IMAGE_FORMAT(ktx2);
IMAGE_FORMAT(webp);
IMAGE_FORMAT(avif);
IMAGE_FORMAT(tiff);
IMAGE_FORMAT(exr);

// Allocates the job's image, at the size of its level.
bool decoding_allocate(const decoding *job);

// These set the error and return false: "is a damaged DDS: `cause`", and "is a DDS with `what`,
// which cannot be decoded".
bool image_damaged(const image_file *file, const char *cause, tumble_error *error);
bool image_unsupported(const image_file *file, const char *what, tumble_error *error);

#define IMAGE_CUT_SHORT "it is cut short"

// Loads the library that a file needs. Without it, the error names the Debian `package`.
library *image_open_library(const image_file *file, const char *soname, const char *package,
                            tumble_error *error);

// A pixel from one to four levels: grey, grey and alpha, RGB, or RGB and alpha.
static inline uint32_t pixel_from_channels(const uint8_t levels[4], uint32_t count)
{
    const uint32_t alpha = count % 2 ? 255 : levels[count - 1];
    return alpha << 24 |
           (count < 3 ? levels[0] * 0x010101u
                      : (uint32_t)levels[0] << 16 | (uint32_t)levels[1] << 8 | levels[2]);
}

// Writes `count` pixels from as many groups of `channel_count` floats, which are in the order of
// pixel_from_channels() and `stride` floats apart. With `tables` the colours are encoded as sRGB.
void pixels_from_floats(uint32_t *pixels, size_t count, const float *floats, size_t stride,
                        uint32_t channel_count, bool is_premultiplied, const srgb_tables *tables);

// Makes an image opaque if all its alpha is zero. Many writers mean nothing by such a channel.
void image_drop_empty_alpha(image *image);

// Recovers the colours of an image that was blended over the grey level `matte`.
void image_remove_matte(image *image, int32_t matte);

// Decodes a Radiance picture into an empty image, which is to be freed also after a failure.
bool radiance_decode(image *panorama, byte_span bytes, tumble_error *error);

// Decodes a Radiance picture or an EXR, whichever the content is, as model/panorama.h describes.
// After a failure the image is empty.
bool image_decode_panorama(image *panorama, byte_span bytes, tumble_error *error);

// Goes by the content. Refuses a size that is past the limit, or more than the file could hold, so
// that no decoder allocates it.
bool image_read_header(image_file *file, byte_span bytes, tumble_error *error);

// Decodes one of the file's native levels. Floats hold linear light, which `is_color` encodes as
// sRGB. After a failure the image is empty. `pool` may be NULL.
bool image_decode(image *image, const image_file *file, uint32_t level, bool is_color, pool *pool,
                  tumble_error *error);
