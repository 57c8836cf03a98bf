#include "terminal/cells.h"

#include "os/memory.h"

#include <string.h>
#include <utf8proc.h>

// The 256 colours are 16 that follow the user's theme, a 6x6x6 cube, and 24 greys.
enum { BRIGHT = 8, FIRST_CUBE = 16, FIRST_GRAY = 232, GRAY_COUNT = 24 };

static int cube_step(int value)
{
    return value < 48 ? 0 : value < 115 ? 1 : (value - 35) / 40;
}

static int cube_value(int step)
{
    return step == 0 ? 0 : 55 + 40 * step;
}

static int nearest_of_256(const int channels[3])
{
    const int mean = (channels[0] + channels[1] + channels[2]) / 3;
    const int gray = CLAMP((mean - 3) / 10, 0, GRAY_COUNT - 1), gray_value = 8 + 10 * gray;
    int cube = 0, cube_error = 0, gray_error = 0;
    for (int i = 0; i < 3; i++) {
        const int step = cube_step(channels[i]), value = cube_value(step);
        cube = 6 * cube + step;
        cube_error += (channels[i] - value) * (channels[i] - value);
        gray_error += (channels[i] - gray_value) * (channels[i] - gray_value);
    }
    // The cube is so coarse that a faint tint would come out as blotches of pink and green.
    return 2 * cube_error <= gray_error ? FIRST_CUBE + cube : FIRST_GRAY + gray;
}

// Themes disagree on the values of these, so go by hue and brightness, not by distance.
static int nearest_of_16(const int channels[3])
{
    enum { BLACK = 0, WHITE = 7 };
    const int high = MAX(channels[0], MAX(channels[1], channels[2]));
    const int low = MIN(channels[0], MIN(channels[1], channels[2]));
    if (high < 64)
        return BLACK;
    if (high - low < high / 3)
        return high < 150 ? BRIGHT + BLACK : high < 215 ? WHITE : BRIGHT + WHITE;
    int hue = 0;
    for (int i = 0; i < 3; i++)
        hue |= (3 * channels[i] > high + 2 * low) << i;
    return high < 215 ? hue : BRIGHT + hue;
}

ink ink_nearest(uint32_t color, color_depth depth)
{
    const int channels[3] = {(uint8_t)(color >> 16), (uint8_t)(color >> 8), (uint8_t)color};
    switch (depth) {
    case COLORS_16:
        return INK_INDEXED | (ink)nearest_of_16(channels);
    case COLORS_256:
        return INK_INDEXED | (ink)nearest_of_256(channels);
    case COLORS_TRUE:
        return INK_DIRECT | (color & 0xffffff);
    default:
        return INK_DEFAULT;
    }
}

// Writes the parameters of the SGR sequence that selects the ink.
static void ink_write(FILE *stream, ink ink, bool background)
{
    const unsigned base = background ? 40 : 30, low = ink & 0xff;
    if (ink == INK_DEFAULT)
        fprintf(stream, "%u", base + 9);
    else if (ink & INK_DIRECT)
        fprintf(stream, "%u;2;%u;%u;%u", base + 8, ink >> 16 & 0xff, ink >> 8 & 0xff, low);
    else if (low >= FIRST_CUBE)
        fprintf(stream, "%u;5;%u", base + 8, low);
    else
        fprintf(stream, "%u", low < BRIGHT ? base + low : base + 60 + low - BRIGHT);
}

static const cell blank = {.text = " "};

bool cells_reset(cells *cells, int columns, int rows)
{
    const size_t count = (size_t)columns * (size_t)rows;
    if (columns != cells->columns || rows != cells->rows) {
        cell *items = memory_allocate(count, sizeof *items);
        if (!items)
            return false;
        free(cells->items);
        *cells = (struct cells){items, columns, rows};
    }
    for (size_t i = 0; i < count; i++)
        cells->items[i] = blank;
    return true;
}

void cells_free(cells *cells)
{
    free(cells->items);
    *cells = (struct cells){0};
}

static bool cell_equal(const cell *a, const cell *b)
{
    return memcmp(a->text, b->text, sizeof a->text) == 0 &&
           a->style.foreground == b->style.foreground &&
           a->style.background == b->style.background && a->style.reverse == b->style.reverse;
}

bool cell_is_blank(const cell *cell)
{
    return cell_equal(cell, &blank);
}

static int32_t take_character(const char **text, bool unicode)
{
    int32_t character;
    const utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)*text, (utf8proc_ssize_t)strnlen(*text, 4), &character);
    *text += MAX(size, 1);
    const utf8proc_category_t kind = size > 0 ? utf8proc_category(character) : UTF8PROC_CATEGORY_CN;
    const bool is_printable = kind != UTF8PROC_CATEGORY_CN && kind != UTF8PROC_CATEGORY_CC &&
                              kind != UTF8PROC_CATEGORY_CF;
    return is_printable && (unicode || character < 0x80) ? character : '?';
}

