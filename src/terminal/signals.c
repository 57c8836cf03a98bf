#include "terminal/signals.h"

#include "os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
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

void signals_suspend(int terminal)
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
