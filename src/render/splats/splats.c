#include "render/splats/splats.h"

#include "base/search.h"
#include "render/cull.h"

enum { BATCH_SIZE = 64 * SPLAT_GROUP_SIZE, MOST_SLICES = 64 };

// With levels of detail a frame draws about this many splats at most, or one for each pixel.
enum { SPLAT_BUDGET = 1250000 };

// Large splats are listed in many bins. Past this many keys, or four for each splat, the picture
// is drawn in bands to save memory.
enum { KEY_ALLOWANCE = 1 << 22 };

static void find_sides(splat_instance *instance, const frame *frame)
{
    enum { MARGIN = 3 }; // In pixels. It allows for the dilation.
    const draw_instance *drawn = &instance->drawn;
    for (int side = 0; side < SPLAT_VIEW_SIDES; side++) {
        const float *row = side < 2 ? drawn->x : drawn->y, sign = side % 2 ? -1 : 1;
        const float half = (float)(side < 2 ? frame->width : frame->height) / 2;
        float slanted[4], *found = instance->sides[side];
        for (int i = 0; i < 4; i++) {
            const float across = side < 4 ? sign * row[i] : instance->distance[i];
            const float limit = side < 4 ? (half + MARGIN) * drawn->w[i] : 0;
            found[i] = across + limit;
            slanted[i] = across + WIDEST_SLANT * limit;
        }
        found[4] = (float)fmax(vector_length(vector_from_floats(slanted)),
                               vector_length(vector_from_floats(found)));
    }
}

static void prepare_instance(splat_instance *instance, const frame *frame,
                             const placement *placement)
{
    cull_prepare_instance(&instance->drawn, frame, placement);
    const view *view = &frame->view;
    const float *row = view->is_orthographic ? instance->drawn.z : instance->drawn.w;
    for (int i = 0; i < 4; i++)
        instance->distance[i] = row[i] * view->distance_scale;
    instance->distance[3] += view->distance_offset;
    // However close the camera comes to its target, the target stays in the picture.
    const double scale = affine_largest_scale(&placement->transform);
    const double near = fmin(SPLAT_NEAR_DISTANCE * scale, frame->camera.distance / 2);
    instance->near = view->is_orthographic ? 0 : (float)near;
    instance->part = placement->first_part;
    find_sides(instance, frame);
    instance->roots = frame_patch_roots(frame, placement)->of_kind[POINTS];
    instance->pixel_size = fminf(view->pixel_width, view->pixel_height) / scale;
}

static void list_instances(splat_pass *pass)
{
    const pose *pose = pass->frame->pose;
    const bool *hidden_parts = pass->frame->look.hidden_parts;
    pass->instances.count = 0;
    pass->is_linear = true;
    for (uint32_t i = 0; i < pose->placement_count; i++) {
        const placement *placement = &pose->placements[i];
        const splat_table *table = &placement->geometry->splats;
        if (!table->words || (hidden_parts && hidden_parts[placement->first_part]))
            continue;
        if (!ARENA_RESERVE(pass->memory, pass->instances, 1))
            return;
        prepare_instance(&pass->instances.items[pass->instances.count++], pass->frame, placement);
        pass->is_linear &= table->is_linear;
    }
}

// One choice of what to draw among the levels of detail.
typedef struct choice {
    splat_pass *pass;
    double widest_voxel; // In pixels.
    size_t count_in_view, footprint_count;
} choice;

static void add_batches(choice *choice, const splat_instance *instance, const geometry *geometry,
                        bool is_in_view)
{
    const cluster_range clusters = geometry_clusters(geometry);
    const uint32_t begin = clusters.begin ? clusters.begin->first_vertex : 0;
    const uint32_t end = begin + (uint32_t)geometry_count_elements(geometry);
    choice->count_in_view += is_in_view ? end - begin : 0;
    for (uint32_t first = begin; first < end; first += BATCH_SIZE) {
        const splat_batch batch = {instance, geometry, first, MIN(first + BATCH_SIZE, end),
                                   .first = (uint32_t)choice->footprint_count};
        choice->footprint_count += batch.end - first + MAX_LANES;
        ARENA_ADD(choice->pass->memory, choice->pass->batches, batch);
    }
}

