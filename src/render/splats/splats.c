#include "render/splats/splats.h"

#include "render/cull.h"

enum { GROUPS_PER_BATCH = 64, MOST_SLICES = 64 };

// Large splats are listed in many bins. Past this many keys, or four for each splat, the picture
// is drawn in bands to save memory.
enum { KEY_ALLOWANCE = 1 << 22 };

// Gives the list this many items, whose values mean nothing.
#define RESIZE(list, wanted)                                                                       \
    (((list).items && (wanted) <= (list).capacity) ||                                              \
     (LIST_FREE(list),                                                                             \
      (list).items = memory_allocate((wanted) + (wanted) / 4, sizeof *(list).items),               \
      (list).capacity = (wanted) + (wanted) / 4, (list).items != NULL))

static void prepare_instance(splat_instance *instance, const frame *given,
                             const placement *placement)
{
    frame frame = *given;
    frame.list.instances = &instance->drawn;
    cull_prepare_instance(&frame, &(pose){.placements = (struct placement *)placement}, 0);
    const view *view = &frame.view;
    const float *row = view->is_orthographic ? instance->drawn.z : instance->drawn.w;
    for (int i = 0; i < 4; i++)
        instance->distance[i] = row[i] * view->distance_scale;
    instance->distance[3] += view->distance_offset;
    // However close the camera comes to its target, the target stays in the picture.
    const double near = fmin(SPLAT_NEAR_DISTANCE * affine_largest_scale(&placement->transform),
                             frame.camera.distance / 2);
    instance->near = view->is_orthographic ? 0 : (float)near;
}

// Lists the instances and their batches, and makes room for every footprint.
static bool list_batches(splat_pass *pass)
{
    const pose *pose = pass->frame->pose;
    const bool *hidden_parts = pass->frame->look.hidden_parts;
    pass->instances.count = pass->batches.count = 0;
    if (!LIST_RESERVE(pass->instances, pose->placement_count))
        return false;
    size_t footprint_count = 0;
    for (uint32_t i = 0; i < pose->placement_count; i++) {
        const placement *placement = &pose->placements[i];
        const geometry *geometry = placement->geometry;
        if (!geometry->splats.words || (hidden_parts && hidden_parts[placement->first_part]))
            continue;
        splat_instance *instance = &pass->instances.items[pass->instances.count++];
        prepare_instance(instance, pass->frame, placement);
        instance->part = placement->first_part;
        const uint32_t count = geometry->vertex_count;
        for (uint32_t first = 0; first < count; first += GROUPS_PER_BATCH * SPLAT_GROUP_SIZE) {
            const uint32_t end = MIN(first + GROUPS_PER_BATCH * SPLAT_GROUP_SIZE, count);
            const splat_batch batch = {instance, first / SPLAT_GROUP_SIZE,
                                       job_count_for(end, SPLAT_GROUP_SIZE),
                                       .first = (uint32_t)footprint_count};
            footprint_count += end - first + MAX_LANES;
            if (!LIST_ADD(pass->batches, batch))
                return false;
        }
    }
    return footprint_count <= INT32_MAX / 4 && RESIZE(pass->footprints, footprint_count) &&
           RESIZE(pass->distances, footprint_count) && RESIZE(pass->bin_boxes, footprint_count);
}

uint32_t splat_pass_part(const splat_pass *pass, uint32_t footprint)
{
    size_t low = 0, high = pass->batches.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(pass->batches.items[middle].first <= footprint ? &low : &high) = middle;
    }
    return pass->batches.items[low].instance->part;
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
    for (uint32_t i = batch->first, end = i + batch->count; i < end; i++) {
        const uint32_t box = boxes[i], left = box & 255, right = box >> 16 & 255;
        for (uint32_t row = MAX(box >> 8 & 255, top); row <= MIN(box >> 24, bottom); row++)
            for (uint32_t column = left; column <= right; column++) {
                const uint32_t place = cursors[row * columns + column]++;
                if (keys)
                    keys[place] = (splat_key){distances[i], i};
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
        pass->kernels->project(pass, &pass->batches.items[i]);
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
    return total <= UINT32_MAX && RESIZE(pass->keys, total) &&
           RESIZE(pass->spare_keys, pass->longest_bin * worker_count);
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
    pass->kernels->blend(pass, (int32_t)(bin % pass->columns) * BIN_SIZE,
                         (pass->band.begin + (int32_t)(bin / pass->columns)) * BIN_SIZE, keys,
                         count);
}

static const splat_kernels *kernels_for(tumble_cpu cpu)
{
#ifdef __x86_64__
    if (cpu != TUMBLE_CPU_BASELINE)
        return cpu == TUMBLE_CPU_AVX2 ? &splat_kernels_avx2 : &splat_kernels_avx512;
#endif
    (void)cpu;
    return &splat_kernels_baseline;
}

bool splat_pass_draw(splat_pass *pass, pool *pool, tumble_cpu cpu, const frame *frame,
                     const target *target, const float *underlay)
{
    pass->frame = frame;
    pass->target = target;
    pass->kernels = kernels_for(cpu);
    pass->underlay = underlay;
    pass->columns = job_count_for((size_t)frame->width, BIN_SIZE);
    pass->rows = job_count_for((size_t)frame->height, BIN_SIZE);
    const size_t bin_count = (size_t)pass->columns * pass->rows;
    if (!list_batches(pass))
        return false;
    pass->slice_count = (uint32_t)MIN(pass->batches.count, MOST_SLICES);
    if (!RESIZE(pass->cursors, bin_count * pass->slice_count) ||
        !RESIZE(pass->bin_starts, bin_count + 1))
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

float *splat_pass_underlay(splat_pass *pass, const target *target)
{
    const size_t count = target->stride * (size_t)target->rows.end;
    return RESIZE(pass->mesh_distances, count) ? pass->mesh_distances.items : NULL;
}

void splat_pass_free(splat_pass *pass)
{
    LIST_FREE(pass->instances);
    LIST_FREE(pass->batches);
    LIST_FREE(pass->footprints);
    LIST_FREE(pass->distances);
    LIST_FREE(pass->bin_boxes);
    LIST_FREE(pass->cursors);
    LIST_FREE(pass->bin_starts);
    LIST_FREE(pass->keys);
    LIST_FREE(pass->spare_keys);
    LIST_FREE(pass->mesh_distances);
}
