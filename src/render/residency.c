#include "render/residency.h"

#include "base/list.h"
#include "os/memory.h"

#include <assert.h>

// A sliver or a face with one texture coordinate wants the full size, however far away it is. So a
// level is decoded only for one pixel in so many of its texels, or of the frame's pixels.
enum { TEXELS_PER_PIXEL = 1 << 16, FRAME_PIXELS_PER_PIXEL = 1 << 10, MAX_IGNORED_PIXELS = 256 };

// A small object has few pixels, and no more than one in so many of them is ignored.
enum { TEXTURE_PIXELS_PER_PIXEL = 16 };

// One texture's demands, summed over the samplers that share it, and the level chosen from them.
typedef struct choice {
    const texture *texture; // Only compared, once the frame is over.
    uint32_t level;
    uint32_t drawn_level; // The coarsest level that one of the samplers started at.
    uint64_t pixels[MIPMAP_MAX_LEVELS];
} choice;

// Holds a reference to its texture, since the model may be destroyed while it waits.
typedef struct request {
    texture *texture;
    uint32_t level;
    uint64_t pixels; // How many are waiting for it.
} request;

typedef LIST_OF(request) request_list;

struct residency {
    // Only the drawing thread uses these.
    LIST_OF(choice) choices; // Sorted by the texture's address.
    request_list missed;     // By the current frame.
    bool has_overshot;
    uint32_t worker_count;
    pool *background_pool; // NULL until the thread starts.
    thread thread;

    mutex mutex; // Guards the rest.
    condition work_posted;
    request_list queue;                        // The most wanted is last.
    const texture *decoding[POOL_MAX_WORKERS]; // What each worker has taken, or NULL.
    uint32_t decoding_count;
    bool has_arrivals, is_closing;
};

static void clear(request_list *list)
{
    while (list->count)
        texture_destroy(list->items[--list->count].texture);
}

residency *residency_create(uint32_t worker_count)
{
    residency *residency = malloc(sizeof *residency);
    if (residency)
        *residency = (struct residency){
            .worker_count = worker_count,
            .mutex = MUTEX_INITIALIZER,
            .work_posted = CONDITION_INITIALIZER,
        };
    return residency;
}

void residency_destroy(residency *residency)
{
    if (!residency)
        return;
    mutex_lock(&residency->mutex);
    clear(&residency->queue);
    residency->is_closing = true;
    condition_wake_all(&residency->work_posted);
    mutex_unlock(&residency->mutex);
    if (residency->background_pool)
        thread_join(&residency->thread);
    pool_destroy(residency->background_pool);
    clear(&residency->missed);
    free(residency->choices.items);
    free(residency->missed.items);
    free(residency->queue.items);
    free(residency);
}

void residency_begin_frame(residency *residency, bool has_colors)
{
    clear(&residency->missed);
    residency->choices.count = 0;
    residency->has_overshot = false;
    mutex_lock(&residency->mutex);
    residency->has_arrivals &= !has_colors;
    mutex_unlock(&residency->mutex);
}

static uint64_t ignorable_pixels(const texture *texture, uint32_t level)
{
    const uint64_t texels = (uint64_t)texture->width * texture->height >> 2 * level;
    return MIN(MAX_IGNORED_PIXELS, texels / TEXELS_PER_PIXEL);
}

static int compare_textures(const void *first, const void *second)
{
    const uintptr_t a = (uintptr_t)((const choice *)first)->texture;
    const uintptr_t b = (uintptr_t)((const choice *)second)->texture;
    return (a > b) - (a < b);
}

void residency_prepare(const residency *residency, material_table *table)
{
    for (size_t i = 0; i < table->demand_count; i++) {
        texture_demand *demand = &table->demands[i];
        const texture *texture = demand->texture;
        if (residency->choices.count > 0) {
            const choice *chosen =
                bsearch(&(choice){.texture = texture}, residency->choices.items,
                        residency->choices.count, sizeof *chosen, compare_textures);
            if (chosen && chosen->level > (uint32_t)demand->sampler->missing_levels &&
                (chosen->level == texture->loaded_level ||
                 chosen->level <= texture_coarsest_top(texture)))
                sampler_start_at(demand->sampler, chosen->level);
            continue;
        }
        demand->coarsest_level = (int32_t)texture_coarsest_top(texture);
        demand->counted_levels = demand->coarsest_level + 1;
        // More pixels than this cannot change the choice. They do set the order of first decodings.
        demand->enough_pixels =
            texture_level(texture) == TEXTURE_NOT_DECODED
                ? UINT32_MAX
                : TEXTURE_PIXELS_PER_PIXEL * (uint32_t)ignorable_pixels(texture, 0);
    }
}

// Chooses the finest level that enough pixels want. A texture that no pixel shows stays as loaded.
static bool choose_level(residency *residency, choice *choice, size_t frame_pixels)
{
    const texture *texture = choice->texture;
    uint64_t total = 0, finer = 0;
    for (uint32_t level = 0; level < MIPMAP_MAX_LEVELS; level++)
        total += choice->pixels[level];
    choice->level = texture->loaded_level;
    if (total == 0)
        return true;
    const uint64_t limit =
        MIN(frame_pixels / FRAME_PIXELS_PER_PIXEL, total / TEXTURE_PIXELS_PER_PIXEL);
    const uint32_t coarsest = texture_coarsest_top(texture);
    uint32_t level = 0;
    while (level < coarsest &&
           finer + choice->pixels[level] <= MIN(limit, ignorable_pixels(texture, level)))
        finer += choice->pixels[level++];
    choice->level = level;
    residency->has_overshot |= finer > 0 && texture_level(texture) < level;
    return level >= choice->drawn_level ||
           LIST_ADD(residency->missed, (request){texture_retain(texture), level, total});
}