// A patch whose merged splats are all out of view is still listed, for its large splats.
static void add_patches(choice *choice, const splat_instance *instance, patch_range range)
{
    enum { VOXELS_OF_REACH = 4 };
    const frame *frame = choice->pass->frame;
    for (uint32_t i = range.first; i < range.first + range.count; i++) {
        const patch *patch = &frame->look.detail->patches.items[i];
        const tumble_bounds box = bvh_bounds(patch->region);
        float sphere[4] = {[3] = (float)vector_length(bounds_size(box)) / 2 +
                                 VOXELS_OF_REACH * patch->voxel_size};
        vector_store_floats(sphere, bounds_center(box));
        const bool is_in_view = splat_instance_sees(instance, sphere);
        const vector ahead = vector_from_floats(instance->distance);
        const vector center =
            vector_subtract(bounds_center(box), vector_from_floats(instance->drawn.pivot));
        const double nearest =
            vector_dot(ahead, center) + instance->distance[3] - bounds_reach(box, ahead);
        const double pixel = instance->pixel_size *
                             (frame->view.is_orthographic ? 1 : fmax(nearest, instance->near));
        if (is_in_view && patch->child_count > 0 &&
            patch->voxel_size > choice->widest_voxel * pixel)
            add_patches(choice, instance, (patch_range){patch->first_child, patch->child_count});
        else
            add_batches(choice, instance, &patch->geometry.view, is_in_view);
    }
}

// Lists the batches, and makes room for every footprint. Voxels of up to a pixel are always drawn
// merged, and wider voxels as far as the budget needs.
static bool list_batches(splat_pass *pass)
{
    enum { WIDEST_VOXEL = 64 }; // In pixels.
    const frame *frame = pass->frame;
    const size_t budget = MIN(SPLAT_BUDGET, (size_t)frame->width * (size_t)frame->height);
    choice choice = {.widest_voxel = 1 / 1.125};
    do {
        choice = (struct choice){pass, .widest_voxel = choice.widest_voxel * 1.125};
        pass->batches.count = 0;
        for (size_t i = 0; i < pass->instances.count; i++) {
            const splat_instance *instance = &pass->instances.items[i];
            if (instance->roots.count > 0)
                add_patches(&choice, instance, instance->roots);
            else
                add_batches(&choice, instance, instance->drawn.geometry, false);
        }
    } while (choice.count_in_view > budget && choice.widest_voxel < WIDEST_VOXEL);
    const size_t count = choice.footprint_count;
    return count <= INT32_MAX / 4 && ARENA_RESERVE(pass->memory, pass->footprints, count) &&
           ARENA_RESERVE(pass->memory, pass->distances, count) &&
           ARENA_RESERVE(pass->memory, pass->bin_boxes, count);
}

uint32_t splat_pass_part(const splat_pass *pass, uint32_t footprint)
{
    const splat_batch *all = pass->batches.items;
    const size_t place =
        search_keys(&all->first, NUMBER_UINT32, sizeof *all, pass->batches.count, footprint);
    return all[place].instance->part;
}

// Binning is a counting sort. Each slice has places of its own in each bin, so the keys are in the
// same order with any number of threads.

static job_range batches_of(const splat_pass *pass, uint32_t slice)
{
    const size_t count = pass->batches.count;
    return (job_range){.begin = count * slice / pass->slice_count,
                       .end = count * (slice + 1) / pass->slice_count};
}

static uint32_t *cursors_of(const splat_pass *pass, uint32_t slice)
{
    return pass->cursors.items + (size_t)slice * pass->columns * pass->rows;
}

