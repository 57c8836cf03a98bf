#include "terminal/status.h"

static const cell_style bar = {.reverse = true};

static void clear_row(canvas *canvas, int row)
{
    for (int column = 0; column < canvas->cells.columns; column++)
        *cells_at(&canvas->cells, column, row) = (cell){.text = " ", .style = bar};
}

void status_draw_line(canvas *canvas, const char *title)
{
    static const char *const hints[] = {
        "  drag or arrows: turn   wheel or +/-: zoom   H: help   Q: quit ",
        "  H: help   Q: quit ",
    };
    cells *cells = &canvas->cells;
    const int row = cells->rows - 1;
    const int room = cells->columns - 1 - cells_text_width(title, canvas->has_unicode);
    const char *hint = cells_text_width(hints[0], false) <= room ? hints[0] : hints[1];
    clear_row(canvas, row);
    cells_put_text(cells, 1, row, title, bar, canvas->has_unicode);
    cells_put_text(cells, cells->columns - cells_text_width(hint, false), row, hint, bar, false);
}

void status_draw_command(canvas *canvas, const char *command)
{
    for (int row = 0; *command && row < canvas->rows; row++) {
        clear_row(canvas, row);
        command = cells_put_text(&canvas->cells, 0, row, command, bar, canvas->has_unicode);
    }
}
