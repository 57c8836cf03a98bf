// A triangle's code is a tree in hexadecimal digits, read from the last digit back. A node's low
// two bits count the sides that are split at their middles. The high two bits name the corner that
// the split is measured from, and the pieces follow. In a leaf the high bits are the filament, and
// 3 means that more digits follow.
//
// The pieces are drawn into a texture, and the mesh stays the file's own. Splitting the mesh would
// open cracks at the neighbours' edges, and change the normals, the counts and the checks.
#include "load/3mf/painting.h"

#include "base/text.h"
#include "math/color.h"

#include <assert.h>

enum {
    MAX_DEPTH = 48, // The slicers stop splitting long before this.
    // A cell is a square of 2^level pixels a side.
    LEAST_LEVEL = 3,
    MOST_LEVEL = 10,
    PIXELS_PER_DIAGONAL = 2048,
};

typedef struct decoder {
    const char *code;
    size_t unread_count;
    bool is_bambu;
} decoder;

static decoder decoder_of(const document *document, const paint *paint)
{
    const char *code = document->paint_codes.items + paint->code;
    return (decoder){code, strlen(code), paint->is_bambu};
}

// A code that is cut short or damaged goes on with unpainted leaves.
static uint32_t next_digit(decoder *decoder)
{
    const int digit = decoder->unread_count ? hex_digit(decoder->code[--decoder->unread_count]) : 0;
    return digit < 0 ? 0 : (uint32_t)digit;
}

static uint32_t read_filament(decoder *decoder, uint32_t leaf)
{
    uint32_t filament = leaf >> 2;
    for (uint32_t more = filament == 3 ? 15 : 0; more == 15; filament += more)
        more = next_digit(decoder);
    // Bambu Studio adds digits for as long as they are 15. PrusaSlicer adds a byte after a 14.
    if (filament == 3 + 14 && !decoder->is_bambu) {
        filament += next_digit(decoder);
        filament += 16 * next_digit(decoder);
    }
    return filament <= MAX_FILAMENTS ? filament : 0;
}

bool paint_is_split(const document *document, const paint *paint)
{
    decoder decoder = decoder_of(document, paint);
    return next_digit(&decoder) & 3;
}

uint32_t paint_filament(const document *document, const paint *paint)
{
    assert(!paint_is_split(document, paint));
    decoder decoder = decoder_of(document, paint);
    return read_filament(&decoder, next_digit(&decoder));
}

typedef struct point {
    double x, y; // In pixels from the cell's top left corner.
} point;

// One triangle's square of the atlas. A pixel is 0 until it is drawn.
typedef struct cell {
    uint32_t *pixels;
    uint32_t size, stride;
    const uint32_t *filament_colors;
    uint32_t plain_color;
    decoder decoder;
} cell;

static void fill_triangle(const cell *cell, const point corners[3], uint32_t color)
{
    const double top = fmin(fmin(corners[0].y, corners[1].y), corners[2].y);
    for (uint32_t row = (uint32_t)ceil(top - 0.5); row < cell->size; row++) {
        const double y = row + 0.5;
        double left = INFINITY, right = -INFINITY;
        for (int i = 0; i < 3; i++) {
            const point a = corners[i], b = corners[(i + 1) % 3];
            if ((a.y <= y) == (b.y <= y))
                continue;
            const double x = a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y);
            left = fmin(left, x);
            right = fmax(right, x);
        }
        if (left > right)
            return;
        for (uint32_t x = (uint32_t)ceil(left - 0.5); x + 0.5 <= right; x++)
            cell->pixels[(size_t)row * cell->stride + x] = color;
    }
}

static void draw_node(cell *cell, const point corners[3], uint32_t depth)
{
    // The corners from the node's own, and the middles of the sides.
    enum { A, B, C, AB, BC, CA };
    // For each count of split sides, the pieces in the order in which they are written.
    static const uint8_t pieces[4][4][3] = {
        [1] = {{BC, C, A}, {A, B, BC}},
        [2] = {{B, C, CA}, {AB, B, CA}, {A, AB, CA}},
        [3] = {{AB, BC, CA}, {BC, C, CA}, {AB, B, BC}, {A, AB, CA}},
    };
    const uint32_t node = next_digit(&cell->decoder), split_count = node & 3;
    if (split_count == 0 || depth == MAX_DEPTH) {
        const uint32_t color = cell->filament_colors[read_filament(&cell->decoder, node)];
        fill_triangle(cell, corners, COLOR_OPAQUE | (color ? color : cell->plain_color));
        return;
    }
    point points[6];
    for (uint32_t i = 0; i < 3; i++) {
        const point a = corners[(i + (node >> 2)) % 3], b = corners[(i + 1 + (node >> 2)) % 3];
        points[A + i] = a;
        points[AB + i] = (point){(a.x + b.x) / 2, (a.y + b.y) / 2};
    }
    for (uint32_t i = 0; i <= split_count; i++) {
        const uint8_t *piece = pieces[split_count][i];
        draw_node(cell, (point[]){points[piece[0]], points[piece[1]], points[piece[2]]}, depth + 1);
    }
}

static void fill_gaps(uint32_t *pixels, const uint32_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pixels[i] = pixels[i] ? pixels[i] : from[i];
}

