// The bar of buttons at the foot of a window, their menus and tooltips, and a clip's timeline. The
// bar shows while the pointer moves, and fades when the pointer rests.
#pragma once

#include "viewer/input.h"
#include "viewer/workspace.h"

enum { MAX_BUTTONS = 16, NO_BUTTON = -1 };

typedef struct bar_button {
    const char *label, *tooltip, *key;
    size_t item_count; // The items of the button's menu. A button with none acts at once.
    bool is_on;
    // The play and clip buttons come before the timeline, in a row of their own.
    enum { BUTTON_PLAIN, BUTTON_PLAY, BUTTON_CLIP } kind;
} bar_button;

typedef struct bar_item {
    const char *label, *key;
    bool is_on;
} bar_item;

// What the bar offers now.
typedef struct bar_content {
    bar_button buttons[MAX_BUTTONS];
    int button_count;
    void *context;
    bar_item (*item)(void *context, int button, size_t index);
    void (*activate)(void *context, int button, size_t index);
} bar_content;

// Zero is a bar that has faded.
typedef struct bar {
    double now, fades_at; // In seconds, on the viewer's clock.
    double x, y;          // The pointer, in pixels.
    bool has_pointer, is_pressed, is_scrubbing;
    bool has_menu;
    int menu_button;
    double menu_scroll; // The items above the first that shows.

    // As the last frame drew them.
    double opacity; // From 0 to 1.
    rectangle plate, buttons[MAX_BUTTONS], timeline, menu;
} bar;

// Shows the bar for a few seconds.
void bar_wake(bar *bar);

// Gives true when the bar took the event. The bar may also ask the workspace for a frame.
bool bar_handle(bar *bar, workspace *workspace, const bar_content *content,
                const input_event *event);

// Keeps other panels clear of the bar's place, even while it is hidden. Call this before they are
// drawn.
void bar_reserve(const bar_content *content, overlay *overlay);
void bar_draw(bar *bar, const workspace *workspace, const bar_content *content, overlay *overlay);

// Gives the time at which the bar next needs a frame, or infinity.
double bar_next_time(const bar *bar);
