#include "viewer/workspace.h"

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

// A clip of one pose has nothing to play.
void playback_start(workspace *workspace, bool plays)
{
    workspace->clip_seconds = workspace->stage.seconds;
    workspace->motion.is_playing = plays && stage_duration(&workspace->stage) > 0;
    workspace->wants_frame = true;
}

void playback_advance(workspace *workspace, double seconds)
{
    if (workspace->motion.is_playing)
        workspace->clip_seconds =
            fmod(workspace->clip_seconds + seconds * workspace->stage.settings.speed,
                 stage_duration(&workspace->stage));
}

void playback_choose(workspace *workspace, size_t clip)
{
    tumble_error error;
    if (!stage_set_clip(&workspace->stage, clip, &error)) {
        notices_warn(&workspace->notices, "%s", error.message);
        return;
    }
    playback_start(workspace, true);
    motion_arrange(&workspace->motion, false);
}

static void leave_rest(workspace *workspace)
{
    if (workspace->stage.clip == TUMBLE_NO_CLIP && tumble_model_clip_count(workspace->stage.model))
        playback_choose(workspace, 0);
}

void playback_toggle(workspace *workspace)
{
    const bool plays = !workspace->motion.is_playing;
    leave_rest(workspace);
    playback_start(workspace, plays);
}

void playback_seek(workspace *workspace, double seconds)
{
    leave_rest(workspace);
    workspace->clip_seconds = fmin(fmax(seconds, 0), stage_duration(&workspace->stage));
    workspace->motion.is_playing = false;
    workspace->wants_frame = true;
}

void playback_step(workspace *workspace, int frames)
{
    const double now =
        workspace->motion.is_playing ? workspace->stage.seconds : workspace->clip_seconds;
    leave_rest(workspace);
    const double count = floor(stage_duration(&workspace->stage) * FRAMES_A_SECOND + 0.01) + 1;
    const double frame = fmod(round(now * FRAMES_A_SECOND) + frames + count, count);
    playback_seek(workspace, frame / FRAMES_A_SECOND);
    if (workspace->stage.clip != TUMBLE_NO_CLIP)
        notices_announce(&workspace->notices, "Frame %g, at %.2f s", frame,
                         workspace->clip_seconds);
}