// Filtering reads beyond the triangle, so its edges' colours are spread over the rest of the cell:
// down and up, and then to the right and left.
static void spread_edges(const cell *cell)
{
    const size_t size = cell->size, stride = cell->stride;
    for (size_t y = 1; y < size; y++)
        fill_gaps(cell->pixels + y * stride, cell->pixels + (y - 1) * stride, size);
    for (size_t y = size - 1; y > 0; y--)
        fill_gaps(cell->pixels + (y - 1) * stride, cell->pixels + y * stride, size);
    for (size_t y = 0; y < size; y++) {
        uint32_t *row = cell->pixels + y * stride;
        fill_gaps(row + 1, row, size - 1);
        for (size_t x = size - 1; x > 0; x--)
            fill_gaps(row + x - 1, row + x, 1);
    }
}

static uint32_t longest_side(const split_triangle *triangle)
{
    const double *sides = triangle->sides;
    return sides[0] >= fmax(sides[1], sides[2]) ? 0 : sides[1] >= sides[2] ? 1 : 2;
}

// The triangle keeps its shape, with its longest side across the cell. A sliver that was stretched
// to fill the cell would be drawn from a coarse mipmap level, which mixes in other cells.
static void lay_out(point corners[3], const split_triangle *triangle, uint32_t cell_size)
{
    const uint32_t first = longest_side(triangle);
    const double b = triangle->sides[(first + 1) % 3] / triangle->sides[first];
    const double c = triangle->sides[(first + 2) % 3] / triangle->sides[first];
    // The third corner is found by the law of cosines.
    const double along = (1 + c * c - b * b) / 2, width = 0.75 * cell_size;
    const double height = fmax(width * sqrt(fmax(c * c - along * along, 0)), 2);
    const double left = (cell_size - width) / 2, top = (cell_size - height) / 2;
    corners[first] = (point){left, top};
    corners[(first + 1) % 3] = (point){left + width, top};
    corners[(first + 2) % 3] = (point){left + along * width, top + height};
}

// `place` counts pixels along a Morton curve, so a square that starts at a multiple of its own area
// is aligned to its size, and shares no texel with its neighbours until its last mipmap level.
static void draw_cell(const image *atlas, float (*texcoords)[2], const document *document,
                      const split_triangle *triangle, uint32_t level, uint64_t place)
{
    uint32_t left = 0, top = 0;
    for (uint32_t bit = 0; place >> 2 * bit; bit++) {
        left |= (uint32_t)(place >> 2 * bit & 1) << bit;
        top |= (uint32_t)(place >> (2 * bit + 1) & 1) << bit;
    }
    cell cell = {.pixels = atlas->pixels + (size_t)top * atlas->width + left,
                 .size = 1u << level,
                 .stride = atlas->width,
                 .filament_colors = document->filament_colors,
                 .plain_color = triangle->plain_color,
                 .decoder = decoder_of(document, triangle->paint)};
    assert(left + cell.size <= atlas->width && top + cell.size <= atlas->height);
    point corners[3];
    lay_out(corners, triangle, cell.size);
    draw_node(&cell, corners, 0);
    spread_edges(&cell);
    for (uint32_t i = 0; i < 3; i++) {
        texcoords[triangle->first_texcoord + i][0] = (float)((left + corners[i].x) / atlas->width);
        texcoords[triangle->first_texcoord + i][1] =
            (float)(1 - (top + corners[i].y) / atlas->height);
    }
}

static uint32_t cell_level(const split_triangle *triangle, double pixels_per_diagonal)
{
    uint32_t level = LEAST_LEVEL;
    while (level < MOST_LEVEL &&
           (1u << level) < triangle->sides[longest_side(triangle)] * pixels_per_diagonal)
        level++;
    return level;
}

bool painting_bake(image *atlas, float (*texcoords)[2], const document *document,
                   const split_triangle *triangles, size_t count, uint64_t pixel_budget)
{
    assert(count > 0 && count <= ATLAS_MAX_TRIANGLES);
    // `places[level]` is where the next cell of that level starts, and the larger cells come first.
    uint64_t places[MOST_LEVEL + 1], area;
    uint32_t resolution = 2 * PIXELS_PER_DIAGONAL;
    do {
        resolution /= 2;
        memset(places, 0, sizeof places);
        for (size_t i = 0; i < count; i++)
            for (uint32_t level = cell_level(&triangles[i], resolution), smaller = 0;
                 smaller < level; smaller++)
                places[smaller] += 1u << 2 * level;
        area = places[0];
    } while (area > MAX(pixel_budget, count * ATLAS_LEAST_CELL_PIXELS));

    *atlas = (image){.width = 1, .height = 1};
    while ((uint64_t)atlas->width * atlas->height < area)
        *(atlas->width == atlas->height ? &atlas->width : &atlas->height) *= 2;
    atlas->pixels = memory_zeroed(atlas->height, atlas->width * sizeof(uint32_t));
    if (!atlas->pixels)
        return false;
    for (size_t i = 0; i < count; i++) {
        const uint32_t level = cell_level(&triangles[i], resolution);
        draw_cell(atlas, texcoords, document, &triangles[i], level, places[level]);
        places[level] += 1u << 2 * level;
    }
    for (size_t i = 0; i < (size_t)atlas->width * atlas->height; i++)
        atlas->pixels[i] = atlas->pixels[i] ? atlas->pixels[i] : triangles[0].plain_color;
    return true;
}