// Terminals give a cell to a mark that takes room, such as a vowel sign, which utf8proc does not.
static int character_width(int32_t character)
{
    return utf8proc_category(character) == UTF8PROC_CATEGORY_MC ? 1 : utf8proc_charwidth(character);
}

static void append_character(cell *cell, int32_t character)
{
    uint8_t bytes[4];
    const size_t length = strlen(cell->text), size = (size_t)utf8proc_encode_char(character, bytes);
    if (length + size < sizeof cell->text)
        memcpy(cell->text + length, bytes, size);
}

void cells_split_wide_characters(cells *cells, int column, int row, int width)
{
    for (int end = column; end <= column + width && end < cells->columns; end += width) {
        cell *right_half = cells_at(cells, end, row);
        if (!right_half->text[0]) {
            memcpy(right_half[-1].text, blank.text, sizeof blank.text);
            memcpy(right_half[0].text, blank.text, sizeof blank.text);
        }
    }
}

const char *cells_put_text(cells *cells, int column, int row, const char *text, cell_style style,
                           bool unicode)
{
    cell *last = NULL;
    while (*text) {
        const char *start = text;
        const int32_t character = take_character(&text, unicode);
        const int width = character_width(character);
        if (column + width > cells->columns)
            return start;
        if (width > 0 && column >= 0) {
            cells_split_wide_characters(cells, column, row, width);
            last = cells_at(cells, column, row);
            last[0] = last[width - 1] = (cell){.style = style, .plate = last->plate};
        }
        if (last)
            append_character(last, character);
        column += width;
    }
    return text;
}

int cells_text_width(const char *text, bool unicode)
{
    int width = 0;
    while (*text)
        width += character_width(take_character(&text, unicode));
    return width;
}

// What the terminal is known to be set to, so that nothing is said twice.
typedef struct pen {
    FILE *stream;
    cell_style style;
    int column, row;
} pen;

enum { UNKNOWN = -1 };

static void start_parameter(FILE *stream, bool *started)
{
    fputs(*started ? ";" : "\033[", stream);
    *started = true;
}

static void set_style(pen *pen, cell_style style)
{
    bool started = false;
    if (style.reverse != pen->style.reverse) {
        start_parameter(pen->stream, &started);
        fputs(style.reverse ? "7" : "27", pen->stream);
    }
    if (style.foreground != pen->style.foreground) {
        start_parameter(pen->stream, &started);
        ink_write(pen->stream, style.foreground, false);
    }
    if (style.background != pen->style.background) {
        start_parameter(pen->stream, &started);
        ink_write(pen->stream, style.background, true);
    }
    if (started)
        fputc('m', pen->stream);
    pen->style = style;
}

static void move_to(pen *pen, int column, int row)
{
    if (row != pen->row)
        fprintf(pen->stream, "\033[%d;%dH", row + 1, column + 1);
    else if (column != pen->column)
        fprintf(pen->stream, "\033[%dC", column - pen->column);
    pen->column = column;
    pen->row = row;
}

static void write_cell(pen *pen, const cell *cell)
{
    cell_style style = cell->style;
    if (strcmp(cell->text, " ") == 0 && !style.reverse)
        style.foreground = pen->style.foreground;
    set_style(pen, style);
    fputs(cell->text, pen->stream);
    pen->column++;
}

// Terminals differ on the width of some characters. They agree on ASCII and on the half blocks.
static bool has_certain_width(const cell *cell)
{
    return strlen(cell->text) == 1 || strcmp(cell->text, "▀") == 0 || strcmp(cell->text, "▄") == 0;
}

void encode_changes(FILE *stream, const cells *before, const cells *after)
{
    assert(before->columns == after->columns && before->rows == after->rows);
    pen pen = {.stream = stream, .row = UNKNOWN};
    for (int row = 0; row < after->rows; row++) {
        for (int column = 0; column < after->columns; column++) {
            const cell *cell = cells_at(after, column, row);
            if (!cell->text[0] || cell_equal(cell, cells_at(before, column, row)))
                continue;
            move_to(&pen, column, row);
            write_cell(&pen, cell);
            if (!has_certain_width(cell))
                pen.row = UNKNOWN;
        }
    }
    set_style(&pen, (cell_style){0});
}

void encode_lines(FILE *stream, const cells *cells, bool is_over_picture)
{
    for (int row = 0; row < cells->rows; row++) {
        pen pen = {.stream = stream, .row = row};
        int end = cells->columns;
        while (end > 0 && cell_is_blank(cells_at(cells, end - 1, row)))
            end--;
        for (int column = 0; column < end; column++) {
            const cell *cell = cells_at(cells, column, row);
            if (is_over_picture && cell_is_blank(cell))
                continue;
            move_to(&pen, column, row);
            write_cell(&pen, cell);
        }
        set_style(&pen, (cell_style){0});
        fputc('\n', stream);
    }
}
