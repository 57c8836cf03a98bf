#include "terminal/curses_screen.h"

#include "base/error.h"
#include "os/console.h"
#include "os/memory.h"
#include "viewer/input.h"

#include <curses.h>
#include <limits.h>
#include <term.h>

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

int curses_color_count(void)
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

curses_screen *curses_screen_open(FILE *device, tumble_error *error)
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

void curses_screen_close(curses_screen *screen)
{
    delscreen(screen);
}

void curses_screen_enter(void)
{
    // Leaving first makes ncurses set every mode again, which a stop by SIGSTOP calls for.
    if (!isendwin() && !is_wintouched(stdscr))
        endwin();
    refresh();
}

void curses_screen_leave(void)
{
    endwin();
}

int curses_screen_read(void)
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
