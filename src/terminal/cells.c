#include "terminal/cells.h"

#include "os/memory.h"

#include <glib.h>
#include <string.h>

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

bool cell_is_blank(const cell *cell)
{
    return cell_equal(cell, &blank);
}

bool cell_equal(const cell *a, const cell *b)
{
    return memcmp(a->text, b->text, sizeof a->text) == 0 &&
           a->style.foreground == b->style.foreground &&
           a->style.background == b->style.background && a->style.reverse == b->style.reverse;
}

static gunichar take_character(const char **text, bool unicode)
{
    const gunichar character = g_utf8_get_char_validated(*text, -1);
    const bool valid = g_unichar_validate(character);
    *text = valid ? g_utf8_next_char(*text) : *text + 1;
    return valid && g_unichar_isprint(character) && (unicode || character < 0x80) ? character : '?';
}

static int character_width(gunichar character)
{
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

static void append_character(cell *cell, gunichar character)
{
    const size_t length = strlen(cell->text);
    if (length + (size_t)g_unichar_to_utf8(character, NULL) < sizeof cell->text)
        g_unichar_to_utf8(character, cell->text + length);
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
        const gunichar character = take_character(&text, unicode);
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
