#include "viewer/gallery/thumbnails.h"

#include "base/error.h"
#include "base/hash.h"
#include "load/formats.h"
#include "os/cores.h"
#include "os/thread.h"
#include "stage/compose.h"

#include <stdatomic.h>
#include <stdio.h>

enum { MAX_SLOTS = 1024, MIN_SLOTS = 192, MAX_WORKERS = 12 };
static const size_t PIXEL_BUDGET = 64 << 20, LARGE_FILE = 24 << 20; // In bytes.

// The mutex guards a slot. Only a slot that is not BUSY is given to another model.
typedef struct slot {
    enum { EMPTY, WAITING, BUSY, DONE } state;
    uint64_t key; // The hash of the path and the side.
    char *path;
    uint32_t side;
    file_state file;
    bool is_checked; // `file` has been compared with the disk since the last refresh.
    uint64_t frame;  // The last frame that asked for the picture.
    size_t rank;     // The pictures that that frame asked for first.
    uint32_t *pixels;
    char failure[256];
} slot;

typedef struct worker {
    thumbnails *owner;
    enum duty { FOR_TURNING, FOR_LARGE_FILES, FOR_SMALL_FILES } duty;
    thread thread;
    tumble_renderer *renderer;
    const slot *slot; // What is being loaded.
} worker;

struct thumbnails {
    const arguments *arguments;
    uint32_t background, side;
    mutex mutex;
    condition has_work;
    bool is_closing, is_waiting;
    atomic_bool has_news;
    uint64_t frame;
    size_t rank;
    slot slots[MAX_SLOTS];
    worker workers[MAX_WORKERS];
    size_t worker_count;

    // The model that turns. Each picture passes from the worker to `turned`, and then to `turning`.
    slot turning;
    double degrees;
    uint32_t *turned;
};

// The workers.

static bool is_wanted(const thumbnails *thumbnails, const slot *slot)
{
    return !thumbnails->is_closing && slot->frame == thumbnails->frame;
}

static bool goes_on(void *context, double fraction)
{
    (void)fraction;
    const worker *worker = context;
    mutex_lock(&worker->owner->mutex);
    const bool result = is_wanted(worker->owner, worker->slot);
    mutex_unlock(&worker->owner->mutex);
    return result;
}

// A stage here owns its model.
static void unload(stage *stage)
{
    tumble_model *model = (tumble_model *)stage->rest_model;
    stage_close(stage);
    tumble_model_destroy(model);
}

static bool load(stage *loaded, worker *worker, const char *path, tumble_error *error)
{
    const arguments *arguments = worker->owner->arguments;
    tumble_load_options options = arguments_load_options(arguments);
    options.threads = 1;
    options.progress = goes_on;
    options.progress_context = worker;
    settings settings = arguments_default().settings;
    settings.look.background = worker->owner->background;
    settings.look.ground_shadow = false;
    settings.is_spinning = true; // The model stays in the picture as it turns.
    const tumble_model *model = tumble_model_load(path, &options, error);
    return model && stage_open(loaded, model, &settings, 1, error);
}

static uint32_t *draw(const worker *worker, const stage *stage, uint32_t side, double degrees,
                      tumble_error *error)
{
    const tumble_image image = {
        .pixels = memory_allocate(side, side * sizeof(uint32_t)), .width = side, .height = side};
    if (!image.pixels) {
        error_out_of_memory(error);
        return NULL;
    }
    tumble_camera camera = stage_camera(stage, 1);
    tumble_camera_orbit(&camera, degrees, 0);
    const tumble_look look = stage_look(stage);
    const tumble_status status =
        tumble_render(worker->renderer, stage->model, &camera, &look, &image);
    if (compose_check_render(worker->renderer, status, error))
        return image.pixels;
    free(image.pixels);
    return NULL;
}

static slot *most_urgent(thumbnails *thumbnails, bool is_large)
{
    slot *best = NULL;
    for (slot *slot = thumbnails->slots; slot < thumbnails->slots + MAX_SLOTS; slot++)
        if (slot->state == WAITING && is_wanted(thumbnails, slot) &&
            (slot->file.size > LARGE_FILE) == is_large && (!best || slot->rank < best->rank))
            best = slot;
    return best;
}

