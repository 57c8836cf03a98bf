// Projects a cluster's vertices, one a lane, and snaps them to the tile's subpixel grid. A cluster
// that touches several tiles is transformed in each, which is cheaper than sharing the results.
#include "render/passes/stages.h"

// Consecutive rows need no gathering: four vectors of them are transposed as they lie. The lanes
// then hold the rows out of order, and the transposition on the way out puts them back.
INLINE columns load_vertices(const vertex *vertices)
{
    enum { STEP = LANES / 4 };
    return transpose(load_floats(vertices), load_floats(vertices + STEP),
                     load_floats(vertices + 2 * STEP), load_floats(vertices + 3 * STEP));
}

INLINE void store_vertices(projected_vertex *vertices, ints x, ints y, floats depth, ints cell)
{
    enum { STEP = LANES / 4 };
    const columns rows = transpose((floats)x, (floats)y, depth, (floats)cell);
    store_floats(vertices, rows.x);
    store_floats(vertices + STEP, rows.y);
    store_floats(vertices + 2 * STEP, rows.z);
    store_floats(vertices + 3 * STEP, rows.w);
}

INLINE ints flag_where(mask mask, outcode flag)
{
    return choose(mask, splat_int((int32_t)flag), splat_int(0));
}

// Each plane is tested before the division, where it holds for vertices behind the eye too.
INLINE ints find_outcodes(const frame *frame, const tile *tile, columns clip, floats section)
{
    const float margin = frame->largest_point_size + 1;
    const float left = (float)tile->x - (float)frame->view.axis_x / SUBPIXELS;
    const float top = (float)tile->y - (float)frame->view.axis_y / SUBPIXELS;
    const floats guard = clip.w * (float)GUARD_BAND;
    return flag_where(less(clip.w, splat(NEAR_W)) | less(splat(frame->view.near_z), clip.z),
                      OUTSIDE_NEAR) |
           flag_where(less(splat(0), section), OUTSIDE_SECTION) |
           flag_where(negate(less(absolute(clip.x), guard) & less(absolute(clip.y), guard)),
                      OUTSIDE_GUARD_BAND) |
           flag_where(less(clip.x, clip.w * (left - margin)), OUTSIDE_TILE_LEFT) |
           flag_where(less(clip.w * (left + TILE_WIDTH + margin), clip.x), OUTSIDE_TILE_RIGHT) |
           flag_where(less(clip.y, clip.w * (top - margin)), OUTSIDE_TILE_TOP) |
           flag_where(less(clip.w * (top + TILE_HEIGHT + margin), clip.y), OUTSIDE_TILE_BOTTOM);
}

INLINE void transform(const raster *raster, bool needs_clipping)
{
    const frame *frame = raster->frame;
    tile *tile = raster->tile;
    // A copy, which the compiler knows that no store can change.
    const draw_instance instance = *raster->draw.instance;
    const vertex *vertices = raster->draw.vertices;
    const int32_t axis_x = frame->view.axis_x - tile->x * SUBPIXELS;
    const int32_t axis_y = frame->view.axis_y - tile->y * SUBPIXELS;
    const int32_t width = tile->width, height = tile->height;
    raster_scratch *scratch = &tile->scratch;

    for (uint32_t i = 0, count = raster->draw.cluster->vertex_count; i < count; i += LANES) {
        const columns position = load_vertices(vertices + i);
        const floats x = position.x - instance.pivot[0], y = position.y - instance.pivot[1],
                     z = position.z - instance.pivot[2];
        const columns clip = {apply_row(instance.x, x, y, z), apply_row(instance.y, x, y, z),
                              apply_row(instance.z, x, y, z), apply_row(instance.w, x, y, z)};
        const floats inverse_w = 1 / clip.w;
        const floats scale = inverse_w * (float)SUBPIXELS;
        const float limit = GUARD_BAND * SUBPIXELS;
        const ints snapped_x = round_to_ints(clamp(clip.x * scale, -limit, limit)) + axis_x;
        const ints snapped_y = round_to_ints(clamp(clip.y * scale, -limit, limit)) + axis_y;
        ints cell = cell_of(snapped_x, snapped_y, width, height);
        if (needs_clipping) {
            const floats section = apply_row(instance.section, position.x, position.y, position.z);
            cell |= find_outcodes(frame, tile, clip, section) << OUTCODE_SHIFT;
            store_floats(scratch->x + i, in_row_order(clip.x));
            store_floats(scratch->y + i, in_row_order(clip.y));
            store_floats(scratch->z + i, in_row_order(clip.z));
            store_floats(scratch->w + i, in_row_order(clip.w));
            store_floats(scratch->section_distances + i, in_row_order(section));
        }
        store_vertices(scratch->vertices + i, snapped_x, snapped_y, clip.z * inverse_w, cell);
        store_floats(scratch->cells + i, in_row_order((floats)cell));
    }
}

void transform_vertices(const raster *raster)
{
    if (raster->draw.needs_clipping)
        transform(raster, true);
    else
        transform(raster, false);
}