// Counts the batch's footprints in the band's bins. With `keys`, it also lists them.
static inline __attribute__((always_inline)) void visit_bins(const splat_pass *pass,
                                                             const splat_batch *batch,
                                                             uint32_t *restrict cursors,
                                                             splat_key *restrict keys)
{
    const uint32_t *boxes = pass->bin_boxes.items, *distances = pass->distances.items;
    const uint32_t columns = pass->columns;
    const uint32_t top = (uint32_t)pass->band.begin, bottom = (uint32_t)pass->band.end - 1;
    // Each footprint's first bin is taken apart from its others, so that few branches are missed.
    uint32_t spanning[BATCH_SIZE], spanning_count = 0;
    for (uint32_t i = batch->first, end = i + batch->count; i < end; i++) {
        const uint32_t box = boxes[i], row = box >> 8 & 255;
        spanning[spanning_count] = i;
        spanning_count += box >> 16 != (box & 0xffff);
        if (row < top || row > bottom)
            continue;
        const uint32_t place = cursors[row * columns + (box & 255)]++;
        if (keys)
            keys[place] = (splat_key){distances[i], i};
    }
    for (const uint32_t *number = spanning; number < spanning + spanning_count; number++) {
        const uint32_t box = boxes[*number], left = box & 255, right = box >> 16 & 255;
        const uint32_t first_row = box >> 8 & 255, last = MIN(box >> 24, bottom) * columns + right;
        // This starts at the bin that was taken above, or at the end of the row above the band.
        uint32_t column = first_row < top ? right : left;
        uint32_t bin = (first_row < top ? top - 1 : first_row) * columns + column;
        while (bin < last) {
            const bool is_last_column = column == right;
            column = is_last_column ? left : column + 1;
            bin += is_last_column ? columns - (right - left) : 1;
            const uint32_t place = cursors[bin]++;
            if (keys)
                keys[place] = (splat_key){distances[*number], *number};
        }
    }
}

static void project_slice(void *context, uint32_t slice, uint32_t worker)
{
    (void)worker;
    const splat_pass *pass = context;
    uint32_t *cursors = cursors_of(pass, slice);
    memset(cursors, 0, sizeof *cursors * pass->columns * pass->rows);
    const job_range range = batches_of(pass, slice);
    for (size_t i = range.begin; i < range.end; i++) {
        pass->kernels->project_splats(pass, &pass->batches.items[i]);
        visit_bins(pass, &pass->batches.items[i], cursors, NULL);
    }
}

static void list_slice(void *context, uint32_t slice, uint32_t worker)
{
    (void)worker;
    const splat_pass *pass = context;
    splat_key *keys = pass->keys.items;
    const job_range range = batches_of(pass, slice);
    for (size_t i = range.begin; keys && i < range.end; i++)
        visit_bins(pass, &pass->batches.items[i], cursors_of(pass, slice), keys);
}

// Chooses the band that starts at row `top`, turns its counts into places, and makes room for its
// keys.
static bool start_band(splat_pass *pass, uint32_t top, uint32_t worker_count)
{
    const size_t allowance = MAX(KEY_ALLOWANCE, 4 * pass->frame->pose->splat_count);
    size_t total = 0;
    uint32_t row = top, *start = pass->bin_starts.items;
    pass->longest_bin = 0;
    for (; row < pass->rows && total < allowance; row++)
        for (uint32_t bin = row * pass->columns; bin < (row + 1) * pass->columns; bin++) {
            const size_t first = total;
            for (uint32_t slice = 0; slice < pass->slice_count; slice++) {
                uint32_t *cursor = cursors_of(pass, slice) + bin;
                const uint32_t count = *cursor;
                *cursor = (uint32_t)total;
                total += count;
            }
            *start++ = (uint32_t)first;
            pass->longest_bin = MAX(pass->longest_bin, total - first);
        }
    *start = (uint32_t)total;
    pass->band = (row_range){(int32_t)top, (int32_t)row};
    return total <= UINT32_MAX && ARENA_RESERVE(pass->memory, pass->keys, total) &&
           ARENA_RESERVE(pass->memory, pass->spare_keys, pass->longest_bin * worker_count);
}

