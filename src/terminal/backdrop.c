#include "terminal/backdrop.h"

#include "render/image.h"
#include "terminal/sixel.h"

#include <string.h>

enum { LAST_REGISTER = 255 };

static const uint32_t *row_of(const tumble_image *image, uint32_t y)
{
    return image->pixels + y * image_stride(image);
}

// Boyer and Moore's majority vote.
uint32_t backdrop_find(const tumble_image *image)
{
    uint32_t leader = 0;
    size_t lead = 0;
    for (uint32_t y = 0; y < image->height; y++) {
        const uint32_t *row = row_of(image, y);
        for (uint32_t x = 0; x < image->width; x++) {
            if (lead == 0)
                leader = row[x];
            lead = row[x] == leader ? lead + 1 : lead - 1;
        }
    }
    return leader;
}

void backdrop_remove(const tumble_image *image, uint32_t backdrop, uint32_t *copy)
{
    for (uint32_t y = 0; y < image->height; y++) {
        const uint32_t *row = row_of(image, y);
        for (uint32_t x = 0; x < image->width; x++)
            *copy++ = row[x] == backdrop ? 0 : row[x];
    }
}

// libchafa keeps one colour register for transparency, and never defines it.
static int find_free_register(const char *sixel)
{
    int number = LAST_REGISTER;
    for (; number > 0; number--) {
        char definition[16];
        snprintf(definition, sizeof definition, "#%d;", number);
        if (!strstr(sixel, definition))
            break;
    }
    return number;
}

static unsigned percentage(uint32_t color, int shift)
{
    return ((color >> shift & 0xff) * 100 + 127) / 255;
}

// One character stands for a column of a band, with a bit for each pixel to be painted.
static char band_column(const tumble_image *image, uint32_t backdrop, uint32_t x, uint32_t top)
{
    int bits = 0;
    for (uint32_t i = 0; i < SIXEL_BAND_HEIGHT && top + i < image->height; i++)
        bits |= (row_of(image, top + i)[x] == backdrop) << i;
    return (char)('?' + bits);
}

static void write_band(FILE *stream, const tumble_image *image, uint32_t backdrop, uint32_t top)
{
    for (uint32_t x = 0, end; x < image->width; x = end) {
        const char column = band_column(image, backdrop, x, top);
        end = x + 1;
        while (end < image->width && band_column(image, backdrop, end, top) == column)
            end++;
        if (end - x > 1)
            fprintf(stream, "!%u", end - x);
        fputc(column, stream);
    }
}

void backdrop_write_with_sixel(FILE *stream, const tumble_image *image, uint32_t backdrop,
                               const char *sixel)
{
    const int number = find_free_register(sixel);
    for (uint32_t top = 0; top < image->height && *sixel; top += SIXEL_BAND_HEIGHT) {
        // A hyphen starts the next band, an escape ends the last, and $ goes back to the left.
        const size_t length = 1 + strcspn(sixel + 1, "-\033");
        fwrite(sixel, 1, length, stream);
        sixel += length;
        if (top == 0)
            fprintf(stream, "#%d;2;%u;%u;%u", number, percentage(backdrop, 16),
                    percentage(backdrop, 8), percentage(backdrop, 0));
        fprintf(stream, "$#%d", number);
        write_band(stream, image, backdrop, top);
    }
    fputs(sixel, stream);
}
