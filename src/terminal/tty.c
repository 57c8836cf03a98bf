#include "terminal/tty.h"

#include "base/error.h"
#include "base/list.h"
#include "os/clock.h"
#include "os/file.h"

#include <curses.h>
#include <limits.h>
#include <term.h>

// ncurses gives terminfo, the alternate screen, the line discipline and named keys. It draws
// nothing, since it has no true colour for each cell and no pictures.

// Esc quits, so a sequence that the network has cut after its first byte is worth a short wait.
enum { ESCAPE_MILLISECONDS = 100 };

static const struct {
    int code;
    int key;
    // What xterm and its many imitators send, for when TERM names some other terminal.
    const char *usual;
} named_keys[] = {
    {KEY_UP, INPUT_UP, "\033[A"},
    {KEY_DOWN, INPUT_DOWN, "\033[B"},
    {KEY_RIGHT, INPUT_RIGHT, "\033[C"},
    {KEY_LEFT, INPUT_LEFT, "\033[D"},
    {KEY_HOME, INPUT_HOME, "\033[H"},
    {KEY_END, INPUT_END, "\033[F"},
    {KEY_PPAGE, INPUT_PAGE_UP, "\033[5~"},
    {KEY_NPAGE, INPUT_PAGE_DOWN, "\033[6~"},
    {KEY_F(2), INPUT_F2, "\033OQ"},
    {KEY_F(5), INPUT_F5, "\033[15~"},
    {KEY_BACKSPACE, INPUT_BACKSPACE, "\177"},
    {KEY_F(12), INPUT_F12, "\033[24~"},
    {KEY_ENTER, INPUT_ENTER, "\033OM"},
};

// Servers seldom have the description of a recent terminal, and those all imitate xterm.
static bool load_description(void)
{
    enum { STANDARD_OUTPUT = 1 };
    int status;
    return setupterm(NULL, STANDARD_OUTPUT, &status) == OK ||
           setupterm("xterm-256color", STANDARD_OUTPUT, &status) == OK;
}

int tty_color_count(void)
{
    if (!load_description())
        return 0;
    const int count = tigetnum("colors");
    del_curterm(cur_term);
    return count;
}

static SCREEN *open_if_capable(FILE *device)
{
    if (!load_description())
        return NULL;
    char name[256];
    snprintf(name, sizeof name, "%s", termname());
    const bool can_move_cursor = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return can_move_cursor ? newterm(name, device, device) : NULL;
}

static SCREEN *open_screen(FILE *device, tumble_error *error)
{
    SCREEN *screen = open_if_capable(device);
    if (!screen) {
        error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                  "the terminal that TERM names cannot move its cursor; --print writes one frame");
        return NULL;
    }
    cbreak();
    noecho();
    nonl();
    // Ctrl+S is next to the movement keys, and would freeze the screen.
    console_stop_flow_control(device);
    def_prog_mode();
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_MILLISECONDS);
    // ncurses reports no drags, and under tmux misreads the other mouse reports.
    keyok(KEY_MOUSE, FALSE);
    for (size_t i = 0; i < COUNT_OF(named_keys); i++)
        define_key(named_keys[i].usual, named_keys[i].code);
    curs_set(0);
    return screen;
}

// Gives a byte, a named key of viewer/input.h, or -1 when nothing is waiting.
static int read_screen(void)
{
    for (int code; (code = getch()) != ERR;) {
        if (code <= UCHAR_MAX)
            return code;
        for (size_t i = 0; i < COUNT_OF(named_keys); i++)
            if (named_keys[i].code == code)
                return named_keys[i].key;
    }
    return -1;
}

// The device.

// This asks for drags as SGR reports, which ncurses cannot ask for; and no wrapping, so that the
// last cell of the screen can be written without scrolling.
#define SET_MODES "\033[?1002h\033[?1006h\033[?7l"
// The reset starts by ending whatever sequence a dropped frame was cut off in.
#define RESET_MODES "\033\\\033[?2026l\033[m\033[?7h\033[?1006l\033[?1002l"

// An exit is held up this long for a terminal that has gone quiet.
static const double PATIENCE = 2;

struct tty {
    FILE *device;
    SCREEN *screen; // NULL when only answers are read.
    bool has_screen, has_ever_answered;
    const char *farewell;
    decoder decoder;
    LIST_OF(char) outgoing;
    size_t sent; // The bytes of `outgoing` that the device has taken.
};

static tty *create(void)
{
    tty *tty = memory_zeroed(1, sizeof *tty);
    if (tty && (tty->device = console_open()))
        return tty;
    free(tty);
    return NULL;
}

tty *tty_open_screen(tumble_error *error)
{
    tty *tty = create();
    if (!tty) {
        error_set(error, TUMBLE_ERROR_FILE,
                  "there is no terminal to draw on; --print writes one frame anywhere");
        return NULL;
    }
    tty->screen = open_screen(tty->device, error);
    if (!tty->screen) {
        tty_close(tty);
        return NULL;
    }
    tty_resume(tty);
    return tty;
}

