// The bar of buttons and menus at the foot of a window, and a clip's timeline. The bar shows while
// the pointer moves, and fades when the pointer rests.
#pragma once

#include "viewer/widgets.h"
#include "viewer/workspace.h"

enum { MAX_BUTTONS = 24 };

typedef struct bar_button {
    ui_face face;
    size_t item_count; // The items of the button's menu. A button with none acts at once.
    // The play and clip buttons come before the timeline, in a row of their own. A caption has a
    // fixed width, so that its neighbours stay under the pointer as its number changes.
    enum { BUTTON_PLAIN, BUTTON_CAPTION, BUTTON_PLAY, BUTTON_CLIP } kind;
    bool starts_group;
} bar_button;

// What the bar offers now.
typedef struct bar_content {
    bar_button buttons[MAX_BUTTONS];
    int button_count;
    void *context;
    ui_item (*item)(void *context, int button, size_t index);
    void (*activate)(void *context, int button, size_t index);
} bar_content;

// Zero is a bar that has faded.
typedef struct bar {
    double now, fades_at; // In seconds, on the viewer's clock.
    bool is_in_use;
    double opacity; // From 0 to 1, as the last frame drew the bar.
} bar;

// Shows the bar for a few seconds.
void bar_wake(bar *bar);

// Gives the pixels that the bar takes at the foot of the frame.
double bar_height(const text_metric *metric, bool has_timeline);
// Keeps other panels clear of the bar and its tooltips, even while they are hidden. Call this
// before the panels are drawn.
void bar_reserve(const bar_content *content, overlay *overlay);

void bar_run(bar *bar, ui *ui, workspace *workspace, const bar_content *content);

// Gives the time at which the bar next needs a frame, or infinity.
double bar_next_time(const bar *bar);
