// The types of the options that have a rule of their own: a range, a syntax, or other settings that
// they override. Each serves one option.
#pragma once

#include "options/option.h"

extern const option_type CPU_OPTION, UP_OPTION, EYE_OPTION, VIEW_OPTION, ROLL_OPTION, FOV_OPTION,
    ORTHO_HEIGHT_OPTION, SCALE_OPTION, ROTATE_OPTION, SIZE_OPTION, LABEL_OPTION, SECTION_OPTION,
    TIME_OPTION, RATE_OPTION, RULER_OPTION, TOLERANCE_OPTION, OVERHANG_OPTION, WALL_OPTION;
