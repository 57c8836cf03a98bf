#include "overlay/font.h"

#include "math/blend.h"
#include "os/fonts.h"
#include "os/library.h"
#include "os/memory.h"
#include "os/thread.h"

#include <SDL_ttf.h>
#include <string.h>
#include <utf8proc.h>

// In an ordinary display's pixels.
static const double TEXT_SIZE = 13, LINE_HEIGHT = 19, CORNER_RADIUS = 5;

const char FONT_ABSENCE[] =
    "no font is installed, or SDL2_ttf is not (on Debian, try fonts-dejavu-core)";

// SDL2_ttf brings in SDL and all its libraries, so it is loaded only when there is text to draw.
#define TTF(font, name) LIBRARY_FUNCTION((font)->ttf, TTF_##name)

struct font {
    library *sdl, *ttf;
    double scale;
    bool has_started;
    font_list *candidates; // NULL when there are no fonts.
    TTF_Font **faces;      // Each candidate's face is opened when a character first needs it.
};

// SDL2_ttf has one FreeType library for all threads, and only drawing with it is safe unguarded.
static mutex library_mutex = MUTEX_INITIALIZER;

font *font_create(void)
{
    return calloc(1, sizeof(font));
}

// Returns true when there are fonts to use.
static bool start(font *font)
{
    if (font->has_started)
        return font->faces != NULL;
    mutex_lock(&library_mutex);
    font->sdl = library_open(SDL_SONAME);
    font->ttf = library_open(SDL_TTF_SONAME);
    font->has_started = font->sdl && font->ttf && TTF(font, Init)() == 0;
    if (font->has_started)
        font->candidates = font_list_create();
    if (font->candidates)
        font->faces = memory_zeroed((size_t)font_list_count(font->candidates), sizeof(TTF_Font *));
    mutex_unlock(&library_mutex);
    return font->faces != NULL;
}

static void close_faces(font *font)
{
    mutex_lock(&library_mutex);
    for (int i = 0; font->faces && i < font_list_count(font->candidates); i++) {
        TTF(font, CloseFont)(font->faces[i]);
        font->faces[i] = NULL;
    }
    mutex_unlock(&library_mutex);
}

void font_destroy(font *font)
{
    if (!font)
        return;
    close_faces(font);
    free(font->faces);
    mutex_lock(&library_mutex);
    font_list_destroy(font->candidates);
    if (font->has_started)
        TTF(font, Quit)();
    mutex_unlock(&library_mutex);
    free(font);
}

// Returns NULL when it cannot be opened.
static TTF_Font *open_face(font *font, int candidate)
{
    int index;
    const char *path =
        font->faces[candidate] ? NULL : font_list_file(font->candidates, candidate, &index);
    if (!path)
        return font->faces[candidate];
    mutex_lock(&library_mutex);
    TTF_Font *face = TTF(font, OpenFontIndex)(path, (int)lround(TEXT_SIZE * font->scale), index);
    mutex_unlock(&library_mutex);
    if (face)
        TTF(font, SetFontHinting)(face, TTF_HINTING_LIGHT);
    return font->faces[candidate] = face;
}

// Gives the best candidate that has the character, or the best of all to show that none has.
static int candidate_for(font *font, uint32_t character)
{
    for (int i = 0; i < font_list_count(font->candidates); i++) {
        TTF_Font *face =
            font_list_may_have(font->candidates, i, character) ? open_face(font, i) : NULL;
        if (face && (character < 0x80 || TTF(font, GlyphIsProvided32)(face, character)))
            return i;
    }
    return 0;
}

// Characters in a row that one face shows.
typedef struct run {
    TTF_Font *face;
    char text[OVERLAY_MAX_TEXT];
    int width;
} run;

// Moves `*text` past its first run. Returns false when there is none.
static bool take_run(font *font, const char **text, run *run)
{
    const int length = (int)strnlen(*text, sizeof run->text - 1);
    int taken = 0, candidate = 0;
    while (taken < length) {
        int32_t character;
        const int size =
            (int)utf8proc_iterate((const uint8_t *)*text + taken, length - taken, &character);
        if (size <= 0 || (taken > 0 && candidate_for(font, (uint32_t)character) != candidate))
            break;
        if (taken == 0)
            candidate = candidate_for(font, (uint32_t)character);
        taken += size;
    }
    memcpy(run->text, *text, (size_t)taken);
    run->text[taken] = '\0';
    *text += taken;
    run->face = open_face(font, candidate);
    run->width = 0;
    if (run->face)
        TTF(font, SizeUTF8)(run->face, run->text, &run->width, NULL);
    return taken > 0;
}

static double measure(void *context, const char *text)
{
    double width = 0;
    for (run run; start(context) && take_run(context, &text, &run);)
        width += run.width;
    return width;
}

