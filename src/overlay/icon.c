#include "overlay/icon.h"

#include "base/text.h"
#include "math/blend.h"
#include "os/memory.h"

#include <string.h>

// An icon is a list of words. A word is the points of one stroke, each as two hexadecimal digits:
// x to the right, and y downward. The word "oXYR" is a circle.
static const char *const STROKES[ICON_COUNT] = {
    [ICON_FOLDER] = "1d136385f5fd1d",
    [ICON_LEFT] = "a358ad",
    [ICON_RIGHT] = "63b86d",
    [ICON_UP] = "4a86ca",
    [ICON_DOWN] = "468ac6",
    [ICON_PARENT] = "8e82 3782d7",
    [ICON_PLAY] = "43d84d43 545c 656b 757b 868a 969a a7a9 b7b9",
    [ICON_PAUSE] = "434d5d5343 b3bdcdc3b3",
    [ICON_CHECK] = "386bd4",
    [ICON_CLOSE] = "44cc c44c",
    [ICON_SEARCH] = "o775 bbee",
    [ICON_CLOCK] = "o887 8488ba",
    [ICON_COPY] = "66e6ee6e66 3a2a22a2a3",
    [ICON_COLUMNS] = "13f3fd1d13 838d",
    [ICON_CUBE] = "81e4ec8f2c2481 2487e4 878f",
    [ICON_EYE] = "18356483a4d5f8dbac8d6c3b18 o882",
    [ICON_SPHERE] = "o887 818f 85c3 89e5 8df8",
    [ICON_LAYERS] = "82f5881582 188bf8 1b8efb",
    [ICON_SWATCH] = "o854 o5b4 obb4",
    [ICON_SUN] = "o883 8182 8e8f 1828 e8f8 3344 ccdd 3d4c c4d3",
    [ICON_GRID] = "22e2ee2e22 626e a2ae 26e6 2aea",
    [ICON_RULER] = "1bb1f55f1b 486a 7597",
    [ICON_CAMERA] = "14b4bc1c14 b7f5fbb9",
    [ICON_LANDSCAPE] = "12f2fe1e12 1c67acc9fc ob51",
    [ICON_SLIDERS] = "1484 c4f4 oa42 1c4c 8cfc o6c2",
    [ICON_WALK] = "o921 857a4f 7aacaf 495685a8c9",
    [ICON_EXPORT] = "8a82 5582b5 292eeee9",
    [ICON_WARNING] = "82fe1e82 8689 8c8c",
    [ICON_HELP] = "o887 66657494a5a78889 8c8c",
};

// Gives the distance from x, y to the line between the two points that start at `digits`.
static double distance_to_line(const char *digits, double x, double y)
{
    const double from_x = hex_digit(digits[0]), from_y = hex_digit(digits[1]);
    const double dx = hex_digit(digits[2]) - from_x, dy = hex_digit(digits[3]) - from_y;
    const double along = ((x - from_x) * dx + (y - from_y) * dy) / MAX(dx * dx + dy * dy, 1);
    const double share = CLAMP(along, 0, 1);
    const double off_x = x - from_x - share * dx, off_y = y - from_y - share * dy;
    return sqrt(off_x * off_x + off_y * off_y);
}

static double distance_to_strokes(const char *word, double x, double y)
{
    double least = INFINITY;
    for (size_t length; *word; word += length + (word[length] == ' ')) {
        length = strcspn(word, " ");
        if (*word == 'o')
            least = fmin(least, fabs(hypot(x - hex_digit(word[1]), y - hex_digit(word[2])) -
                                     hex_digit(word[3])));
        for (size_t i = 0; *word != 'o' && i + 4 <= length; i += 2)
            least = fmin(least, distance_to_line(word + i, x, y));
    }
    return least;
}

void icon_paint(const tumble_image *frame, icon icon, rectangle square, uint32_t color)
{
    const double step = square.width / ICON_SIDE; // Pixels for each step of the grid.
    const double radius = 0.62 * pow(step, 0.8);  // A large icon has finer strokes.
    const int right = (int)fmin(square.x + square.width + step, frame->width);
    const int bottom = (int)fmin(square.y + square.height + step, frame->height);
    for (int y = (int)fmax(square.y, 0); y < bottom; y++) {
        for (int x = (int)fmax(square.x, 0); x < right; x++) {
            const double distance = step * distance_to_strokes(STROKES[icon], (x - square.x) / step,
                                                               (y - square.y) / step);
            const double coverage = fmin(fmax(radius + 0.5 - distance, 0), 1);
            blend_pixel(&frame->pixels[(size_t)y * frame->stride + (size_t)x], color,
                        (uint32_t)(coverage * (color >> 24)));
        }
    }
}
