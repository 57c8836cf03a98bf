// SDL's events, as the viewer's.
#pragma once

#include "viewer/input.h"

#include <SDL.h>

// What SDL's events do not each carry. Its own record of these is ahead of the events that are
// still queued. Zero is the start.
typedef struct translator {
    uint16_t modifiers;
    int x, y;
} translator;

// Fills in all but the time. Returns false when the event is not input.
bool translate_event(translator *translator, const SDL_Event *event, double pixels_per_point,
                     input_event *input);
