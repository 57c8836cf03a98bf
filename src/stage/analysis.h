// The two slow questions whose answers a picture can show: where a model's defects are, and how far
// its surface is from another. An analysis shares nothing that changes, so any thread can run it.
#pragma once

#include "inspect/check.h"
#include "inspect/compare.h"
#include "options/settings.h"

typedef enum analysis_kind {
    ANALYSIS_CHECK,
    ANALYSIS_COMPARISON,
    ANALYSIS_KIND_COUNT
} analysis_kind;

typedef struct analysis_request {
    analysis_kind kind;
    const tumble_model *model; // Borrowed, and at rest. It must outlive the analysis.
    size_t clip;               // The clip that poses the model, or TUMBLE_NO_CLIP.
    double seconds;            // The moment of that clip.
    uint32_t threads;          // 0 is all cores.

    check_settings limits;
    double up[3];                  // For a check of overhangs.
    const tumble_model *reference; // For a comparison. Borrowed.
    empty_side empty_side;
} analysis_request;

typedef struct analysis {
    analysis_request request;
    tumble_pose *pose;           // NULL for a model at rest.
    const tumble_model *posed;   // The model that was analysed.
    tumble_attribute *attribute; // What a channel draws on that model, or NULL if no face needs it.
    inspection inspection;       // The result of a check.
    comparison comparison; // The result of a comparison, whose map of the model is `attribute`.
} analysis;

// Compares a model as a request says. `posed` stands for the request's model.
bool analysis_compare(comparison *result, const analysis_request *request,
                      const tumble_model *posed, comparison_maps maps, tumble_error *error);

// Returns NULL after a failure.
analysis *analysis_run(const analysis_request *request, tumble_error *error);
// Passing NULL does nothing.
void analysis_destroy(analysis *analysis);

// Tells whether running a request of the same kind and model would give this analysis again.
bool analysis_answers(const analysis *analysis, const analysis_request *request);
