// One tile, from start to finish: draw_tile(), at the end, is the outline of every pass. A tile has
// one owner, so nothing here takes a lock.
#include "os/memory.h"
#include "render/cap.h"
#include "render/passes/stages.h"
#include "render/shading/color.h"

#include <float.h>

enum { ROWS_AHEAD = 8, PIXELS_IN_CACHE_LINE = CACHE_LINE / sizeof(uint32_t) };

// Writing a picture of more pixels than this through the caches would only push the model out.
enum { CACHED_PIXELS = 1 << 19 };

// Streaming stores go past the caches, and do not first read the lines that they fill. That pays
// only for whole lines.
static bool can_stream(const frame *frame, const uint32_t *first, size_t stride)
{
    return frame->width * frame->height > CACHED_PIXELS && (uintptr_t)first % CACHE_LINE == 0 &&
           stride * sizeof *first % CACHE_LINE == 0;
}

// Writes the slice's rows, whose pixels have `words` of four bytes each, be they colours or floats.
// With NULL for `blocks`, this fills the rows with `value`.
INLINE void write_rows(uint32_t *first, size_t stride, const tile *tile, int32_t words,
                       const uint32_t *blocks, uint32_t value, bool streams)
{
    static const uint32_t blocks_along[MAX_LANES] = {
        [4] = 4 * ROW_OFFSET, [8] = 8 * ROW_OFFSET, [12] = 12 * ROW_OFFSET};
    const int32_t width = tile->width * words, end = MIN(tile->height, tile->slice_bottom);
    for (int32_t y = tile->slice_top; y < end; y++) {
        uint32_t *row = first + (size_t)y * stride;
        const uint32_t *from =
            blocks ? blocks + PIXEL_INDEX(0, y & -BLOCK_SIZE) * words + y % BLOCK_SIZE * BLOCK_SIZE
                   : NULL;
        // A tile's rows lie far apart in the picture, so the processor does not foresee them.
        for (int32_t x = 0; !streams && y + ROWS_AHEAD < end && x < width;
             x += PIXELS_IN_CACHE_LINE)
            __builtin_prefetch(row + ROWS_AHEAD * stride + x, 1, 2);
        int32_t x = 0;
#pragma GCC unroll 4
        for (; x + LANES <= width; x += LANES) {
            const floats pixels = blocks ? join_quads(from + x * BLOCK_SIZE, blocks_along)
                                         : (floats)splat_int((int32_t)value);
            if (streams)
                stream_floats(row + x, pixels);
            else
                store_floats(row + x, pixels);
        }
        for (; x < width; x++)
            memcpy(row + x, blocks ? from + PIXEL_INDEX(x, 0) : &value, sizeof *row);
    }
}

INLINE void write_rectangle(const frame *frame, uint32_t *first, size_t stride, const tile *tile,
                            int32_t words, const uint32_t *blocks, uint32_t value)
{
    if (can_stream(frame, first, stride)) {
        write_rows(first, stride, tile, words, blocks, value, true);
        finish_streaming();
    } else {
        write_rows(first, stride, tile, words, blocks, value, false);
    }
}

// Copies one of the tile's buffers into rows of the picture, or if `blocks` is NULL fills the
// tile's rectangle with `value`. `top_row` is the start of the row that the tile begins on.
static void write_out(const frame *frame, void *top_row, size_t stride, const tile *tile,
                      int32_t words, const void *blocks, uint32_t value)
{
    uint32_t *first = (uint32_t *)top_row + tile->x * words;
    if (blocks)
        write_rectangle(frame, first, stride * (size_t)words, tile, words, blocks, 0);
    else
        write_rectangle(frame, first, stride * (size_t)words, tile, words, NULL, value);
}

// As write_out(), but an empty tile may be left to the blanks. Those serve only one of a target's
// arrays.
static void write_or_defer(const frame *frame, void *top_row, size_t stride, tile *tile,
                           int32_t words, const void *blocks, uint32_t value)
{
    uint32_t *first = (uint32_t *)top_row + tile->x * words;
    blanks *blanks = &tile->blanks;
    if (!blocks && tile->has_successor && tile->width * tile->height == TILE_PIXELS &&
        can_stream(frame, first, stride * (size_t)words)) {
        // A tile in between may have begun on the others.
        fill_blanks(tile, blanks->row_count % TILE_HEIGHT);
        for (int32_t i = 0; i < words; i++, blanks->row_count += TILE_HEIGHT) {
            assert(blanks->row_count < COUNT_OF(blanks->tops) * TILE_HEIGHT);
            blanks->tops[blanks->row_count / TILE_HEIGHT] = first + i * TILE_WIDTH;
        }
        blanks->color = value;
        blanks->stride = stride * (size_t)words;
        return;
    }
    // Whenever there are blanks, write_out() streams too, and so finishes their streaming.
    if (!tile->has_successor)
        fill_blanks(tile, blanks->row_count);
    write_out(frame, top_row, stride, tile, words, blocks, value);
}

