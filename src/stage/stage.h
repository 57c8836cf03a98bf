// A model, and how it is shown now: what the viewer and the pictures in files have in common.
#pragma once

#include "base/string_list.h"
#include "overlay/pane.h"
#include "stage/analysis.h"

typedef struct stage {
    const tumble_model *rest_model; // Borrowed. The model as it was loaded.
    const tumble_model *model;      // The rest model, or the pose's model once a clip is chosen.
    tumble_pose *pose;              // NULL until a clip is chosen.
    tumble_detail *detail;          // Owned. NULL until the levels of detail have been built.
    size_t clip;                    // TUMBLE_NO_CLIP at rest.
    double seconds;                 // The moment of the clip, from 0 to its duration.
    settings settings;
    uint32_t threads;        // For posing and analyses. 0 is all cores.
    bool *hidden_parts;      // One flag for each part. They start as --hide and --only say.
    bool *pane_hidden_parts; // For each of two to four files, those flags with the others hidden.
    // The box around the parts that show, without a few stray vertices, all through the clip.
    // Framing, flight and the grid go by this box.
    tumble_bounds subject;
    uint64_t subject_hash; // The hash of the hidden parts and the clip that `subject` is for.
    // Owned. The latest analysis of each kind, or NULL. In a viewer it may lag behind the settings.
    analysis *analyses[ANALYSIS_KIND_COUNT];
    // Rises whenever the same camera and look may give other pixels: with a new model, pose or
    // analysis.
    uint64_t revision;
    size_t camera; // One more than the index of the file's camera that gives the view, or 0.
} stage;

// Fails only for want of memory, and the stage may then still be closed.
bool stage_open(stage *stage, const tumble_model *model, const settings *settings, uint32_t threads,
                tumble_error *error);
// Opens a stage that shows what another shows, for another thread. It has no levels of detail and
// no analyses. `variant` is the original's. Close the stage whether or not this succeeds.
bool stage_copy(stage *stage, const struct stage *original, const char *variant,
                tumble_error *error);
// A zeroed stage may be closed.
void stage_close(stage *stage);

// Poses the model as --animation, --time and --morph say.
bool stage_follow_flags(stage *stage, tumble_error *error);
// Goes to the start of a clip, or with TUMBLE_NO_CLIP to rest. Fails only for want of memory.
bool stage_set_clip(stage *stage, size_t clip, tumble_error *error);
// Shows one of the model's material variants, or with NULL none.
bool stage_set_variant(stage *stage, const char *name, tumble_error *error);
// Holds a morph target at a weight, whatever the clip says. Fails only for want of memory.
bool stage_set_morph(stage *stage, size_t index, double weight, tumble_error *error);
// Gives all the morph targets back to the file and its clips.
void stage_release_morphs(stage *stage);
// Goes to a moment of the clip, which is held at its ends.
void stage_set_time(stage *stage, double seconds);
// Sets the flags that would lead to the pose on show. The name may be put in `number`.
void stage_note_clip(const stage *stage, settings *settings, char number[CLIP_NUMBER_SIZE]);
// Adds what --morph takes for each morph target that is held. Returns false when memory runs out.
bool stage_note_morphs(const stage *stage, string_list *flags);
// Gives the length of the clip in seconds, which is 0 at rest.
double stage_duration(const stage *stage);

// Brings the subject up to date with the hidden parts. This costs little when none has changed.
void stage_refresh(stage *stage);

// Sets a flag for each of the model's parts, as that part is in another version of the model.
void stage_hide_alike(bool *hidden_parts, const tumble_model *model, const stage *before);

// Gives the hidden parts as a look wants them, which is NULL when all show.
const bool *stage_hidden_parts(const stage *stage);

// Gives the settings' look with the hidden parts.
tumble_look stage_look(const stage *stage);

// Tells whether each of the model's files has a pane of its own.
static inline bool stage_is_side_by_side(const stage *stage)
{
    return stage->settings.is_side_by_side && stage->pane_hidden_parts;
}

static inline bool stage_is_quad(const stage *stage)
{
    return stage->settings.view.is_quad && !stage_is_side_by_side(stage);
}

// The panes on show are the last so many.
int stage_pane_count(const stage *stage);

static inline int stage_first_pane(const stage *stage)
{
    return PANE_COUNT - stage_pane_count(stage);
}

// Gives a view of the stage that shows what one pane shows. The view owns nothing.
stage stage_in_pane(const stage *stage, int pane);

// Tells whether the subject is about where an earlier model's was, as that of a revision is.
bool stage_resembles(const stage *stage, const struct stage *before);

// Gives the aspect ratio that the camera must fill, in a frame of this size.
double stage_aspect(const stage *stage, uint32_t width, uint32_t height);
// Gives the camera that the settings describe.
tumble_camera stage_camera(const stage *stage, double aspect);

// Tells whether the settings call for an analysis that the stage lacks, and if so fills in
// `request`.
bool stage_wants_analysis(const stage *stage, analysis_request *request);
// Takes over an analysis of the stage's model, in place of the last one of its kind.
void stage_accept_analysis(stage *stage, analysis *analysis);
// Runs every analysis that the stage wants, on the calling thread.
bool stage_analyze(stage *stage, tumble_error *error);

// Gives the analysis of this kind if the picture shows it, or else NULL.
const analysis *stage_shown_analysis(const stage *stage, analysis_kind kind);
// Gives the model to render: the stage's own, or the one that the analysis on show was made for.
// A look that has no channel gets the analysis's.
const tumble_model *stage_drawn_model(const stage *stage, tumble_look *look);

enum { STAGE_ADVICE_SIZE = 256 };

// Tells whether the default framing leaves most of the model too small to see. If so, `advice` gets
// a sentence that says where to look.
bool stage_is_too_small(const stage *stage, char advice[STAGE_ADVICE_SIZE]);
