// --print: one frame, written from the cursor down.
#include "terminal/terminal.h"

#include "base/arena.h"
#include "base/error.h"
#include "os/file.h"
#include "stage/compose.h"
#include "stage/walker.h"
#include "terminal/canvas.h"
#include "terminal/graphics.h"
#include "terminal/tty.h"

static console_size find_size(const arguments *arguments)
{
    console_size size = console_measure();
    if (arguments->has_size) {
        size.columns = (int)arguments->width;
        size.rows = (int)arguments->height;
    } else if (stream_is_terminal(stdout)) {
        size.rows -= size.rows > 1; // The last row is for the prompt.
    } else {
        size.columns = 80;
        size.rows = 24;
    }
    return size;
}

static bool arrange(canvas *canvas, const arguments *arguments, tumble_error *error)
{
    capabilities capabilities;
    if (!tty_find_capabilities(&capabilities, arguments->terminal_mode, error))
        return false;
    capabilities.refuses_color |= !stream_is_terminal(stdout);
    const console_size size = find_size(arguments);
    if (!canvas_arrange(canvas, arguments, &capabilities, size, 0))
        return error_out_of_memory(error);
    if (arguments->has_size && (canvas->columns < size.columns || canvas->rows < size.rows))
        return error_set(error, TUMBLE_ERROR_LIMIT,
                         "--size counts cells with --print, and %dx%d is too many; %dx%d would fit",
                         size.columns, size.rows, canvas->columns, canvas->rows);
    return true;
}

static bool draw(canvas *canvas, const arguments *arguments, const assets *assets,
                 const tumble_model *model, picture_maker *maker, tumble_error *error)
{
    settings settings = arguments_settings(arguments, assets);
    if (canvas->mode == TERMINAL_ASCII) {
        // The terminal's own background shows through, and a shadow would be taken for a surface.
        settings.look.background = 0;
        settings.look.ground_shadow = false;
    }
    SCOPED(stage_close) stage stage = {0};
    if (!stage_open(&stage, model, &settings, arguments->renderer.threads, error) ||
        !stage_follow_flags(&stage, error) || !stage_analyze(&stage, error))
        return false;
    char advice[STAGE_ADVICE_SIZE];
    if (stage_is_too_small(&stage, advice))
        fprintf(stderr, "tumble: %s\n", advice);
    const double aspect = stage_aspect(&stage, canvas->image.width, canvas->image.height);
    const tumble_camera camera = walker_first_camera(&stage, aspect);
    maker->metric = &canvas->metric;
    return picture_draw(maker, &stage, &camera, &canvas->image, error);
}

static bool has_text(const cells *cells)
{
    for (int i = 0; i < cells->columns * cells->rows; i++)
        if (!cell_is_blank(&cells->items[i]))
            return true;
    return false;
}

static void write_picture(canvas *canvas)
{
    canvas_cut_out_text(canvas);
    if (canvas->mode == TERMINAL_SIXEL)
        graphics_write_sixel(stdout, &canvas->image);
    else
        graphics_write_kitty(stdout, &canvas->image, canvas->columns, canvas->rows);
}

static void write_frame(canvas *canvas)
{
    if (canvas->mode == TERMINAL_ASCII || canvas->mode == TERMINAL_BLOCKS) {
        encode_lines(stdout, &canvas->cells, false);
    } else if (!has_text(&canvas->cells)) {
        // A preview pane takes a bare picture best.
        write_picture(canvas);
        putchar('\n');
    } else {
        // Scroll first, so that the saved cursor is still the picture's corner afterwards.
        for (int row = 0; row < canvas->rows; row++)
            putchar('\n');
        printf("\033[%dA\0337", canvas->rows);
        write_picture(canvas);
        fputs("\0338", stdout);
        encode_lines(stdout, &canvas->cells, true);
    }
}

bool terminal_print(const arguments *arguments, const assets *assets, const tumble_model *model,
                    tumble_error *error)
{
    SCOPED(canvas_free) canvas canvas = {0};
    SCOPED(picture_maker_free) picture_maker maker = {0};
    if (!picture_maker_create(&maker, &arguments->renderer, error) ||
        !arrange(&canvas, arguments, error) ||
        !draw(&canvas, arguments, assets, model, &maker, error))
        return false;
    canvas_compose(&canvas, &maker.overlay);
    write_frame(&canvas);
    return true;
}
