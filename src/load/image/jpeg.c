// JPEG through TurboJPEG, which can also decode at a half, a quarter or an eighth of the size.
#include "base/error.h"
#include "load/image/decode.h"
#include "os/memory.h"

#include <turbojpeg.h>

// Walks the marker segments up to the first scan (ITU-T T.81, annex B).
bool jpeg_image_read_header(image_file *header, tumble_error *error)
{
    (void)error;
    const byte_span file = header->bytes;
    enum { SOF0 = 0xc0, SOF2 = 0xc2, DHT = 0xc4, JPG = 0xc8, DAC = 0xcc, SOF15 = 0xcf };
    enum { RST0 = 0xd0, EOI = 0xd9, SOS = 0xda };
    bool has_frame = false, is_huffman = false;
    size_t at = 2;
    while (at + 4 <= file.size) {
        const uint32_t marker = file.bytes[at + 1];
        // Decoders pass over stray bytes, padding and the markers that have no segment.
        if (file.bytes[at] != 0xff || marker == 0xff || marker <= 1 ||
            (marker >= RST0 && marker <= EOI)) {
            at++;
            continue;
        }
        if (marker == SOS)
            break;
        if (!has_frame && marker >= SOF0 && marker <= SOF15 && marker != DHT && marker != JPG &&
            marker != DAC) {
            has_frame = true;
            is_huffman = marker <= SOF2;
            header->is_doubtful = !is_huffman || bytes_at(file, at + 4) != 8;
            header->height = bytes_big_endian(file, at + 5, 2);
            header->width = bytes_big_endian(file, at + 7, 2);
            header->is_grey = bytes_at(file, at + 9) == 1;
        }
        at += 2 + bytes_big_endian(file, at + 2, 2);
    }
    header->is_doubtful |= at + 4 > file.size;
    // Huffman coding spends a bit or more on each block of 64 pixels.
    header->capacity = is_huffman ? 8.0 * (double)file.size * 64 : INFINITY;
    // A reduced inverse DCT gives the means of 2x2, 4x4 or 8x8 pixels.
    for (uint32_t level = 1; level <= 3 && (header->width | header->height) % (1u << level) == 0;
         level++)
        header->native_levels |= 1u << level;
    header->has_one_stream = true;
    return true;
}

// Adobe's CMYK files store the light that each ink lets through.
static void convert_inks(image *image)
{
    for (size_t i = 0; i < image_pixel_count(image); i++) {
        const uint8_t *inks = (const uint8_t *)&image->pixels[i];
        const uint32_t black = inks[3];
        image->pixels[i] =
            color_from_levels(inks[0] * black / 255, inks[1] * black / 255, inks[2] * black / 255);
    }
}

static bool decompress(tjhandle decoder, const decoding *job)
{
    const image_file *file = job->file;
    const byte_span bytes = file->bytes;
    int width = 0, height = 0, subsampling, color_space = TJCS_YCbCr;
    const unsigned long size = (unsigned long)MIN(bytes.size, UINT32_MAX);
    // This fails for unusual subsampling, which still decodes, but only after giving the size.
    tjDecompressHeader3(decoder, bytes.bytes, size, &width, &height, &subsampling, &color_space);
    if ((uint32_t)width != file->width || (uint32_t)height != file->height)
        return image_damaged(file, tjGetErrorStr2(decoder), job->error);
    if (!decoding_allocate(job))
        return false;
    image *image = job->image;
    const bool has_inks = color_space == TJCS_CMYK || color_space == TJCS_YCCK;
    const int format = has_inks                              ? TJPF_CMYK
                       : ORDER_NATIVE == ORDER_LITTLE_ENDIAN ? TJPF_BGRA
                                                             : TJPF_ARGB;
    // A file with a warning still has a picture. The warning can hide an error that leaves rows
    // unwritten, so the second attempt starts from white.
    for (int flags = TJFLAG_STOPONWARNING;; flags = 0) {
        if (tjDecompress2(decoder, bytes.bytes, size, (uint8_t *)image->pixels, (int)image->width,
                          0, (int)image->height, format, flags | TJFLAG_LIMITSCANS) == 0)
            break;
        if (tjGetErrorCode(decoder) == TJERR_FATAL)
            return image_damaged(file, tjGetErrorStr2(decoder), job->error);
        if (flags == 0)
            break;
        memset(image->pixels, 0xff, image_pixel_count(image) * sizeof *image->pixels);
    }
    if (has_inks)
        convert_inks(image);
    return true;
}

bool jpeg_image_decode(const decoding *job)
{
    tjhandle decoder = tjInitDecompress();
    if (!decoder)
        return error_out_of_memory(job->error);
    const bool is_decoded = decompress(decoder, job);
    tjDestroy(decoder);
    return is_decoded;
}
