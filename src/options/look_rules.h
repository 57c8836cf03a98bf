// The options of the look that have rules of their own.
#pragma once

#include "options/option.h"

extern const option_type BACKGROUND_OPTION, GROUND_OPTION, COLOR_OPTION, LIGHT_ANGLE_OPTION,
    EXPOSURE_OPTION, POINT_SIZE_OPTION;