// Returns false when out of memory.
static bool choose_levels(residency *residency, const material_table *table, size_t frame_pixels)
{
    assert(residency->choices.count == 0);
    const size_t count = table->demand_count;
    if (count == 0)
        return true;
    if (!LIST_RESERVE(residency->choices, count))
        return false;
    choice *choices = residency->choices.items;
    for (size_t i = 0; i < count; i++) {
        const texture_demand *demand = &table->demands[i];
        choices[i] = (choice){.texture = demand->texture,
                              .drawn_level = (uint32_t)demand->sampler->missing_levels};
        for (uint32_t level = 0; level < MIPMAP_MAX_LEVELS; level++)
            choices[i].pixels[level] = demand->pixels[level];
    }
    qsort(choices, count, sizeof *choices, compare_textures);
    for (size_t i = 0; i < count;) {
        choice sum = choices[i++];
        for (; i < count && choices[i].texture == sum.texture; i++) {
            sum.drawn_level = MAX(sum.drawn_level, choices[i].drawn_level);
            for (uint32_t level = 0; level < MIPMAP_MAX_LEVELS; level++)
                sum.pixels[level] += choices[i].pixels[level];
        }
        if (!choose_level(residency, &sum, frame_pixels))
            return false;
        choices[residency->choices.count++] = sum;
    }
    return true;
}

typedef struct batch {
    const request *requests;
    uint32_t threads; // For each texture.
    atomic_bool is_out_of_memory;
} batch;

static void decode_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    batch *batch = context;
    if (!texture_decode(batch->requests[job].texture, batch->requests[job].level, batch->threads))
        batch->is_out_of_memory = true;
}

// Its arrival brings another frame, which will ask again if it needs more.
static bool is_being_decoded(const residency *residency, const texture *texture)
{
    for (uint32_t i = 0; i < pool_worker_count(residency->background_pool); i++)
        if (residency->decoding[i] == texture)
            return true;
    return false;
}

static void drain_queue(void *context, uint32_t job, uint32_t worker)
{
    (void)job;
    residency *residency = context;
    mutex_lock(&residency->mutex);
    while (residency->queue.count) {
        const request request = residency->queue.items[--residency->queue.count];
        if (!is_being_decoded(residency, request.texture)) {
            residency->decoding[worker] = request.texture;
            residency->decoding_count++;
            mutex_unlock(&residency->mutex);
            // Without memory for it, the picture stays as it is.
            const bool has_arrived = texture_decode(request.texture, request.level, 1);
            mutex_lock(&residency->mutex);
            residency->has_arrivals |= has_arrived;
            residency->decoding_count--;
            residency->decoding[worker] = NULL;
        }
        texture_destroy(request.texture);
    }
    mutex_unlock(&residency->mutex);
}

static void run_background(void *context)
{
    residency *residency = context;
    pool *pool = residency->background_pool;
    mutex_lock(&residency->mutex);
    while (!residency->is_closing) {
        if (residency->queue.count == 0) {
            condition_wait(&residency->work_posted, &residency->mutex);
            continue;
        }
        mutex_unlock(&residency->mutex);
        pool_run(pool, pool_worker_count(pool), drain_queue, residency);
        mutex_lock(&residency->mutex);
    }
    mutex_unlock(&residency->mutex);
}

static bool start_background(residency *residency)
{
    residency->background_pool = pool_create(residency->worker_count);
    if (residency->background_pool && thread_start(&residency->thread, run_background, residency))
        return true;
    pool_destroy(residency->background_pool);
    residency->background_pool = NULL;
    return false;
}

static int compare_pixels(const void *first, const void *second)
{
    const uint64_t a = ((const request *)first)->pixels, b = ((const request *)second)->pixels;
    return (a > b) - (a < b);
}

// Hands over what the frame missed, in place of what earlier frames did, and forgets the chosen
// levels. Returns false if the background thread cannot start.
static bool decode_later(residency *residency)
{
    const request_list missed = residency->missed;
    if (!residency->background_pool && !start_background(residency))
        return false;
    qsort(missed.items, missed.count, sizeof *missed.items, compare_pixels);
    mutex_lock(&residency->mutex);
    residency->missed = residency->queue;
    residency->queue = missed;
    condition_wake_all(&residency->work_posted);
    mutex_unlock(&residency->mutex);
    clear(&residency->missed);
    residency->choices.count = 0;
    return true;
}

residency_verdict residency_settle(residency *residency, const material_table *table,
                                   size_t frame_pixels, bool streams, pool *pool)
{
    if (!choose_levels(residency, table, frame_pixels))
        return RESIDENCY_OUT_OF_MEMORY;
    const uint32_t count = (uint32_t)residency->missed.count;
    if (count == 0)
        return residency->has_overshot ? RESIDENCY_OVERSHOT : RESIDENCY_SETTLED;
    if (streams && decode_later(residency))
        return RESIDENCY_SETTLED;
    batch batch = {residency->missed.items, .threads = residency->worker_count / count};
    pool_run(pool, count, decode_job, &batch);
    clear(&residency->missed);
    return batch.is_out_of_memory ? RESIDENCY_OUT_OF_MEMORY : RESIDENCY_DECODED;
}

tumble_texture_state residency_state(residency *residency)
{
    mutex_lock(&residency->mutex);
    const bool is_busy = residency->queue.count > 0 || residency->decoding_count > 0;
    const tumble_texture_state state = residency->has_arrivals ? TUMBLE_TEXTURES_ARRIVED
                                       : is_busy               ? TUMBLE_TEXTURES_PENDING
                                                               : TUMBLE_TEXTURES_COMPLETE;
    mutex_unlock(&residency->mutex);
    return state;
}
