#include "terminal/presenter.h"

#include "base/hash.h"
#include "terminal/encode.h"
#include "terminal/graphics.h"

#include <stdlib.h>
#include <string.h>

// A terminal that knows these shows all that comes between them at once.
#define BEGIN_UPDATE "\033[?2026h"
#define END_UPDATE "\033[?2026l"
#define CLEAR_SCREEN "\033[2J"
#define HOME "\033[H"

// One being shown and one behind it keep a link with a long round trip busy.
enum { FRAMES_IN_FLIGHT = 2 };

static uint64_t hash_image(const tumble_image *image)
{
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < (size_t)image->width * image->height; i++)
        hash = hash_step(hash, image->pixels[i]);
    return hash;
}

// Two ids take turns, so that the old picture stays until the new one is whole.
static bool write_kitty(presenter *presenter, FILE *stream, const canvas *canvas)
{
    const unsigned id = 1 + presenter->kitty_frames++ % 2;
    if (!graphics_write_kitty_frame(stream, &canvas->image, canvas->columns, canvas->rows, id))
        return false;
    fputs(id == 1 ? KITTY_DELETE("2") : KITTY_DELETE("1"), stream);
    return true;
}

static bool write_picture(presenter *presenter, FILE *stream, canvas *canvas)
{
    canvas_cut_out_text(canvas);
    const uint64_t hash = hash_image(&canvas->image);
    if (hash == presenter->shown_picture_hash)
        return true;
    presenter->shown_picture_hash = hash;
    fputs(HOME, stream);
    if (canvas->mode == TERMINAL_KITTY)
        return write_kitty(presenter, stream, canvas);
    graphics_write_sixel(stream, &canvas->image);
    return true;
}

static bool write_frame(presenter *presenter, FILE *stream, canvas *canvas)
{
    const cells *cells = &canvas->cells;
    if (!presenter->shown.items) {
        if (!cells_reset(&presenter->shown, cells->columns, cells->rows))
            return false;
        fputs(CLEAR_SCREEN, stream);
    }
    encode_changes(stream, &presenter->shown, cells);
    memcpy(presenter->shown.items, cells->items,
           (size_t)cells->columns * (size_t)cells->rows * sizeof *cells->items);
    const bool has_picture = canvas->mode == TERMINAL_SIXEL || canvas->mode == TERMINAL_KITTY;
    return (!has_picture || write_picture(presenter, stream, canvas)) && !ferror(stream);
}

bool presenter_show(presenter *presenter, tty *tty, canvas *canvas,
                    const capabilities *capabilities)
{
    char *bytes = NULL;
    size_t count = 0;
    FILE *stream = open_memstream(&bytes, &count);
    if (!stream)
        return false;
    bool is_done = write_frame(presenter, stream, canvas);
    is_done &= fclose(stream) == 0;
    if (is_done && count > 0) {
        is_done = tty_send_text(tty, BEGIN_UPDATE) && tty_send(tty, bytes, count) &&
                  tty_send_text(tty, capabilities->gives_receipts ? END_UPDATE ASK_FOR_RECEIPT
                                                                  : END_UPDATE);
        presenter->receipts_due += capabilities->gives_receipts;
    }
    if (canvas->mode == TERMINAL_KITTY)
        tty_set_farewell(tty, KITTY_DELETE("1") KITTY_DELETE("2"));
    free(bytes);
    return is_done;
}

bool presenter_is_ready(const presenter *presenter, const tty *tty)
{
    return !tty_is_sending(tty) && presenter->receipts_due < FRAMES_IN_FLIGHT;
}

void presenter_take_receipt(presenter *presenter)
{
    presenter->receipts_due -= presenter->receipts_due > 0;
}

void presenter_forget_screen(presenter *presenter)
{
    cells_free(&presenter->shown);
    presenter->shown_picture_hash = 0;
}
