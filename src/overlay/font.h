// Paints an overlay's items into pixels, with the system's fonts.
#pragma once

#include "overlay/overlay.h"

// One serves one thread at a time. It opens nothing until it first meets text.
typedef struct font font;

// NULL is out of memory.
font *font_create(void);
// NULL is allowed.
void font_destroy(font *font);

// Sets the size of the text, by the display's scale, and gives its metric.
text_metric font_metric(font *font, double scale);

// Paints the items into the overlay's frame. False when there are some and no font to paint them
// with, in the system or in this build.
bool font_paint(font *font, const overlay *overlay);

// Why font_paint() would fail.
extern const char FONT_ABSENCE[];