// This and the next are called with the mutex locked, and return false when there is no work.
static bool draw_next(worker *worker)
{
    thumbnails *thumbnails = worker->owner;
    slot *slot = most_urgent(thumbnails, worker->duty == FOR_LARGE_FILES);
    if (!slot)
        return false;
    slot->state = BUSY;
    worker->slot = slot;
    mutex_unlock(&thumbnails->mutex);
    stage loaded = {0};
    tumble_error error = {0};
    uint32_t *pixels = load(&loaded, worker, slot->path, &error)
                           ? draw(worker, &loaded, slot->side, 0, &error)
                           : NULL;
    unload(&loaded);
    mutex_lock(&thumbnails->mutex);
    slot->pixels = pixels;
    slot->state = !pixels && error.status == TUMBLE_ERROR_CANCELLED ? WAITING : DONE;
    const size_t folder = (size_t)path_folder_length(slot->path);
    snprintf(slot->failure, sizeof slot->failure, "%.255s",
             error.message + (strncmp(error.message, slot->path, folder) == 0 ? folder : 0));
    thumbnails->has_news = true;
    return true;
}

// `key` is that of the model that is loaded.
static bool turn_next(worker *worker, stage *loaded, uint64_t *key)
{
    thumbnails *thumbnails = worker->owner;
    slot *slot = &thumbnails->turning;
    if (slot->state != WAITING || !is_wanted(thumbnails, slot))
        return false;
    const double degrees = thumbnails->degrees;
    slot->state = BUSY;
    worker->slot = slot;
    mutex_unlock(&thumbnails->mutex);
    tumble_error error;
    const uint64_t wanted = slot->key ^ slot->file.stamp;
    if (*key != wanted) {
        unload(loaded);
        *key = load(loaded, worker, slot->path, &error) ? wanted : 0;
    }
    uint32_t *pixels = *key ? draw(worker, loaded, slot->side, degrees, &error) : NULL;
    mutex_lock(&thumbnails->mutex);
    thumbnails->turned = pixels;
    slot->state = DONE;
    thumbnails->has_news = true;
    return true;
}

static void work(void *context)
{
    worker *worker = context;
    thumbnails *thumbnails = worker->owner;
    stage turning = {0};
    uint64_t key = 0;
    mutex_lock(&thumbnails->mutex);
    while (!thumbnails->is_closing)
        if (!(worker->duty == FOR_TURNING ? turn_next(worker, &turning, &key) : draw_next(worker)))
            condition_wait(&thumbnails->has_work, &thumbnails->mutex);
    mutex_unlock(&thumbnails->mutex);
    unload(&turning);
}

// The viewer's side.

thumbnails *thumbnails_create(const arguments *arguments, uint32_t background)
{
    thumbnails *thumbnails = calloc(1, sizeof *thumbnails);
    if (!thumbnails)
        return NULL;
    thumbnails->arguments = arguments;
    thumbnails->background = background;
    thumbnails->mutex = (mutex)MUTEX_INITIALIZER;
    thumbnails->has_work = (condition)CONDITION_INITIALIZER;
    tumble_renderer_options options = arguments->renderer;
    // One worker more than the cores leaves a way round a small file that is slow.
    const size_t count =
        FOR_SMALL_FILES + 1 + (options.threads ? options.threads : cores_available());
    options.threads = 1;
    for (size_t i = 0; i < MIN(count, MAX_WORKERS); i++) {
        worker *worker = &thumbnails->workers[i];
        *worker = (struct worker){thumbnails, (enum duty)MIN(i, FOR_SMALL_FILES),
                                  .renderer = tumble_renderer_create(&options, NULL)};
        if (!worker->renderer || !thread_start(&worker->thread, work, worker)) {
            tumble_renderer_destroy(worker->renderer);
            thumbnails_destroy(thumbnails);
            return NULL;
        }
        thumbnails->worker_count++;
    }
    return thumbnails;
}

static void empty(slot *slot)
{
    free(slot->path);
    free(slot->pixels);
    *slot = (struct slot){0};
}

void thumbnails_destroy(thumbnails *thumbnails)
{
    if (!thumbnails)
        return;
    mutex_lock(&thumbnails->mutex);
    thumbnails->is_closing = true;
    thumbnails_end(thumbnails);
    for (size_t i = 0; i < thumbnails->worker_count; i++) {
        thread_join(&thumbnails->workers[i].thread);
        tumble_renderer_destroy(thumbnails->workers[i].renderer);
    }
    for (size_t i = 0; i < MAX_SLOTS; i++)
        empty(&thumbnails->slots[i]);
    empty(&thumbnails->turning);
    free(thumbnails->turned);
    free(thumbnails);
}

