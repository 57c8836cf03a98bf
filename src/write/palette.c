// After Heckbert, "Color image quantization for frame buffer display", 1982: keep halving a box
// of samples. Here the box with the most squared error goes next, and is cut at its mean.
#include "write/palette.h"

#include <math.h>
#include <string.h>

typedef struct box {
    uint32_t *samples;
    size_t count;
    double mean[3];
    int widest;   // This channel has the most squared error.
    double error; // This is that error.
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

void palette_choose(palette *palette, uint32_t limit, uint32_t *samples, size_t sample_count)
{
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
    memset(palette, 0, sizeof *palette);
    palette->count = count;
    for (uint32_t i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            palette->colors[i] |= (uint32_t)lround(boxes[i].mean[c]) << 8 * c;
}

static uint32_t search(const palette *palette, uint32_t color)
{
    uint32_t nearest = 0;
    int least = INT32_MAX;
    for (uint32_t i = 0; i < palette->count; i++) {
        int distance = 0;
        for (int c = 0; c < 3; c++) {
            const int difference = channel(color, c) - channel(palette->colors[i], c);
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

uint8_t palette_nearest(palette *palette, uint32_t color)
{
    color &= 0xffffff;
    uint32_t *entry = &palette->cache[color * 0x9e3779b1u >> (32 - PALETTE_CACHE_BITS)];
    if (*entry >> 24 == 0 || (*entry & 0xffffff) != color)
        *entry = (search(palette, color) + 1) << 24 | color;
    return (uint8_t)((*entry >> 24) - 1);
}