text_metric font_metric(font *font, double scale)
{
    if (scale != font->scale)
        close_faces(font);
    font->scale = scale;
    return (text_metric){measure, font, .line_height = round(LINE_HEIGHT * scale), .scale = scale};
}

static SDL_Rect part_in_frame(const tumble_image *frame, SDL_Rect area)
{
    const int left = MAX(area.x, 0), right = MIN(area.x + area.w, (int)frame->width);
    const int top = MAX(area.y, 0), bottom = MIN(area.y + area.h, (int)frame->height);
    return left < right ? (SDL_Rect){left, top, right - left, bottom - top} : (SDL_Rect){0};
}

static uint32_t *frame_row(const tumble_image *frame, int y)
{
    return frame->pixels + (size_t)y * frame->stride;
}

static void paint_run(const font *font, const tumble_image *frame, const run *run, int left,
                      int baseline, uint32_t color)
{
    SDL_Surface *glyphs =
        TTF(font, RenderUTF8_Blended)(run->face, run->text, (SDL_Color){.a = 255});
    if (!glyphs)
        return;
    const int top = baseline - TTF(font, FontAscent)(run->face);
    const SDL_Rect part = part_in_frame(frame, (SDL_Rect){left, top, glyphs->w, glyphs->h});
    for (int y = part.y; y < part.y + part.h; y++) {
        const uint32_t *coverage = (uint32_t *)glyphs->pixels + (y - top) * (glyphs->pitch / 4);
        for (int x = part.x; x < part.x + part.w; x++)
            blend_pixel(&frame_row(frame, y)[x], color,
                        (coverage[x - left] >> 24) * (color >> 24) / 255);
    }
    LIBRARY_FUNCTION(font->sdl, SDL_FreeSurface)(glyphs);
}

static void paint_text(font *font, const tumble_image *frame, const overlay_item *item)
{
    // Capitals are about 0.72 of the size high, and are centred in the line.
    const double baseline = item->area.y + (item->area.height + 0.72 * TEXT_SIZE * font->scale) / 2;
    const char *text = item->text;
    int x = (int)item->area.x;
    for (run run; take_run(font, &text, &run); x += run.width)
        if (run.width > 0)
            paint_run(font, frame, &run, x, (int)lround(baseline), item->color);
}

// Gives how far a pixel's centre reaches into the rounded end of a side.
static double into_corner(int pixel, double start, double length, double radius)
{
    const double excess = fabs(pixel + 0.5 - start - length / 2) - (length / 2 - radius);
    return excess > 0 ? excess : 0;
}

static void paint_box(const tumble_image *frame, const overlay_item *item, double scale)
{
    const rectangle area = item->area;
    const double radius = fmin(CORNER_RADIUS * scale, fmin(area.width, area.height) / 4);
    const SDL_Rect part = part_in_frame(
        frame, (SDL_Rect){(int)area.x, (int)area.y, (int)area.width, (int)area.height});
    for (int y = part.y; y < part.y + part.h; y++) {
        uint32_t *row = frame_row(frame, y);
        const double dy = into_corner(y, area.y, area.height, radius);
        if (dy == 0 && item->color >> 24 == 255) {
            fill_pixels(row + part.x, (size_t)part.w, item->color);
            continue;
        }
        for (int x = part.x; x < part.x + part.w; x++) {
            const double dx = dy > 0 ? into_corner(x, area.x, area.width, radius) : 0;
            uint32_t opacity = item->color >> 24;
            if (dx > 0)
                opacity = (uint32_t)(opacity * fmin(1, fmax(0, radius + 0.5 - hypot(dx, dy))));
            blend_pixel(&row[x], item->color, opacity);
        }
    }
}

static void paint_picture(const tumble_image *frame, const overlay_item *item)
{
    const SDL_Rect area = {(int)item->area.x, (int)item->area.y, (int)item->area.width,
                           (int)item->area.height};
    const SDL_Rect part = part_in_frame(frame, area);
    for (int y = part.y; y < part.y + part.h; y++)
        memcpy(frame_row(frame, y) + part.x,
               item->pixels + (ptrdiff_t)(y - area.y) * area.w + (part.x - area.x),
               (size_t)part.w * sizeof *item->pixels);
}

bool font_paint(font *font, const overlay *overlay)
{
    if (overlay->items.count > 0 && !start(font))
        return false;
    for (size_t i = 0; i < overlay->items.count; i++) {
        const overlay_item *item = &overlay->items.items[i];
        if (item->pixels)
            paint_picture(&overlay->frame, item);
        else if (item->icon)
            icon_paint(&overlay->frame, item->icon, item->area, item->color);
        else if (item->text[0] == '\0')
            paint_box(&overlay->frame, item, font->scale);
        else
            paint_text(font, &overlay->frame, item);
    }
    return true;
}
