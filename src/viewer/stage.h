// A model, and how it is shown now: what the viewer and the pictures in files have in common.
#pragma once

#include "options/settings.h"
#include "overlay/pane.h"

typedef struct stage {
    const tumble_model *model; // It stays the caller's.
    settings settings;
    uint32_t threads;   // Tools may use this many, and 0 is all cores.
    bool *hidden_parts; // There is one for each part. They start as --hide and --only say.
    // The box around the parts that show, without a few stray vertices. Framing, flight and the
    // grid go by it.
    tumble_bounds subject;
    uint64_t subject_hash; // It was found for the hidden parts with this hash.
    // A viewer raises this whenever the same request might give other pixels, as with a new model.
    uint64_t revision;
} stage;

// Returns false when memory runs out, and then there is nothing to close.
bool stage_open(stage *stage, const tumble_model *model, const settings *settings,
                uint32_t threads);
// A zeroed stage may be closed.
void stage_close(stage *stage);

// Brings the subject up to date with the hidden parts. It costs little when they are as they were.
void stage_refresh(stage *stage);

// Hides the parts that were hidden in an earlier version of the model.
void stage_keep_hidden_parts(stage *stage, const struct stage *before);

// Gives the hidden parts as a look wants them, which is NULL when all show.
const bool *stage_hidden_parts(const stage *stage);

// Gives the settings' look with the hidden parts.
tumble_look stage_look(const stage *stage);

// Gives the camera that the settings describe.
tumble_camera stage_camera(const stage *stage, double aspect);

enum { STAGE_ADVICE_SIZE = 256 };

// Tells whether the default framing leaves most of the model too small to see. If so it writes a
// sentence that says where to look.
bool stage_is_too_small(const stage *stage, char advice[STAGE_ADVICE_SIZE]);