static void write_pixels(const frame *frame, const target *target, tile *tile, bool is_empty)
{
    write_or_defer(frame, target->pixels + (size_t)tile->y * target->stride, target->stride, tile,
                   1, is_empty ? NULL : tile->colors, frame->look.background);
}

static void write_maps(const frame *frame, const target *target, tile *tile, bool is_empty)
{
    const size_t stride = target->stride, top = (size_t)tile->y * stride;
    const maps *maps = &tile->maps;
    if (target->distances && !is_empty && !has_lifted_distances(frame, target))
        find_distances(frame, tile, false);
    if (target->distances)
        write_out(frame, target->distances + top, stride, tile, 1,
                  is_empty ? NULL : maps->distances, 0);
    const float *normals = is_empty ? NULL : maps->normals;
    if (target->normals && target->pixels)
        write_out(frame, target->normals + 3 * top, stride, tile, 3, normals, 0);
    else if (target->normals)
        write_or_defer(frame, target->normals + 3 * top, stride, tile, 3, normals, 0);
    if (target->parts)
        write_out(frame, target->parts + top, stride, tile, 1, is_empty ? NULL : maps->parts,
                  UINT32_MAX);
    if (target->faces)
        write_out(frame, target->faces + top, stride, tile, 1, is_empty ? NULL : maps->faces,
                  UINT32_MAX);
}

// Above and below a still's band, occlusion needs the depths and nothing else.
static bool is_in_margin(const accumulator *band, const tile *tile)
{
    return band && (tile->y < band->rows.begin || tile->y >= band->rows.end);
}

// An empty tile's buffers hold nothing, not even the background.
static void write_tile(const frame *frame, const target *target, tile *tile, bool is_empty)
{
    const accumulator *band = target->accumulator;
    if (target->pixels)
        write_pixels(frame, target, tile, !lay_backdrop(frame, tile, is_empty) && is_empty);
    if (band && band->is_physical && band->step == 0) {
        write_out(frame, accumulator_depth_row(band, tile->y), band->stride, tile, 1,
                  is_empty ? NULL : tile->depths, (uint32_t)((ints)splat(NO_DEPTH))[0]);
        if (!is_in_margin(band, tile))
            write_out(frame, accumulator_tone_row(band, tile->y), band->stride, tile, 1,
                      is_empty ? NULL : tile->colors, 0);
    }
    write_maps(frame, target, tile, is_empty);
}

void find_opaque_surfaces(const frame *frame, tile *tile)
{
    // Outside the slice, a depth that is nearer than any keeps all else out.
    const size_t begin = slice_begin(tile), count = slice_end(tile) - begin;
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        store_floats(tile->depths + i, splat(i - begin < count ? NO_DEPTH : FLT_MAX));
        store_ints(tile->ids + i, splat_int(NO_ID));
    }
    if (cap_touches(frame->cap, tile))
        cap_rasterize(frame->cap, tile);
    draw_clusters(frame, tile, 0, tile->opaque_count);
}

// The cap has one flat colour, which takes no tone curve.
static void shade_cap(const cap *cap, tile *tile, destination destination)
{
    const ints color = splat_int((int32_t)cap->color);
    const pixel_light light = {.total = decode_srgb(unpack_color(color))};
    for (size_t i = slice_begin(tile); i < slice_end(tile); i += LANES) {
        const mask is_cap = is_drawn(load_floats(tile->depths + i)) & negate(is_covered(tile, i));
        if (destination == TO_COLORS)
            store_ints(tile->colors + i, choose(is_cap, color, load_ints(tile->colors + i)));
        else if (any(is_cap))
            store_light_where(opaque_light_at(tile, i), is_cap, light);
    }
}

static void shade_opaque(const frame *frame, tile *tile, destination destination, bool has_cap)
{
    shade_pixels(frame, tile, destination);
    if (has_cap)
        shade_cap(frame->cap, tile, destination);
}

