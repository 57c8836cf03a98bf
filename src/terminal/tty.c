#include "terminal/tty.h"

#include "base/error.h"
#include "os/clock.h"
#include "terminal/capabilities.h"
#include "terminal/curses_screen.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static const int CAUGHT[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGTSTP, SIGCONT, SIGWINCH};

static struct sigaction old_actions[COUNT_OF(CAUGHT)];
// A handler may run on any thread, so it wakes the main loop through a pipe.
static int notices[2];
static atomic_int ending_signal;

static void take_note(int number)
{
    const int old_errno = errno;
    if (number != SIGTSTP && number != SIGCONT && number != SIGWINCH)
        ending_signal = number;
    // A full pipe already wakes the loop.
    const ssize_t written = write(notices[1], &(char){(char)number}, 1);
    (void)written;
    errno = old_errno;
}

int signals_catch(void)
{
    if (pipe(notices) != 0)
        return -1;
    fcntl(notices[0], F_SETFL, O_NONBLOCK);
    fcntl(notices[1], F_SETFL, O_NONBLOCK);
    const struct sigaction action = {.sa_handler = take_note, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(CAUGHT); i++) {
        sigaction(CAUGHT[i], NULL, &old_actions[i]);
        if (old_actions[i].sa_handler != SIG_IGN)
            sigaction(CAUGHT[i], &action, NULL);
    }
    return notices[0];
}

void signals_release(void)
{
    for (size_t i = 0; i < COUNT_OF(CAUGHT); i++)
        sigaction(CAUGHT[i], &old_actions[i], NULL);
    close(notices[0]);
    close(notices[1]);
    if (ending_signal)
        raise(ending_signal);
}

signal_news signals_take(void)
{
    signal_news news = {0};
    for (char number; read(notices[0], &number, 1) == 1;) {
        news.should_suspend |= number == SIGTSTP;
        news.was_continued |= number == SIGCONT;
        news.was_resized |= number == SIGWINCH;
    }
    news.should_end = ending_signal != 0;
    return news;
}

static bool is_in_background(int terminal)
{
    const pid_t foreground = tcgetpgrp(terminal);
    return foreground > 0 && foreground != getpgrp();
}

// Stops the process as Ctrl+Z does, until it is in the foreground of `terminal` or told to end.
static void signals_suspend(int terminal)
{
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    // After `bg` there is no screen to draw on. The pause lets another thread finish noting the
    // signal of `kill %1`.
    do {
        raise(SIGTSTP);
    } while (is_in_background(terminal) && (usleep(50000), !ending_signal));
    sigaction(SIGTSTP, &ours, NULL);
}

// This asks for drags as SGR reports, which ncurses cannot ask for; and no wrapping, so that the
// last cell of the screen can be written without scrolling.
#define SET_MODES "\033[?1002h\033[?1006h\033[?7l"
// The reset starts by ending whatever sequence a dropped frame was cut off in.
#define RESET_MODES "\033\\\033[?2026l\033[m\033[?7h\033[?1006l\033[?1002l"

// An exit is held up this long for a terminal that has gone quiet.
static const double PATIENCE = 2;

struct tty {
    FILE *device;
    struct termios original;
    curses_screen *screen; // NULL when only answers are read.
    bool has_screen, has_ever_answered;
    const char *farewell;
    decoder decoder;
    LIST_OF(char) outgoing;
    size_t sent; // The bytes of `outgoing` that the device has taken.
};

bool tty_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

