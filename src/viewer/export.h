// The export panel, and the job that it runs: a picture or a turntable, drawn on another thread.
#pragma once

#include "os/path.h"
#include "stage/compose.h"
#include "viewer/files.h"
#include "viewer/widgets.h"
#include "viewer/workspace.h"
#include "write/formats.h"

// What the other thread works on, which is a copy of the view as it was.
typedef struct export_job {
    task task;
    stage stage;
    tumble_renderer_options renderer;
    tumble_camera camera;
    picture_format format;
    tumble_image image;
    uint32_t frame_count; // 0 for a picture.
    double seconds;       // The length of the turn.
    uint32_t clip_loops;  // The clip plays this many times in the turn. With 0 the pose is held.
    picture_maker maker;
    char path[PATH_SIZE];
    bool is_saved;
    tumble_error error;
} export_job;

// A zeroed exporter is idle. It must stay at one address.
typedef struct exporter {
    bool has_defaults;
    bool is_turntable, is_transparent, holds_pose;
    size_t formats[2], sizes[2]; // The choices for a picture, and for a turntable.
    char folder[PATH_SIZE];      // As the user sees it, so it may start with ~.
    export_job job;
    int percent; // The progress on show.
} exporter;

void exporter_run_panel(exporter *exporter, ui *ui, workspace *workspace, const files *files,
                        rectangle room);

// The stage's model must not be destroyed while this is true.
static inline bool exporter_is_busy(const exporter *exporter)
{
    return exporter->job.task.is_under_way;
}

// Follows the job's progress, and says how it ended.
void exporter_advance(exporter *exporter, workspace *workspace);
// Cancels any job.
void exporter_free(exporter *exporter);

// Gives the factor by which a saved picture or a command is larger than the frame.
uint32_t export_enlargement(const workspace *workspace);

// Writes the path of a new file in `folder`, which is "" or ends in a slash. ship.obj gives
// ship-001.png, or the next number that is free.
void export_choose_path(char path[PATH_SIZE], const char *folder, const files *files,
                        const char *extension);
