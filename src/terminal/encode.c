#include "terminal/encode.h"

#include <string.h>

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

static void write_lines(FILE *stream, const cells *cells, bool step_over_blanks)
{
    for (int row = 0; row < cells->rows; row++) {
        pen pen = {.stream = stream, .row = row};
        int end = cells->columns;
        while (end > 0 && cell_is_blank(cells_at(cells, end - 1, row)))
            end--;
        for (int column = 0; column < end; column++) {
            const cell *cell = cells_at(cells, column, row);
            if (step_over_blanks && cell_is_blank(cell))
                continue;
            move_to(&pen, column, row);
            write_cell(&pen, cell);
        }
        set_style(&pen, (cell_style){0});
        fputc('\n', stream);
    }
}

void encode_lines(FILE *stream, const cells *cells)
{
    write_lines(stream, cells, false);
}

void encode_lines_over_picture(FILE *stream, const cells *cells)
{
    write_lines(stream, cells, true);
}
