#include "terminal/characters.h"

#include "os/memory.h"
#include "render/image.h"

#include <math.h>

static uint32_t boundary(int index, int count, uint32_t size)
{
    return ((uint32_t)index * size + (uint32_t)count / 2) / (uint32_t)count;
}

// Gives one of `columns` by `rows` equal shares of the image, which has at least as many pixels.
static footprint footprint_of_grid(const tumble_image *image, int column, int row, int columns,
                                   int rows)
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
            const uint32_t pixel = image_row(image, y)[x], alpha = pixel >> 24;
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

// The characters go from dark to bright. None is a space, so a surface in shadow keeps its outline.
static const char RAMP[] = ".:-=+*#%@";

enum { RAMP_LENGTH = sizeof RAMP - 1, SURFACE_COVERAGE = 150, NARROWEST_TONES = 96 };

typedef struct tones {
    int darkest, brightest;
} tones;

// What is drawn in a cell that no surface fills.
typedef struct trace {
    float area;      // In pixels.
    float height;    // Of its centre, from 0 at the bottom of the cell to 1 at the top.
    float angle;     // In radians anticlockwise from the horizontal, from -pi/2 to pi/2.
    float coherence; // From 1 for a straight edge to 0 for a dot or a crossing.
} trace;

static int brightness(uint32_t color)
{
    return (54 * (uint8_t)(color >> 16) + 183 * (uint8_t)(color >> 8) + 19 * (uint8_t)color) >> 8;
}

// Nine characters show form only if they are spread over the tones that the picture has.
static tones find_tones(const tumble_image *image)
{
    uint32_t histogram[256] = {0}, total = 0;
    for (uint32_t y = 0; y < image->height; y++) {
        for (uint32_t x = 0; x < image->width; x++) {
            const uint32_t pixel = image_row(image, y)[x], covered = pixel >> 31;
            histogram[brightness(pixel)] += covered;
            total += covered;
        }
    }
    const uint32_t outliers = total / 50;
    tones tones = {0, 255};
    for (uint32_t seen = 0; tones.darkest < 255; tones.darkest++)
        if ((seen += histogram[tones.darkest]) > outliers)
            break;
    for (uint32_t seen = 0; tones.brightest > 0; tones.brightest--)
        if ((seen += histogram[tones.brightest]) > outliers)
            break;
    tones.darkest = MIN(tones.darkest, tones.brightest - NARROWEST_TONES);
    return tones;
}

static char surface_character(uint32_t color, tones tones, bool on_light)
{
    const int step =
        (brightness(color) - tones.darkest) * RAMP_LENGTH / (tones.brightest - tones.darkest + 1);
    const int level = CLAMP(step, 0, RAMP_LENGTH - 1);
    return RAMP[on_light ? RAMP_LENGTH - 1 - level : level];
}

static float coverage_at(const tumble_image *image, uint32_t x, uint32_t y, int right, int up)
{
    const int column = CLAMP((int)x + right, 0, (int)image->width - 1);
    const int row = CLAMP((int)y - up, 0, (int)image->height - 1);
    return (float)(image_row(image, (size_t)row)[column] >> 24) / 255;
}

// The structure tensor, a sum of the gradient's outer products, finds a direction where the
// gradients themselves would cancel, as they do on the two sides of a line.
static trace find_trace(const tumble_image *image, footprint footprint)
{
    float area = 0, moment = 0, xx = 0, xy = 0, yy = 0;
    for (uint32_t y = footprint.top; y < footprint.bottom; y++) {
        for (uint32_t x = footprint.left; x < footprint.right; x++) {
            float dx = 0, dy = 0;
            for (int side = -1; side <= 1; side++) {
                const float weight = side == 0 ? 2 : 1; // Sobel's weights.
                dx += weight *
                      (coverage_at(image, x, y, 1, side) - coverage_at(image, x, y, -1, side));
                dy += weight *
                      (coverage_at(image, x, y, side, 1) - coverage_at(image, x, y, side, -1));
            }
            xx += dx * dx;
            xy += dx * dy;
            yy += dy * dy;
            const float coverage = coverage_at(image, x, y, 0, 0);
            area += coverage;
            moment += coverage * ((float)(footprint.bottom - y) - 0.5f);
        }
    }
    return (trace){
        .area = area,
        .height = moment / area / (float)(footprint.bottom - footprint.top),
        .angle = atan2f(-2 * xy, yy - xx) / 2,
        .coherence = xx + yy > 0 ? hypotf(2 * xy, yy - xx) / (xx + yy) : 0,
    };
}

