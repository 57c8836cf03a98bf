// Settings that are one of a list. A key goes round the list, and the bar shows it as a menu.
#pragma once

#include "viewer/state.h"

typedef struct choice_list {
    const char *title;
    // Gives NULL past the end.
    const char *(*name)(const viewer *viewer, size_t index);
    size_t (*current)(const viewer *viewer);
    void (*choose)(viewer *viewer, size_t index);
} choice_list;

extern const choice_list STYLE_CHOICES, SHADING_CHOICES, CHANNEL_CHOICES, BACKGROUND_CHOICES,
    CLIP_CHOICES, VARIANT_CHOICES;

size_t choices_count(const choice_list *list, const viewer *viewer);

// Takes the next, or with Shift the one before, and says which it is.
void choices_step(const choice_list *list, viewer *viewer);
