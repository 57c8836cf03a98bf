#include "terminal/footprint.h"

#include <math.h>

static uint32_t boundary(int index, int count, uint32_t size)
{
    return ((uint32_t)index * size + (uint32_t)count / 2) / (uint32_t)count;
}

footprint footprint_of_grid(const tumble_image *image, int column, int row, int columns, int rows)
{
    return (footprint){
        .left = boundary(column, columns, image->width),
        .top = boundary(row, rows, image->height),
        .right = boundary(column + 1, columns, image->width),
        .bottom = boundary(row + 1, rows, image->height),
    };
}

uint32_t footprint_average(const tumble_image *image, footprint footprint)
{
    // Squares are close to linear light, in which a thin bright line keeps its brightness.
    uint64_t squares[3] = {0};
    uint32_t coverage = 0;
    for (uint32_t y = footprint.top; y < footprint.bottom; y++) {
        for (uint32_t x = footprint.left; x < footprint.right; x++) {
            const uint32_t pixel = footprint_pixel(image, x, y), alpha = pixel >> 24;
            coverage += alpha;
            for (int i = 0; i < 3; i++) {
                const uint32_t channel = pixel >> 8 * i & 0xff;
                squares[i] += alpha * channel * channel;
            }
        }
    }
    if (coverage == 0)
        return 0;
    uint32_t average =
        coverage / ((footprint.right - footprint.left) * (footprint.bottom - footprint.top)) << 24;
    for (int i = 0; i < 3; i++)
        average |= (uint32_t)(sqrtf((float)squares[i] / (float)coverage) + 0.5f) << 8 * i;
    return average;
}
