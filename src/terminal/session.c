// --terminal: the viewer's loop, between a terminal's input and its screen.
#include "base/error.h"
#include "base/hash.h"
#include "base/string_list.h"
#include "os/clock.h"
#include "os/file.h"
#include "terminal/canvas.h"
#include "terminal/graphics.h"
#include "terminal/terminal.h"
#include "terminal/tty.h"
#include "viewer/viewer.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct session {
    const arguments *arguments;
    viewer *viewer;
    tty *tty;
    capabilities capabilities;
    canvas canvas;
    double answer_deadline, last_frame_time;
    bool has_news;      // The next frame is not just one more step of refinement.
    bool shows_command; // The last of `commands` shows until the next input.
    bool is_out_of_memory;
    string_list commands, messages; // Printed on leaving.

    cells shown; // What the screen shows. Empty when the screen must be cleared.
    uint64_t shown_picture_hash;
    unsigned kitty_frames;
    int receipts_due;
} session;

static void send_text(session *session, const char *text)
{
    session->is_out_of_memory |= !tty_send_text(session->tty, text);
}

// Keeps the screen in step with a canvas, at the pace that the link and the terminal can take.
//
// ssh buffers megabytes, so a write that does not block says little. Each frame therefore ends with
// a request for a receipt, and no frame is drawn while earlier ones are still on their way.

// A terminal that knows these shows all that comes between them at once.
#define BEGIN_UPDATE "\033[?2026h"
#define END_UPDATE "\033[?2026l"
#define CLEAR_SCREEN "\033[2J"
#define HOME "\033[H"

// A frame being shown and another behind it keep a link with a long round trip busy.
enum { FRAMES_IN_FLIGHT = 2 };

static bool write_picture(session *session, FILE *stream)
{
    canvas *canvas = &session->canvas;
    canvas_cut_out_text(canvas);
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < (size_t)canvas->image.width * canvas->image.height; i++)
        hash = hash_step(hash, canvas->image.pixels[i]);
    if (hash == session->shown_picture_hash)
        return true;
    session->shown_picture_hash = hash;
    fputs(HOME, stream);
    if (canvas->mode == TERMINAL_SIXEL) {
        graphics_write_sixel(stream, &canvas->image);
        return true;
    }
    // Two ids take turns, so that the old picture stays until the new one is whole.
    const unsigned id = 1 + session->kitty_frames++ % 2;
    tty_set_farewell(session->tty, KITTY_DELETE("1") KITTY_DELETE("2"));
    return graphics_write_kitty_frame(stream, &canvas->image, canvas->columns, canvas->rows, id) &&
           fputs(id == 1 ? KITTY_DELETE("2") : KITTY_DELETE("1"), stream) >= 0;
}

static bool write_frame(session *session, FILE *stream)
{
    const cells *cells = &session->canvas.cells;
    if (!session->shown.items) {
        if (!cells_reset(&session->shown, cells->columns, cells->rows))
            return false;
        fputs(CLEAR_SCREEN, stream);
    }
    encode_changes(stream, &session->shown, cells);
    memcpy(session->shown.items, cells->items,
           (size_t)cells->columns * (size_t)cells->rows * sizeof *cells->items);
    const terminal_mode mode = session->canvas.mode;
    return (mode != TERMINAL_SIXEL && mode != TERMINAL_KITTY) || write_picture(session, stream);
}

// Sends what has changed, if anything has.
static void send_frame(session *session)
{
    memory_stream frame = {0};
    bool is_done = memory_stream_open(&frame) && write_frame(session, frame.stream);
    is_done &= memory_stream_close(&frame);
    if (is_done && frame.size > 0) {
        const bool asks = session->capabilities.gives_receipts;
        send_text(session, BEGIN_UPDATE);
        is_done = tty_send(session->tty, frame.bytes, frame.size);
        send_text(session, asks ? END_UPDATE ASK_FOR_RECEIPT : END_UPDATE);
        session->receipts_due += asks;
    }
    session->is_out_of_memory |= !is_done;
    free(frame.bytes);
}

// The text that the terminal adds to the viewer's own.

static const cell_style bar = {.reverse = true};

static void clear_row(canvas *canvas, int row)
{
    for (int column = 0; column < canvas->cells.columns; column++)
        *cells_at(&canvas->cells, column, row) = (cell){.text = " ", .style = bar};
}

