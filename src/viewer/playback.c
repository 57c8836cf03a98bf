#include "viewer/playback.h"

static const double FRAMES_A_SECOND = 30;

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
            fmod(workspace->clip_seconds + seconds, stage_duration(&workspace->stage));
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
