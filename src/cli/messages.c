#include "cli/messages.h"

#include "base/text.h"
#include "model/info.h"
#include "os/clock.h"
#include "os/file.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const double FIRST_DELAY = 0.2, INTERVAL = 0.1; // In seconds.

// Standard error's own lock guards these two.
static double next_showing; // In seconds on the steady clock; 0 until a task starts.
static int shown_width;

static void erase_progress(void)
{
    if (shown_width > 0)
        fprintf(stderr, "\r%*s\r", shown_width, "");
    shown_width = 0;
}

void message_print(const char *format, ...)
{
    char text[4096], printable[sizeof text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    flockfile(stderr);
    erase_progress();
    fprintf(stderr, "%s\n", text_printable(printable, sizeof printable, text));
    funlockfile(stderr);
}

void message_print_error(const char *subject, const tumble_error *error)
{
    const bool names_file = error->status == TUMBLE_ERROR_FILE ||
                            error->status == TUMBLE_ERROR_FORMAT ||
                            error->status == TUMBLE_ERROR_LIMIT ||
                            strncmp(error->message, subject, strlen(subject)) == 0;
    if (names_file)
        message_print("%s", error->message);
    else
        message_print("%s: %s", subject, error->message);
}

void message_print_warnings(const tumble_model *model)
{
    flockfile(stderr);
    for (size_t i = 0; i < tumble_model_warning_count(model); i++)
        message_print("%s", tumble_model_warning(model, i));
    funlockfile(stderr);
}

void message_print_idle_globs(const char *subject, const char *flag, const text_list *globs,
                              const tumble_model *model)
{
    const size_t part_count = tumble_model_part_count(model);
    for (size_t i = 0; i < globs->count; i++) {
        size_t part = 0;
        while (part < part_count && !tumble_model_part_matches(model, part, globs->items[i]))
            part++;
        if (part == part_count)
            message_print("%s: %s '%s' matches no part; --info lists them", subject, flag,
                          globs->items[i]);
    }
}

void message_print_texture_problems(const tumble_model *model)
{
    for (size_t i = 0; i < tumble_model_texture_count(model); i++) {
        const tumble_texture texture = tumble_model_texture(model, i);
        if (texture.problem)
            message_print("%s: texture '%.300s' %s; it is left out",
                          model_source_paths(model)->items[0], texture.name, texture.problem);
    }
}

void progress_show(const char *task, double fraction)
{
    flockfile(stderr);
    const double now = clock_seconds();
    if (next_showing == 0)
        next_showing = now + FIRST_DELAY;
    if (now >= next_showing && stream_is_terminal(stderr)) {
        next_showing = now + INTERVAL;
        shown_width = fprintf(stderr, "\r%s %3d%%", task, (int)(100 * fraction + 1e-9)) - 1;
    }
    funlockfile(stderr);
}

void progress_end(void)
{
    flockfile(stderr);
    erase_progress();
    next_showing = 0;
    funlockfile(stderr);
}
