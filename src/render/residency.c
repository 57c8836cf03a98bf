#include "render/residency.h"

#include "os/memory.h"

// A sliver or a face with one texture coordinate wants the full size, however far away it is. So a
// level is decoded only for one pixel in so many of its texels, or of the frame's pixels.
enum { TEXELS_PER_PIXEL = 1 << 16, FRAME_PIXELS_PER_PIXEL = 1 << 10, MAX_IGNORED_PIXELS = 256 };

// Holds a reference to its texture, since the model may be destroyed while it waits.
typedef struct request {
    texture *texture;
    uint32_t level;
    uint64_t pixels; // How many are waiting for it.
} request;

typedef struct request_list {
    request *items;
    size_t count, capacity;
} request_list;

struct residency {
    request_list missed; // By the current frame. Only the drawing thread uses it.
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
    free(residency->missed.items);
    free(residency->queue.items);
    free(residency);
}

void residency_begin_frame(residency *residency)
{
    clear(&residency->missed);
    mutex_lock(&residency->mutex);
    residency->has_arrivals = false;
    mutex_unlock(&residency->mutex);
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

// The demands for one texture, summed over the materials that share it.
typedef struct misses {
    const texture *texture;
    uint32_t level;
    uint64_t pixels[MIPMAP_MAX_LEVELS], total;
} misses;

static void add_demand(misses *misses, const texture_demand *demand)
{
    // Another thread may have decoded more between one material and the next.
    if (demand->level > misses->level)
        misses->level = demand->level;
    for (uint32_t level = 0; level < demand->level; level++) {
        const uint32_t pixels = demand->pixels[level];
        misses->pixels[level] += pixels;
        misses->total += pixels;
    }
}

// The finest level that enough pixels want, or else the one that the frame had.
static uint32_t choose_level(const misses *misses, size_t frame_pixels)
{
    uint64_t limit = smaller(MAX_IGNORED_PIXELS, frame_pixels / FRAME_PIXELS_PER_PIXEL);
    // With nothing decoded, every pixel is a miss. A small object's few pixels must then be heard.
    if (misses->level == TEXTURE_NOT_DECODED)
        limit = smaller(limit, misses->total / 16);
    const uint64_t texels = (uint64_t)misses->texture->width * misses->texture->height;
    uint64_t pixels = 0;
    for (uint32_t level = 0; level < misses->level; level++) {
        pixels += misses->pixels[level];
        if (pixels > smaller(limit, (texels >> 2 * level) / TEXELS_PER_PIXEL))
            return level;
    }
    return misses->level;
}

static bool note_misses(residency *residency, const misses *misses, size_t frame_pixels)
{
    const uint32_t level = choose_level(misses, frame_pixels);
    if (level == misses->level)
        return true;
    request_list *list = &residency->missed;
    request *items = memory_grow(list->items, &list->capacity, list->count + 1, sizeof *items);
    if (!items)
        return false;
    list->items = items;
    items[list->count++] = (request){texture_retain(misses->texture), level, misses->total};
    return true;
}

static int compare_textures(const void *first, const void *second)
{
    const uintptr_t a = (uintptr_t)((const texture_demand *)first)->texture;
    const uintptr_t b = (uintptr_t)((const texture_demand *)second)->texture;
    return (a > b) - (a < b);
}

bool residency_note_demands(residency *residency, material_table *table, size_t frame_pixels)
{
    const texture_demand *demands = table->demands;
    const size_t count = table->demand_count;
    if (count > 1)
        qsort(table->demands, count, sizeof *demands, compare_textures);
    for (size_t i = 0; i < count;) {
        misses misses = {.texture = demands[i].texture};
        for (; i < count && demands[i].texture == misses.texture; i++)
            add_demand(&misses, &demands[i]);
        if (!note_misses(residency, &misses, frame_pixels))
            return false;
    }
    return true;
}

typedef struct batch {
    const request *requests;
    atomic_bool is_out_of_memory;
} batch;

static void decode_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    batch *batch = context;
    if (!texture_decode(batch->requests[job].texture, batch->requests[job].level))
        batch->is_out_of_memory = true;
}

bool residency_decode_now(residency *residency, pool *pool, bool *must_redraw)
{
    *must_redraw = residency->missed.count > 0;
    if (!*must_redraw)
        return true;
    batch batch = {.requests = residency->missed.items};
    pool_run(pool, (uint32_t)residency->missed.count, decode_job, &batch);
    clear(&residency->missed);
    return !batch.is_out_of_memory;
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
            const bool has_arrived = texture_decode(request.texture, request.level);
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

bool residency_decode_later(residency *residency)
{
    const request_list missed = residency->missed;
    if (missed.count > 0) {
        if (!residency->background_pool && !start_background(residency))
            return false;
        qsort(missed.items, missed.count, sizeof *missed.items, compare_pixels);
    }
    mutex_lock(&residency->mutex);
    residency->missed = residency->queue;
    residency->queue = missed;
    if (missed.count > 0)
        condition_wake_all(&residency->work_posted);
    mutex_unlock(&residency->mutex);
    clear(&residency->missed);
    return true;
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
