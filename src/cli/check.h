#pragma once

#include "viewer/settings.h"

// --check, on standard output.
bool check_print(const tumble_model *model, const settings *settings, bool *has_defects,
                 tumble_error *error);
