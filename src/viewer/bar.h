// The bar of buttons and menus at the foot of a window, and a clip's timeline. The bar shows while
// the pointer moves, and fades when the pointer rests.
#pragma once

#include "viewer/workspace.h"

struct viewer;

// Zero is a bar that has faded.
typedef struct bar {
    double now, fades_at; // In seconds, on the viewer's clock.
    bool is_in_use;
    double opacity; // From 0 to 1, as the last frame drew the bar.
} bar;

// Shows the bar for a few seconds.
void bar_wake(bar *bar);

// Gives the pixels that the bar takes at the foot of the frame.
double bar_height(const workspace *workspace);
// Keeps other panels clear of the bar and its tooltips, even while they are hidden. Call this
// before the panels are drawn.
void bar_reserve(const workspace *workspace, overlay *overlay);

// The buttons and their menus come from the table of actions.
void bar_run(struct viewer *viewer);

// Gives the time at which the bar next needs a frame, or infinity.
double bar_next_time(const bar *bar);