// The translucent surfaces are shaded first, since an opaque surface that glass bends out of sight
// needs no shading. The tile's `depths` end up as those of the nearest surface of either kind.
static void shade_both(const frame *frame, tile *tile, destination destination, bool has_cap)
{
    const layers *layers = &tile->layers;
    stack_translucent_layers(frame, tile, NULL, NULL);
    const size_t count = tile->is_packed ? tile->packed_count : TILE_PIXELS;
    // A draft has no more use for the visibility buffer if nothing opaque shows.
    bool is_needed = layers->keeps_emitted;
    for (size_t i = 0; i < count && !is_needed; i += LANES)
        is_needed = any(is_drawn(load_floats(layers->opaque_depths + i)));
    for (size_t i = 0; is_needed && i < count; i += LANES) {
        const floats depth = load_floats(layers->opaque_depths + i);
        store_floats(tile->depths + i, depth);
        store_ints(tile->ids + i,
                   choose(is_drawn(depth), load_ints(layers->opaque_ids + i), splat_int(NO_ID)));
    }
    if (is_needed)
        shade_opaque(frame, tile, destination, has_cap);
    memcpy(tile->depths, layers->nearest_depths, sizeof layers->nearest_depths);
}

// Where a draft's tile has nothing translucent, shading makes the finished pixels. Otherwise the
// studio's light stays linear until it is developed.
static void draw_colors(const frame *frame, const target *target, tile *tile, bool has_cap)
{
    const bool is_developed = target->accumulator || has_translucent_draws(tile);
    const destination destination =
        is_developed && look_is_physical(&frame->look) ? TO_OPAQUE_LIGHT : TO_COLORS;
    if (has_translucent_draws(tile)) {
        tile->layers.keeps_emitted = target->accumulator;
        find_translucent_layers(frame, tile);
    }
    if (target->accumulator && target->accumulator->is_physical)
        choose_samples(frame, target->accumulator, tile);
    (has_translucent_draws(tile) ? shade_both : shade_opaque)(frame, tile, destination, has_cap);
    if (target->accumulator)
        add_to_still(frame, target->accumulator, tile);
    else if (is_developed)
        develop_draft(frame, tile);
    tile->is_packed = false;
}

// The maps show the nearest surface even if it is translucent, but colours start from the opaque
// surfaces. So the opaque visibility buffer waits in the tile's `layers`, as it does when its ids
// are to be renumbered.
static void draw_maps(const frame *frame, const target *target, tile *tile)
{
    layers *spare = &tile->layers;
    const bool is_spoiled = has_translucent_draws(tile) || tile->draw_count > MAX_VISIBLE;
    if (is_spoiled) {
        memcpy(spare->opaque_depths, tile->depths, sizeof spare->opaque_depths);
        memcpy(spare->opaque_ids, tile->ids, sizeof spare->opaque_ids);
        draw_clusters(frame, tile, tile->opaque_count, tile->draw_count);
    }
    resolve_maps(frame, target, tile);
    if (is_spoiled) {
        memcpy(tile->depths, spare->opaque_depths, sizeof spare->opaque_depths);
        memcpy(tile->ids, spare->opaque_ids, sizeof spare->opaque_ids);
    }
}

static void draw_tile(const frame *frame, const target *target, tile *tile)
{
    accumulator *band = target->accumulator;
    const bool is_margin = is_in_margin(band, tile);
    const struct target margin = {.accumulator = band};
    if (is_margin)
        target = &margin;

    bin_clusters(frame, tile);
    if (target->skips_translucent)
        tile->draw_count = tile->opaque_count;
    const bool has_cap = cap_touches(frame->cap, tile);
    // A later step has to take back what the first step saw and this step does not.
    const bool has_sums = band && band->step > 0 && *accumulator_tile(band, tile);
    if (tile->draw_count > 0 || has_cap || has_sums || frame->has_swarms)
        find_opaque_surfaces(frame, tile);
    struct frame own;
    if (frame->has_swarms) {
        own = *frame;
        frame = &own;
        draw_swarms(&own, tile);
    }
    if (tile->draw_count == 0 && !has_cap && !has_sums) {
        write_tile(frame, target, tile, true);
        return;
    }
    if (target->normals || target->parts || target->faces || has_lifted_distances(frame, target))
        draw_maps(frame, target, tile);
    if (target_has_colors(target) && !is_margin)
        draw_colors(frame, target, tile, has_cap);
    else
        draw_clusters(frame, tile, tile->opaque_count, tile->draw_count);
    write_tile(frame, target, tile, false);
}

static void finish_step(const frame *frame, const target *target, tile *tile)
{
    const accumulator *band = target->accumulator;
    tile_sums *sums = *accumulator_tile(band, tile);
    if (sums && band->step == 0) {
        if (band->is_physical)
            survey_tile(frame, band, tile);
        settle_first_step(band, tile, sums);
    }
    if (!target->pixels)
        return;
    const bool has_backdrop = lay_backdrop(frame, tile, true);
    if (sums)
        develop_still(frame, sums, tile, has_backdrop);
    write_pixels(frame, target, tile, !sums && !has_backdrop);
}

const kernels KERNEL(kernels) = {sight_placements, find_speck_hits, cull_clusters,  draw_tile,
                                 finish_step,      shrink_behind,   project_splats, blend_splats};
