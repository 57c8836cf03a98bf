// Work on a thread of its own, which the viewer's loop polls and never waits for.
#pragma once

#include "os/thread.h"

#include <stdatomic.h>

// A zeroed task is idle. It must stay at one address while it is under way.
typedef struct task {
    bool is_under_way; // From task_start() until task_poll() or task_cancel() has seen the end.
    thread thread;
    void (*run)(void *context), (*discard)(void *context);
    void *context;
    atomic_int percent; // From 0 to 100, as task_note_progress() last heard.
    atomic_bool is_cancelled;
    // The first to set this flag, of the finished thread and task_abandon(), leaves the other to
    // clean up.
    atomic_bool is_half_released;
} task;

// The task must be idle. Returns false when the system gives no thread.
bool task_start(task *task, void (*run)(void *context), void *context);

// The library's progress callback, with the task as its context. It stops cancelled work.
bool task_note_progress(void *task, double fraction);

// Returns true once, when the task has ended and its results can be read. The task is then idle.
bool task_poll(task *task);

// For work that reports its progress: asks it to stop, and waits until it has.
void task_cancel(task *task);

// For work that cannot stop early: leaves it running, and has `discard` called when it ends.
// `discard` may free the task. It may be called on either thread.
void task_abandon(task *task, void (*discard)(void *context));
