// This stands in for the viewer and the graphics in a build without the `terminal` feature.
#include "terminal/terminal.h"

#include "base/error.h"
#include "terminal/graphics.h"
#include "terminal/tty.h"

static bool refuse(const char *flag, tumble_error *error)
{
    return error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                     "%s needs the `terminal` feature, which this build lacks", flag);
}

bool terminal_is_available(void)
{
    return false;
}

bool terminal_run(const arguments *arguments, const assets *assets, tumble_error *error)
{
    (void)arguments, (void)assets;
    return refuse("--terminal", error);
}

bool tty_find_capabilities(capabilities *capabilities, terminal_mode wanted, tumble_error *error)
{
    *capabilities = capabilities_from_environment(console_guess_colors());
    return (wanted != TERMINAL_SIXEL || refuse("--print=sixel", error)) &&
           (wanted != TERMINAL_KITTY || refuse("--print=kitty", error));
}

// Those two modes are refused above, so these are never called.

void graphics_write_sixel(FILE *stream, const tumble_image *image)
{
    (void)stream, (void)image;
}

void graphics_write_kitty(FILE *stream, const tumble_image *image, int columns, int rows)
{
    (void)stream, (void)image, (void)columns, (void)rows;
}
