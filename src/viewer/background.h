// What is worked out about the model on other threads, while the viewer goes on drawing and taking
// input: its levels of detail, and the stage's analyses.
#pragma once

#include "viewer/task.h"
#include "viewer/workspace.h"

// A zeroed struct is idle. It must stay at one address.
typedef struct background {
    task detail_task;
    bool is_detail_due;
    const stage *detail_stage; // The stage whose levels the task builds.
    tumble_detail *detail;     // The task's result.
    // The one analysis under way, or NULL. A check cannot be stopped, so a newer request waits for
    // it, and even a user who steps through many models pays for one at a time.
    struct analysis_job *analysis;
    double analysis_start; // In seconds, on the viewer's clock.
    bool is_analysis_slow; // The analysis has run long enough to be worth a mention.
} background;

// Builds the stage's levels, once its first frame is drawn. If that fails, drawing is only slower.
void background_build_detail(background *background, const stage *stage);

// Hands the stage whatever is finished, and starts the next analysis that the stage wants.
void background_advance(background *background, workspace *workspace, double now);
// Gives the time at which background_advance() is next needed, or infinity.
double background_next_time(const background *background, const stage *stage, double now);

// Says what is being waited for, once the wait is noticeable.
void background_draw_status(const background *background, overlay *overlay);

// Stops building levels, closes the stage, and destroys its model: at once, or when the model's
// analysis ends.
void background_retire(background *background, stage *stage, tumble_model *model);
// Leaves any analysis to end by itself, or with the process. Call it after background_retire().
void background_close(background *background);
