// Signals, turned into things that the main loop can wait for and act on in its own time.
#pragma once

#include <stdbool.h>

// Gives a descriptor that is readable when a signal has come, or -1.
int signals_catch(void);

// Puts the old handlers back. If a signal asked the process to end, it now does.
void signals_release(void);

typedef struct signal_news {
    bool should_end, should_suspend, was_continued, was_resized;
} signal_news;

// Gives what has come since the last call. `should_end` stays.
signal_news signals_take(void);

// Stops the process as Ctrl+Z does, until it is in the foreground of `terminal` or told to end.
void signals_suspend(int terminal);