void tty_set_farewell(tty *tty, const char *bytes)
{
    tty->farewell = bytes;
}

bool tty_send(tty *tty, const char *bytes, size_t count)
{
    if (!tty_is_sending(tty))
        tty->sent = tty->outgoing.count = 0;
    return LIST_APPEND(tty->outgoing, bytes, count);
}

bool tty_send_text(tty *tty, const char *text)
{
    return tty_send(tty, text, strlen(text));
}

bool tty_is_sending(const tty *tty)
{
    return tty->sent < tty->outgoing.count;
}

static bool send_some(tty *tty)
{
    return console_write_some(tty->device, tty->outgoing.items + tty->sent,
                              tty->outgoing.count - tty->sent, &tty->sent);
}

bool tty_wait(tty *tty, int other, double seconds)
{
    const console_news news = console_wait(tty->device, tty_is_sending(tty), other, seconds);
    return !news.has_hung_up && (!news.can_write || send_some(tty));
}

bool tty_has_input(const tty *tty)
{
    const console_news news = console_wait(tty->device, false, -1, 0);
    return news.can_read || news.has_hung_up;
}

report tty_read(tty *tty)
{
    for (int code; (code = tty->screen ? read_screen() : console_read_byte(tty->device)) >= 0;) {
        const report report = decoder_feed(&tty->decoder, code);
        tty->has_ever_answered |= report.kind == REPORT_ATTRIBUTES;
        if (report.kind != REPORT_NONE)
            return report;
    }
    // ncurses has already waited to see what follows an escape.
    return tty->screen ? decoder_pause(&tty->decoder) : (report){0};
}

// Receipts and mouse reports that are still on their way would land at the shell's prompt, so
// read up to the answer to one last question.
static void leave_screen(tty *tty)
{
    tty->sent = tty->outgoing.count;
    tty_send_text(tty, RESET_MODES);
    if (tty->farewell)
        tty_send_text(tty, tty->farewell);
    bool is_answer_due = tty->has_ever_answered && tty_send_text(tty, ASK_FOR_ATTRIBUTES);
    const double deadline = clock_seconds() + PATIENCE;
    while ((is_answer_due || tty_is_sending(tty)) && clock_seconds() < deadline &&
           tty_wait(tty, -1, deadline - clock_seconds())) {
        for (report report; is_answer_due && (report = tty_read(tty)).kind != REPORT_NONE;)
            is_answer_due = report.kind != REPORT_ATTRIBUTES;
    }
    if (tty_is_sending(tty)) {
        // Make room, or ncurses would block for as long as the terminal is stalled.
        console_discard_output(tty->device);
        send_some(tty);
    }
    endwin();
    tty->has_screen = false;
}

void tty_suspend(tty *tty)
{
    leave_screen(tty);
    console_suspend(tty->device);
}

void tty_resume(tty *tty)
{
    // Leaving first makes ncurses set every mode again, which a stop by SIGSTOP calls for.
    if (!isendwin() && !is_wintouched(stdscr))
        endwin();
    refresh();
    tty->has_screen = true;
    tty->decoder = (decoder){0};
    tty->sent = tty->outgoing.count;
    tty_send_text(tty, SET_MODES);
}

void tty_close(tty *tty)
{
    if (!tty)
        return;
    if (tty->has_screen)
        leave_screen(tty);
    if (tty->screen)
        delscreen(tty->screen);
    console_close(tty->device, !tty->screen);
    free(tty->outgoing.items);
    free(tty);
}

// An answer that comes after this lands at the shell's prompt, so it is longer than a slow link's
// round trip. Only a terminal that never answers waits so long.
static const double ANSWER_TIME = 1;

static void wait_for_answers(tty *tty, capabilities *capabilities)
{
    const char *questions = capabilities_questions(capabilities);
    while (questions && tty_send_text(tty, questions)) {
        questions = NULL;
        const double deadline = clock_seconds() + ANSWER_TIME;
        while (!questions && !capabilities->has_answered && clock_seconds() < deadline &&
               tty_wait(tty, -1, deadline - clock_seconds())) {
            const report report = tty_read(tty);
            questions = capabilities_learn(capabilities, &report);
        }
    }
}

bool tty_find_capabilities(capabilities *capabilities, terminal_mode wanted, tumble_error *error)
{
    (void)error;
    *capabilities = capabilities_from_environment(tty_color_count());
    // Signals are caught, since Ctrl+C must not leave the echo off.
    if (!stream_is_terminal(stdout) || capabilities_mode(capabilities, wanted) == TERMINAL_ASCII ||
        capabilities->is_multiplexer || signals_catch() < 0)
        return true;
    tty *tty = console_is_in_foreground() ? create() : NULL;
    if (tty) {
        console_quieten(tty->device);
        wait_for_answers(tty, capabilities);
    }
    tty_close(tty);
    signals_release();
    return true;
}
