// Builds a model's levels of detail on another thread, while the viewer draws every triangle.
#pragma once

#include "os/thread.h"

#include <stdatomic.h>
#include <tumble/detail.h>

// Zero is idle. It must stay at one address while it runs.
typedef struct detail_job {
    const tumble_model *model; // NULL when idle.
    uint32_t threads;
    thread thread;
    atomic_bool is_cancelled, is_done;
    tumble_detail *detail;
} detail_job;

// The job must be idle. Without memory or a thread it gives nothing, and drawing is only slower.
void detail_job_start(detail_job *job, const tumble_model *model, uint32_t threads);

// Hands over the levels once they are built. Otherwise it gives NULL.
tumble_detail *detail_job_take(detail_job *job);

// Call this before the model is destroyed.
void detail_job_cancel(detail_job *job);