// Draws the last row: the file's name and the keys that a newcomer needs.
static void status_draw_line(canvas *canvas, const char *title, bool is_browsing)
{
    static const char *const hints[] = {
        "  drag or arrows: turn   wheel or +/-: zoom   H: help   Q: quit ",
        "  H: help   Q: quit ",
    };
    cells *cells = &canvas->cells;
    const int row = cells->rows - 1;
    const int room = cells->columns - 1 - cells_text_width(title, canvas->has_unicode);
    const char *hint = cells_text_width(hints[0], false) <= room ? hints[0] : hints[1];
    if (is_browsing)
        hint = "  ^Q: quit ";
    clear_row(canvas, row);
    cells_put_text(cells, 1, row, title, bar, canvas->has_unicode);
    cells_put_text(cells, cells->columns - cells_text_width(hint, false), row, hint, bar, false);
}

// Draws a shell command over the top of the picture, on as many rows as it takes.
static void status_draw_command(canvas *canvas, const char *command)
{
    for (int row = 0; *command && row < canvas->rows; row++) {
        clear_row(canvas, row);
        command = cells_put_text(&canvas->cells, 0, row, command, bar, canvas->has_unicode);
    }
}

// In seconds. An answer that comes later than `ANSWER_TIME` still counts, and changes the
// mode.
static const double ANSWER_TIME = 0.25, FRAME_TIME = 1.0 / 60;

static void keep_message(void *context, const char *message)
{
    session *session = context;
    session->is_out_of_memory |= !string_list_add(&session->messages, message, strlen(message));
}

// The text goes through the terminal, so that it reaches the clipboard of the machine that the user
// sits at.
static void copy_to_clipboard(session *session, const char *text)
{
    char *encoded = g_base64_encode((const guchar *)text, strlen(text));
    send_text(session, "\033]52;c;");
    send_text(session, encoded);
    send_text(session, "\033\\");
    g_free(encoded);
}

static void share_command(void *context, const char *command)
{
    session *session = context;
    session->shows_command = string_list_add(&session->commands, command, strlen(command));
    session->is_out_of_memory |= !session->shows_command;
    copy_to_clipboard(session, command);
    if (!stream_is_terminal(stdout)) {
        puts(command);
        fflush(stdout);
    }
    viewer_request_frame(session->viewer);
}

static bool has_input(void *context)
{
    return tty_has_input(((const session *)context)->tty);
}

static void arrange(session *session)
{
    canvas *canvas = &session->canvas;
    cells_free(&session->shown);
    session->shown_picture_hash = 0;
    session->has_news = true;
    if (canvas_arrange(canvas, session->arguments, &session->capabilities, console_measure(), 1))
        viewer_resize(session->viewer, canvas->image.width, canvas->image.height, &canvas->metric);
    else
        session->is_out_of_memory = true;
}

static void start_afresh(session *session)
{
    session->receipts_due = 0;
    arrange(session);
}

static void take_event(session *session, input_event event)
{
    if (event.control && event.key == 'l') {
        start_afresh(session);
        return;
    }
    if (session->shows_command && event.kind != INPUT_BUTTON_UP) {
        session->shows_command = false;
        viewer_request_frame(session->viewer);
        if (event.key == INPUT_ESCAPE)
            return;
    }
    event.time = clock_seconds();
    session->has_news = true;
    viewer_handle(session->viewer, &event);
}

static void take_answer(session *session, const report *report)
{
    const char *questions = capabilities_learn(&session->capabilities, report);
    if (questions)
        send_text(session, questions);
    else if (report->kind == REPORT_RECEIPT)
        session->receipts_due -= session->receipts_due > 0;
    else if (report->kind == REPORT_ATTRIBUTES)
        arrange(session);
}

static void take_input(session *session)
{
    for (report report; !viewer_has_ended(session->viewer) && !session->is_out_of_memory &&
                        (report = tty_read(session->tty)).kind != REPORT_NONE;) {
        input_event event;
        if (event_from_report(&report, &session->canvas.metric, &event))
            take_event(session, event);
        else
            take_answer(session, &report);
    }
}

// Returns false when the process is to end.
static bool take_signals(session *session)
{
    const signal_news news = signals_take();
    if (news.should_suspend && !news.should_end) {
        tty_suspend(session->tty);
        if (signals_take().should_end)
            return false;
    }
    if (news.should_end)
        return false;
    if (news.should_suspend || news.was_continued) {
        tty_resume(session->tty);
        start_afresh(session);
    } else if (news.was_resized) {
        arrange(session);
    }
    return true;
}

