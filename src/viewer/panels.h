// The text around the model: statistics, warnings, progress, messages and help.
#pragma once

#include "viewer/files.h"
#include "viewer/tools/toolbox.h"
#include "viewer/widgets.h"

typedef struct panels {
    bool shows_help, shows_statistics;
    bool help_scrolls;  // The help does not fit in the frame.
    size_t help_scroll; // The rows above the first that shows.
} panels;

// Draws all but the help. The statistics say that a frame takes `frame_seconds`.
void panels_draw(const panels *panels, workspace *workspace, toolbox *toolbox, const files *files,
                 double frame_seconds, overlay *overlay);

// Each of these is a plate with a button, and returns true when that is clicked. The first invites
// the user to replace the sample, and the second says why there is no model.
bool panels_run_invitation(ui *ui);
bool panels_run_failure(ui *ui, const char *message);

// Draws as many of the rows as fit, and may overwrite a row that does not.
void panels_draw_help(panels *panels, panel_row *rows, size_t row_count, overlay *overlay);

// Gives true when the help took the event.
bool panels_handle(panels *panels, const input_event *event);
