// Each job of a pool takes one frame from start to end. It waits for its turn to draw, encodes a
// copy while the next jobs draw, and waits for its turn to deliver.
#include "write/animation.h"

#include "base/error.h"
#include "os/cores.h"
#include "os/memory.h"
#include "os/pool.h"
#include "os/thread.h"

static const size_t MOST_COPIED_BYTES = (size_t)1 << 30;

typedef struct pipeline {
    const animation *animation;
    const frame_writer *writer;
    uint32_t *copies; // A frame for each worker. NULL for a lone worker, which needs no copy.

    mutex mutex; // It is held while a frame is drawn or delivered.
    condition turn_has_passed;
    uint32_t drawn_count, delivered_count;
    bool has_failed;
    tumble_error *error;
} pipeline;

// Locks the mutex. Returns false if another frame has failed.
static bool begin_turn(pipeline *pipeline, const uint32_t *count, uint32_t frame)
{
    mutex_lock(&pipeline->mutex);
    while (*count != frame && !pipeline->has_failed)
        condition_wait(&pipeline->turn_has_passed, &pipeline->mutex);
    return !pipeline->has_failed;
}

static void end_turn(pipeline *pipeline, uint32_t *count, bool is_done)
{
    ++*count;
    pipeline->has_failed |= !is_done;
    condition_wake_all(&pipeline->turn_has_passed);
    mutex_unlock(&pipeline->mutex);
}

static bool deliver(const frame_writer *writer, uint32_t frame, output *encoded,
                    tumble_error *error)
{
    if (!writer->joined)
        return writer->deliver(writer->context, frame, encoded, error);
    return fwrite(encoded->bytes, 1, encoded->size, writer->joined->stream) == encoded->size ||
           error_out_of_memory(error);
}

static void make_frame(void *context, uint32_t frame, uint32_t worker)
{
    pipeline *pipeline = context;
    const animation *animation = pipeline->animation;
    const frame_writer *writer = pipeline->writer;
    tumble_image image = *animation->image;
    const size_t pixel_count = (size_t)image.width * image.height;

    const bool is_drawn = begin_turn(pipeline, &pipeline->drawn_count, frame) &&
                          animation->draw(animation->context, frame, false, pipeline->error);
    if (is_drawn && pipeline->copies)
        image.pixels = memcpy(pipeline->copies + worker * pixel_count, image.pixels,
                              pixel_count * sizeof *image.pixels);
    end_turn(pipeline, &pipeline->drawn_count, is_drawn);
    if (!is_drawn)
        return;

    output encoded = {0};
    tumble_error error;
    const bool is_encoded = output_begin(&encoded, &error) &&
                            writer->encode(writer->context, &image, frame, &encoded, &error) &&
                            (memory_stream_close(&encoded) || error_out_of_memory(&error));

    const bool has_turn = begin_turn(pipeline, &pipeline->delivered_count, frame);
    const bool is_delivered = has_turn && is_encoded && deliver(writer, frame, &encoded, &error);
    if (has_turn && !is_delivered)
        *pipeline->error = error;
    end_turn(pipeline, &pipeline->delivered_count, is_delivered);
    output_discard(&encoded);
}

bool animation_write(const animation *animation, const frame_writer *writer, tumble_error *error)
{
    const tumble_image *image = animation->image;
    const size_t frame_size = (size_t)image->width * image->height * sizeof *image->pixels;
    size_t worker_count = animation->threads ? animation->threads : cores_available();
    worker_count = MIN(worker_count, MIN(animation->frame_count, MOST_COPIED_BYTES / frame_size));
    pipeline pipeline = {
        animation,
        writer,
        .copies = worker_count > 1 ? memory_allocate(worker_count, frame_size) : NULL,
        .mutex = MUTEX_INITIALIZER,
        .turn_has_passed = CONDITION_INITIALIZER,
        .error = error,
    };
    pool *pool = pipeline.copies ? pool_create((uint32_t)worker_count) : NULL;
    pool_run(pool, animation->frame_count, make_frame, &pipeline);
    pool_destroy(pool);
    free(pipeline.copies);
    return !pipeline.has_failed;
}
