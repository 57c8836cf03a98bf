// This stands in for font.c in a build without the `text` feature: text takes no room, and is not
// painted.
#include "overlay/font.h"

#include <stdlib.h>

const char FONT_ABSENCE[] = "this build has no `text` feature";

struct font {
    char unused;
};

font *font_create(void)
{
    return malloc(sizeof(font));
}

void font_destroy(font *font)
{
    free(font);
}

static double measure(void *context, const char *text)
{
    (void)context;
    (void)text;
    return 0;
}

text_metric font_metric(font *font, double scale)
{
    return (text_metric){measure, font, .line_height = 1, .scale = scale};
}

bool font_paint(font *font, const overlay *overlay)
{
    (void)font;
    return overlay->items.count == 0;
}
