// Plays the stage's clip by the clock. The model is posed only when a frame is about to be drawn.
#pragma once

#include "viewer/workspace.h"

// Takes up the clip and the time that the stage has.
void playback_start(workspace *workspace, bool plays);

void playback_advance(workspace *workspace, double seconds);

// Plays or pauses. A model at rest starts its first clip.
void playback_toggle(workspace *workspace);
// These pause. A step goes round at the clip's ends.
void playback_step(workspace *workspace, int frames);
void playback_seek(workspace *workspace, double seconds);
// Plays a clip from its start, or with TUMBLE_NO_CLIP goes to rest.
void playback_choose(workspace *workspace, size_t clip);