// A line that crosses a row of cells, or a column if it is shallow, leaves at least half of that
// length in one of them. Drawing those cells and no others keeps it both unbroken and thin.
static bool only_grazes(trace trace, footprint footprint)
{
    const float across = fabsf(cosf(trace.angle)), along = fabsf(sinf(trace.angle));
    const float length = 1 / fmaxf(across / (float)(footprint.right - footprint.left),
                                   along / (float)(footprint.bottom - footprint.top));
    return trace.area < 0.4f * length * fmaxf(across, along);
}

static char trace_character(trace trace, footprint footprint)
{
    if (trace.coherence < 0.3f)
        return trace.area > (float)(footprint.bottom - footprint.top) ? '+' : '.';
    if (only_grazes(trace, footprint))
        return ' ';
    const float degrees = fabsf(trace.angle) * (float)(180 / M_PI);
    if (degrees > 75)
        return '|';
    if (degrees > 40)
        return trace.angle > 0 ? '/' : '\\';
    if (trace.height < 0.25f)
        return '_';
    if (degrees < 8)
        return '-';
    if (trace.height < 0.42f)
        return '.';
    return trace.height < 0.7f ? '-' : '\'';
}

// The character already carries the brightness. The colour keeps the hue, but moves toward a
// middle tone that can be read on a dark terminal and on a light one.
static uint32_t legible_color(uint32_t color)
{
    const int peak = MAX((uint8_t)(color >> 16), MAX((uint8_t)(color >> 8), (uint8_t)color));
    const int wanted = 125 + peak / 3;
    uint32_t result = 0;
    for (int shift = 0; shift < 24; shift += 8)
        result |= (uint32_t)(((uint8_t)(color >> shift) + 4) * wanted / (peak + 4)) << shift;
    return result;
}

void ascii_draw(cells *cells, int rows, const tumble_image *image, color_depth depth,
                uint32_t background)
{
    const tones tones = find_tones(image);
    const bool on_light = brightness(background) >= 128;
    const ink paper = background >> 24 ? ink_nearest(background, depth) : INK_DEFAULT;
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < cells->columns; column++) {
            const footprint footprint = footprint_of_grid(image, column, row, cells->columns, rows);
            const uint32_t color = footprint_average(image, footprint), coverage = color >> 24;
            cell cell = {.text = " ", .style = {.background = paper}};
            if (coverage >= SURFACE_COVERAGE)
                cell.text[0] = surface_character(color, tones, on_light);
            else if (coverage > 0)
                cell.text[0] = trace_character(find_trace(image, footprint), footprint);
            if (cell.text[0] != ' ')
                cell.style.foreground =
                    ink_nearest(on_light ? color >> 1 & 0x7f7f7f : legible_color(color), depth);
            *cells_at(cells, column, row) = cell;
        }
    }
}

// Out of 255, and well under half, so that a line which straddles two blocks shows in at least one.
enum { VISIBLE_COVERAGE = 64 };

static ink half_block_ink(const tumble_image *image, footprint footprint, color_depth depth)
{
    const uint32_t color = footprint_average(image, footprint);
    return color >> 24 < VISIBLE_COVERAGE ? INK_DEFAULT : ink_nearest(color, depth);
}

static cell block_cell(ink upper, ink lower)
{
    if (upper == lower)
        return (cell){.text = " ", .style = {.background = lower}};
    // Only a cell's background can be the terminal's own.
    if (upper == INK_DEFAULT)
        return (cell){.text = "▄", .style = {.foreground = lower}};
    return (cell){.text = "▀", .style = {.foreground = upper, .background = lower}};
}

void blocks_draw(cells *cells, int rows, const tumble_image *image, color_depth depth)
{
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < cells->columns; column++) {
            const footprint upper =
                footprint_of_grid(image, column, 2 * row, cells->columns, 2 * rows);
            const footprint lower =
                footprint_of_grid(image, column, 2 * row + 1, cells->columns, 2 * rows);
            *cells_at(cells, column, row) = block_cell(half_block_ink(image, upper, depth),
                                                       half_block_ink(image, lower, depth));
        }
    }
}
