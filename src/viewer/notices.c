#include "viewer/notices.h"

#include "os/memory.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// How long each stays on show.
static const double MESSAGE_SECONDS = 1.5, SECONDS_A_LETTER = 0.03, WARNING_SECONDS = 10;

static void show_message(notices *notices, bool is_warning)
{
    notices->is_warning = is_warning;
    notices->message_until = notices->now + (is_warning ? WARNING_SECONDS / 2 : MESSAGE_SECONDS) +
                             SECONDS_A_LETTER * (double)strlen(notices->message);
    notices->have_changed = true;
}

static void report(const notices *notices, const char *message)
{
    if (notices->front_end->report)
        notices->front_end->report(notices->front_end->context, message);
}

void notices_announce(notices *notices, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(notices->message, sizeof notices->message, format, values);
    va_end(values);
    show_message(notices, false);
}

void notices_warn(notices *notices, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(notices->message, sizeof notices->message, format, values);
    va_end(values);
    show_message(notices, true);
    report(notices, notices->message);
}

void notices_show_warnings(notices *notices, const tumble_model *model)
{
    const size_t count = tumble_model_warning_count(model);
    for (size_t i = 0; i < count; i++)
        report(notices, tumble_model_warning(model, i));
    notices->warnings_until = count > 0 ? notices->now + WARNING_SECONDS : 0;
    notices->message_until = 0;
    notices->have_changed = true;
}

void notices_advance(notices *notices, double now)
{
    notices->now = now;
    double *deadlines[] = {&notices->message_until, &notices->warnings_until};
    for (size_t i = 0; i < COUNT_OF(deadlines); i++) {
        if (*deadlines[i] > 0 && now >= *deadlines[i]) {
            *deadlines[i] = 0;
            notices->have_changed = true;
        }
    }
}

double notices_next_time(const notices *notices)
{
    return fmin(notices->message_until > 0 ? notices->message_until : INFINITY,
                notices->warnings_until > 0 ? notices->warnings_until : INFINITY);
}