// A stable radix sort, on about the first 22 bits in which the distances differ. A float's bits
// are like a logarithm, so far outliers cost the near splats little precision. Returns whichever
// array holds the result.
static const splat_key *sort_keys(splat_key *keys, splat_key *spare, uint32_t count)
{
    enum { MOST_BITS = 11 };
    uint32_t least = UINT32_MAX, most = 0;
    for (uint32_t i = 0; i < count; i++) {
        least = MIN(least, keys[i].distance);
        most = MAX(most, keys[i].distance);
    }
    if (most <= least)
        return keys;
    const uint32_t bits = count > 1024 ? MOST_BITS : 7, digit_count = count > 1024 ? 2 : 3;
    const uint32_t used = 32 - (uint32_t)__builtin_clz(most - least), last = (1u << bits) - 1;
    for (uint32_t shift = used - MIN(used, bits * digit_count); shift < used; shift += bits) {
        uint32_t places[1 << MOST_BITS];
        memset(places, 0, sizeof *places << bits);
        for (uint32_t i = 0; i < count; i++)
            places[(keys[i].distance - least) >> shift & last]++;
        for (uint32_t digit = 0, sum = 0; digit <= last; digit++) {
            const uint32_t size = places[digit];
            places[digit] = sum;
            sum += size;
        }
        for (uint32_t i = 0; i < count; i++)
            spare[places[(keys[i].distance - least) >> shift & last]++] = keys[i];
        splat_key *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

static void draw_bin(void *context, uint32_t bin, uint32_t worker)
{
    const splat_pass *pass = context;
    const uint32_t *starts = pass->bin_starts.items + bin, count = starts[1] - starts[0];
    const splat_key *keys = sort_keys(pass->keys.items + starts[0],
                                      pass->spare_keys.items + worker * pass->longest_bin, count);
    const int32_t x = (int32_t)(bin % pass->columns) * BIN_SIZE,
                  y = (pass->band.begin + (int32_t)(bin / pass->columns)) * BIN_SIZE;
    tile *tile = &pass->tiles[worker];
    tile_place(tile, x, y, MIN(pass->frame->width - x, BIN_SIZE),
               MIN(pass->frame->height - y, BIN_SIZE));
    pass->kernels->blend_splats(pass, tile, keys, count);
}

bool splat_pass_draw(splat_pass *pass, pipeline *pipeline, const frame *frame, const target *target,
                     const float *underlay)
{
    pass->frame = frame;
    pass->target = target;
    pass->memory = &pipeline->memory;
    pass->kernels = pipeline->kernels;
    pass->underlay = underlay;
    pass->has_veils = underlay && target->pixels && pipeline->materials.uses_alpha;
    pass->tiles = pipeline->tiles;
    if (pass->has_veils && !pipeline_cull(pipeline, frame, &pass->meshes))
        return false;
    pool *pool = pipeline->pool;
    pass->columns = job_count_for((size_t)frame->width, BIN_SIZE);
    pass->rows = job_count_for((size_t)frame->height, BIN_SIZE);
    const size_t bin_count = (size_t)pass->columns * pass->rows;
    list_instances(pass);
    if (!list_batches(pass))
        return false;
    pass->slice_count = (uint32_t)MIN(pass->batches.count, MOST_SLICES);
    if (!ARENA_RESERVE(pass->memory, pass->cursors, bin_count * pass->slice_count) ||
        !ARENA_RESERVE(pass->memory, pass->bin_starts, bin_count + 1))
        return false;
    pass->band = (row_range){0, (int32_t)pass->rows};
    pool_run(pool, pass->slice_count, project_slice, pass);
    for (uint32_t top = 0; top < pass->rows; top = (uint32_t)pass->band.end) {
        if (!start_band(pass, top, pool_worker_count(pool)))
            return false;
        pool_run(pool, pass->slice_count, list_slice, pass);
        pool_run(pool, ((uint32_t)pass->band.end - top) * pass->columns, draw_bin, pass);
    }
    return true;
}
