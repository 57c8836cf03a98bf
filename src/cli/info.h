#pragma once

#include <tumble/model.h>

// --info, on standard output.
bool info_print(const tumble_model *model, bool is_json, tumble_error *error);