// Standard output may be redirected, for the sake of `C`; and under xargs standard input is.
static int open_device(void)
{
    const bool is_usable =
        isatty(STDOUT_FILENO) && (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDWR;
    return is_usable ? dup(STDOUT_FILENO) : open("/dev/tty", O_RDWR);
}

tty_size tty_measure(void)
{
    struct winsize size = {0};
    const int device = open_device();
    if (device >= 0) {
        ioctl(device, TIOCGWINSZ, &size);
        close(device);
    }
    if (size.ws_col == 0 || size.ws_row == 0)
        return (tty_size){.columns = 80, .rows = 24};
    return (tty_size){size.ws_col, size.ws_row, size.ws_xpixel / size.ws_col,
                      size.ws_ypixel / size.ws_row};
}

static tty *create(void)
{
    const int device = open_device();
    if (device < 0)
        return NULL;
    tty *tty = memory_zeroed(1, sizeof *tty);
    if (!tty || tcgetattr(device, &tty->original) != 0 || !(tty->device = fdopen(device, "r+"))) {
        close(device);
        free(tty);
        return NULL;
    }
    return tty;
}

tty *tty_open_screen(tumble_error *error)
{
    tty *tty = create();
    if (!tty) {
        error_set(error, TUMBLE_ERROR_FILE,
                  "there is no terminal to draw on; --print writes one frame anywhere");
        return NULL;
    }
    tty->screen = curses_screen_open(tty->device, error);
    if (!tty->screen) {
        tty_close(tty);
        return NULL;
    }
    tty_resume(tty);
    return tty;
}

tty *tty_open_for_answers(void)
{
    tty *tty = tcgetpgrp(STDOUT_FILENO) == getpgrp() ? create() : NULL;
    if (tty) {
        struct termios quiet = tty->original;
        quiet.c_lflag &= ~(tcflag_t)(ECHO | ICANON);
        quiet.c_cc[VMIN] = quiet.c_cc[VTIME] = 0;
        tcsetattr(fileno(tty->device), TCSANOW, &quiet);
    }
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
    // The shell shares these flags, so they change only for the one call.
    const int device = fileno(tty->device), flags = fcntl(device, F_GETFL);
    fcntl(device, F_SETFL, flags | O_NONBLOCK);
    const ssize_t written =
        write(device, tty->outgoing.items + tty->sent, tty->outgoing.count - tty->sent);
    const bool is_alive = written >= 0 || errno == EAGAIN || errno == EINTR;
    fcntl(device, F_SETFL, flags);
    tty->sent += written > 0 ? (size_t)written : 0;
    return is_alive;
}

bool tty_wait(tty *tty, int other, double seconds)
{
    struct pollfd watched[] = {
        {.fd = fileno(tty->device), .events = tty_is_sending(tty) ? POLLIN | POLLOUT : POLLIN},
        {.fd = other, .events = POLLIN},
    };
    poll(watched, COUNT_OF(watched), (int)ceil(1000 * fmin(fmax(seconds, 0), 3600)));
    if (watched[0].revents & (POLLHUP | POLLERR | POLLNVAL))
        return false;
    return !(watched[0].revents & POLLOUT) || send_some(tty);
}

bool tty_has_input(const tty *tty)
{
    return poll(&(struct pollfd){.fd = fileno(tty->device), .events = POLLIN}, 1, 0) > 0;
}

static int read_code(tty *tty)
{
    if (tty->screen)
        return curses_screen_read();
    unsigned char byte;
    return read(fileno(tty->device), &byte, 1) == 1 ? byte : -1;
}

report tty_read(tty *tty)
{
    for (int code; (code = read_code(tty)) >= 0;) {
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
static void say_last_words(tty *tty)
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
        tcflush(fileno(tty->device), TCOFLUSH);
        send_some(tty);
    }
}

static void leave_screen(tty *tty)
{
    say_last_words(tty);
    curses_screen_leave();
    tty->has_screen = false;
}

void tty_suspend(tty *tty)
{
    leave_screen(tty);
    signals_suspend(fileno(tty->device));
}

void tty_resume(tty *tty)
{
    curses_screen_enter();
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
        curses_screen_close(tty->screen);
    else
        tcsetattr(fileno(tty->device), TCSANOW, &tty->original);
    fclose(tty->device);
    free(tty->outgoing.items);
    free(tty);
}