static void draw_frame(session *session, double now)
{
    canvas *canvas = &session->canvas;
    const overlay *overlay =
        viewer_draw(session->viewer, canvas->image.pixels, canvas->image.width);
    const bool is_refining = viewer_is_refining(session->viewer);
    if (is_refining && !session->has_news)
        return;
    canvas_compose(canvas, overlay);
    status_draw_line(canvas, viewer_title(session->viewer), viewer_is_browsing(session->viewer));
    if (session->shows_command)
        status_draw_command(canvas, session->commands.items[session->commands.count - 1]);
    send_frame(session);
    session->has_news = !is_refining;
    session->last_frame_time = now;
}

// Sends whatever is due, and gives the seconds until more may be.
static double update_screen(session *session)
{
    const double now = clock_seconds();
    viewer_advance(session->viewer, now);
    if (!session->capabilities.has_answered && now < session->answer_deadline)
        return session->answer_deadline - now;
    // The viewer moves on all the same, so the frames that a slow link misses are never drawn.
    if (tty_is_sending(session->tty) || session->receipts_due >= FRAMES_IN_FLIGHT)
        return fmax(viewer_idle_time(session->viewer), 2 * FRAME_TIME);

    if (!viewer_needs_frame(session->viewer))
        return viewer_idle_time(session->viewer);
    if (now < session->last_frame_time + FRAME_TIME)
        return session->last_frame_time + FRAME_TIME - now;
    draw_frame(session, now);
    return 0;
}

static bool run_loop(session *session, int signal_notices, tumble_error *error)
{
    send_text(session, capabilities_questions(&session->capabilities));
    session->answer_deadline = clock_seconds() + ANSWER_TIME;
    arrange(session);
    while (!session->is_out_of_memory) {
        const double idle_time = update_screen(session);
        if (viewer_has_ended(session->viewer)) {
            const tumble_error *failure = viewer_failure(session->viewer);
            return !failure || error_set(error, failure->status, "%s", failure->message);
        }
        if (!tty_wait(session->tty, signal_notices, idle_time))
            return error_set(error, TUMBLE_ERROR_FILE, "the terminal hung up");
        if (!take_signals(session))
            return true;
        take_input(session);
    }
    return error_out_of_memory(error);
}

static void print_lines(FILE *stream, const string_list *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        fprintf(stream, "%s\n", lines->items[i]);
    fflush(stream);
}

static bool run_on_screen(session *session, tumble_error *error)
{
    // This comes before ncurses starts, which then leaves these signals alone.
    const int signal_notices = signals_catch();
    if (signal_notices < 0)
        return error_set(error, TUMBLE_ERROR_FILE, "there are too many open files");
    session->tty = tty_open_screen(error);
    const bool is_done = session->tty && run_loop(session, signal_notices, error);
    tty_close(session->tty);
    print_lines(stderr, &session->messages);
    if (stream_is_terminal(stdout))
        print_lines(stdout, &session->commands);
    signals_release();
    return is_done;
}

bool terminal_is_available(void)
{
    return stream_is_terminal(stdout);
}

bool terminal_run(const arguments *arguments, const assets *assets, tumble_error *error)
{
    session session = {
        .arguments = arguments,
        .capabilities = capabilities_from_environment(tty_color_count()),
    };
    const terminal_mode mode = capabilities_mode(&session.capabilities, arguments->terminal_mode);
    const front_end front_end = {
        .context = &session,
        .share_command = share_command,
        .report = keep_message,
        .has_input = has_input,
        .background = mode == TERMINAL_ASCII ? BACKGROUND_CLEAR : BACKGROUND_AS_SET,
        .least_picture_size = arguments_default().width,
    };
    struct arguments adapted = *arguments;
    // A sixel frame is drawn over the last, which would show through.
    if (mode != TERMINAL_ASCII && arguments->terminal_mode != TERMINAL_BLOCKS &&
        adapted.settings.look.background >> 24 == 0)
        adapted.settings.look.background = arguments_default().settings.look.background;

    session.viewer = viewer_create(&adapted, assets, &front_end, error);
    const bool is_done = session.viewer && run_on_screen(&session, error);
    viewer_destroy(session.viewer);
    cells_free(&session.shown);
    canvas_free(&session.canvas);
    string_list_free(&session.commands);
    string_list_free(&session.messages);
    return is_done;
}
