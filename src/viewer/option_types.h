// The kinds of value that options take.
#pragma once

#include "viewer/options.h"

// For any field of the type shown.
extern const option_type SWITCH_OPTION;  // bool
extern const option_type OVERLAY_OPTION; // bool, and part of a view.
extern const option_type EITHER_OPTION;  // bool, which the second of two choices sets.
extern const option_type MODE_OPTION;    // An enum, in the order of the choices.
extern const option_type CHOICE_OPTION;  // The same, and part of a view.
extern const option_type COUNT_OPTION;   // uint32_t
extern const option_type PATH_OPTION;    // const char *
extern const option_type GLOB_OPTION;    // text_list
extern const option_type ANGLE_OPTION;   // optional_number
extern const option_type POINT_OPTION;   // optional_point
extern const option_type VECTOR_OPTION;  // double[3]

// For one option each.
extern const option_type CPU_OPTION, UP_OPTION, EYE_OPTION, VIEW_OPTION, ROLL_OPTION, FOV_OPTION,
    ORTHO_HEIGHT_OPTION, SCALE_OPTION, ROTATE_OPTION, SIZE_OPTION, BACKGROUND_OPTION, LABEL_OPTION,
    SECTION_OPTION, RULER_OPTION;