void thumbnails_begin(thumbnails *thumbnails, uint32_t side)
{
    mutex_lock(&thumbnails->mutex);
    thumbnails->side = side;
    thumbnails->frame++;
    thumbnails->rank = 0;
    thumbnails->has_news = thumbnails->is_waiting = false;
}

bool thumbnails_end(thumbnails *thumbnails)
{
    condition_wake_all(&thumbnails->has_work);
    mutex_unlock(&thumbnails->mutex);
    return thumbnails->is_waiting;
}

static uint64_t key_of(const thumbnails *thumbnails, const char *path)
{
    return hash_bytes(HASH_START, path, strlen(path)) + thumbnails->side;
}

// A model in an archive has the archive's stamp, and counts as small.
static file_state state_of(const char *path)
{
    char archive[PATH_SIZE];
    return load_find_archive(path, archive) ? (file_state){.stamp = file_state_of(archive).stamp}
                                            : file_state_of(path);
}

static void assign(const thumbnails *thumbnails, slot *slot, const char *path)
{
    empty(slot);
    char *copy = strdup(path);
    if (copy)
        *slot = (struct slot){WAITING,          key_of(thumbnails, path), copy,
                              thumbnails->side, state_of(path),           .is_checked = true};
}

// Gives the model's slot, or else takes the slot that was asked for longest ago. May give NULL.
static slot *find_slot(thumbnails *thumbnails, const char *path)
{
    const uint64_t key = key_of(thumbnails, path);
    const size_t size = sizeof(uint32_t) * thumbnails->side * thumbnails->side;
    const size_t count = CLAMP(PIXEL_BUDGET / size, MIN_SLOTS, MAX_SLOTS);
    slot *oldest = NULL;
    for (slot *slot = thumbnails->slots; slot < thumbnails->slots + count; slot++) {
        if (slot->state != EMPTY && slot->key == key)
            return slot;
        if (slot->state != BUSY && slot->frame != thumbnails->frame &&
            (!oldest || slot->frame < oldest->frame))
            oldest = slot;
    }
    if (oldest)
        assign(thumbnails, oldest, path);
    return oldest;
}

thumbnail thumbnails_get(thumbnails *thumbnails, const char *path)
{
    slot *slot = find_slot(thumbnails, path);
    if (!slot)
        return (thumbnail){0};
    if (slot->state == DONE && !slot->is_checked && slot->file.stamp != state_of(path).stamp)
        assign(thumbnails, slot, path);
    slot->is_checked |= slot->state == DONE;
    slot->frame = thumbnails->frame;
    slot->rank = thumbnails->rank++;
    thumbnails->is_waiting |= slot->state != DONE;
    return slot->state == DONE ? (thumbnail){slot->pixels, slot->pixels ? NULL : slot->failure}
                               : (thumbnail){0};
}

const uint32_t *thumbnails_get_turned(thumbnails *thumbnails, const char *path, double degrees)
{
    slot *slot = &thumbnails->turning;
    const bool is_same =
        slot->key == key_of(thumbnails, path) && slot->frame + 1 == thumbnails->frame;
    if (slot->state != BUSY && thumbnails->turned) {
        free(slot->pixels);
        slot->pixels = thumbnails->turned;
        slot->state = WAITING;
        thumbnails->turned = NULL;
    }
    if (slot->state != BUSY && !is_same)
        assign(thumbnails, slot, path);
    if ((slot->state == BUSY && !is_same) || slot->file.size > LARGE_FILE) {
        thumbnails->is_waiting |= slot->state == BUSY;
        return NULL;
    }
    slot->frame = thumbnails->frame;
    thumbnails->degrees = degrees;
    thumbnails->is_waiting |= slot->state != DONE;
    return slot->pixels;
}

bool thumbnails_have_news(thumbnails *thumbnails)
{
    return thumbnails->has_news;
}

void thumbnails_refresh(thumbnails *thumbnails)
{
    for (size_t i = 0; i < MAX_SLOTS; i++)
        thumbnails->slots[i].is_checked = false;
}
