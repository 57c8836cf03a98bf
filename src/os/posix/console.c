#include "os/console.h"

#include "os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

// Standard output may be redirected, for the sake of `C`; and under xargs standard input is.
static int open_device(void)
{
    const bool is_usable =
        isatty(STDOUT_FILENO) && (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDWR;
    return is_usable ? dup(STDOUT_FILENO) : open("/dev/tty", O_RDWR);
}

console_size console_measure(void)
{
    struct winsize size = {0};
    const int device = open_device();
    if (device >= 0) {
        ioctl(device, TIOCGWINSZ, &size);
        close(device);
    }
    if (size.ws_col == 0 || size.ws_row == 0)
        return (console_size){.columns = 80, .rows = 24};
    return (console_size){size.ws_col, size.ws_row, size.ws_xpixel / size.ws_col,
                          size.ws_ypixel / size.ws_row};
}

bool console_is_utf8(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (!locale)
        return false;
    const bool is_utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
    freelocale(locale);
    return is_utf8;
}

int console_guess_colors(void)
{
    const char *name = getenv("TERM");
    return !name || strcmp(name, "dumb") == 0 ? 0 : strstr(name, "256") ? 256 : 8;
}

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

void console_suspend(FILE *console)
{
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    // After `bg` there is no screen to draw on. The pause lets another thread finish noting the
    // signal of `kill %1`.
    do {
        raise(SIGTSTP);
    } while (is_in_background(fileno(console)) && (usleep(50000), !ending_signal));
    sigaction(SIGTSTP, &ours, NULL);
}

static struct termios original_modes;

FILE *console_open(void)
{
    const int device = open_device();
    FILE *console =
        device >= 0 && tcgetattr(device, &original_modes) == 0 ? fdopen(device, "r+") : NULL;
    if (!console && device >= 0)
        close(device);
    return console;
}

void console_close(FILE *console, bool restores_modes)
{
    if (restores_modes)
        tcsetattr(fileno(console), TCSANOW, &original_modes);
    fclose(console);
}

bool console_is_in_foreground(void)
{
    return tcgetpgrp(STDOUT_FILENO) == getpgrp();
}

void console_quieten(FILE *console)
{
    struct termios quiet = original_modes;
    quiet.c_lflag &= ~(tcflag_t)(ECHO | ICANON);
    quiet.c_cc[VMIN] = quiet.c_cc[VTIME] = 0;
    tcsetattr(fileno(console), TCSANOW, &quiet);
}

void console_stop_flow_control(FILE *console)
{
    struct termios modes;
    if (tcgetattr(fileno(console), &modes) == 0) {
        modes.c_iflag &= ~(tcflag_t)IXON;
        tcsetattr(fileno(console), TCSANOW, &modes);
    }
}

console_news console_wait(FILE *console, bool wants_to_write, int other, double seconds)
{
    struct pollfd watched[] = {
        {.fd = fileno(console), .events = wants_to_write ? POLLIN | POLLOUT : POLLIN},
        {.fd = other, .events = POLLIN},
    };
    poll(watched, COUNT_OF(watched), (int)ceil(1000 * fmin(fmax(seconds, 0), 3600)));
    const int events = watched[0].revents;
    return (console_news){events & (POLLHUP | POLLERR | POLLNVAL), events & POLLIN,
                          events & POLLOUT};
}

bool console_write_some(FILE *console, const char *bytes, size_t size, size_t *count)
{
    // The shell shares these flags, so they change only for the one call.
    const int device = fileno(console), flags = fcntl(device, F_GETFL);
    fcntl(device, F_SETFL, flags | O_NONBLOCK);
    const ssize_t written = write(device, bytes, size);
    const bool is_alive = written >= 0 || errno == EAGAIN || errno == EINTR;
    fcntl(device, F_SETFL, flags);
    *count += written > 0 ? (size_t)written : 0;
    return is_alive;
}

void console_discard_output(FILE *console)
{
    tcflush(fileno(console), TCOFLUSH);
}

int console_read_byte(FILE *console)
{
    unsigned char byte;
    return read(fileno(console), &byte, 1) == 1 ? byte : -1;
}
