// Paints an overlay's items into pixels, with the system's fonts.
#pragma once

#include "overlay/overlay.h"

// A font serves one thread at a time, and opens nothing until it first meets text.
typedef struct font font;

// Returns NULL when memory runs out.
font *font_create(void);
// Passing NULL does nothing.
void font_destroy(font *font);

// Sets the size of the text, by the display's scale, and gives its metric.
text_metric font_metric(font *font, double scale);

// Paints the items into the overlay's frame. Returns false when there are some and no font to paint
// them with, in the system or in this build.
bool font_paint(font *font, const overlay *overlay);

// This says why font_paint() would fail.
extern const char FONT_ABSENCE[];
