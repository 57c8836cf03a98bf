// The viewer's icons, which are strokes on a small grid and so are sharp at any scale.
#pragma once

#include "overlay/pane.h"

typedef enum icon {
    ICON_NONE,
    ICON_FOLDER,
    ICON_LEFT,
    ICON_RIGHT,
    ICON_UP,
    ICON_DOWN,
    ICON_PARENT,
    ICON_PLAY,
    ICON_PAUSE,
    ICON_CHECK,
    ICON_CLOSE,
    ICON_SEARCH,
    ICON_CLOCK,
    ICON_COPY,
    ICON_COLUMNS,
    ICON_CUBE,
    ICON_EYE,
    ICON_SPHERE,
    ICON_LAYERS,
    ICON_SWATCH,
    ICON_SUN,
    ICON_GRID,
    ICON_RULER,
    ICON_CAMERA,
    ICON_LANDSCAPE,
    ICON_SLIDERS,
    ICON_WALK,
    ICON_EXPORT,
    ICON_WARNING,
    ICON_HELP,
    ICON_COUNT,
} icon;

// The side of an icon beside text, in an ordinary display's pixels.
enum { ICON_SIDE = 16 };

// Paints the icon to fill a square of the frame. `color` is 0xAARRGGBB.
void icon_paint(const tumble_image *frame, icon icon, rectangle square, uint32_t color);
