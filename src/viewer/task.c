#include "viewer/task.h"

#include <assert.h>

static void run_task(void *context)
{
    task *task = context;
    task->run(task->context);
    if (atomic_exchange(&task->is_half_released, true))
        task->discard(task->context);
}

bool task_start(task *task, void (*run)(void *context), void *context)
{
    assert(!task->is_under_way);
    *task = (struct task){.run = run, .context = context};
    task->is_under_way = thread_start(&task->thread, run_task, task);
    return task->is_under_way;
}

bool task_note_progress(void *context, double fraction)
{
    task *task = context;
    task->percent = (int)(100 * fraction);
    return !task->is_cancelled;
}

static void join(task *task)
{
    thread_join(&task->thread);
    task->is_under_way = false;
}

bool task_poll(task *task)
{
    if (!task->is_under_way || !task->is_half_released)
        return false;
    join(task);
    return true;
}

void task_cancel(task *task)
{
    task->is_cancelled = true;
    if (task->is_under_way)
        join(task);
}

void task_abandon(task *task, void (*discard)(void *context))
{
    assert(task->is_under_way);
    task->discard = discard;
    thread_detach(&task->thread);
    if (atomic_exchange(&task->is_half_released, true))
        discard(task->context);
}
