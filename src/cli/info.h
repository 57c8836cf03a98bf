// What --info says, as text on standard output or as JSON.
#pragma once

#include "write/json.h"

#include <tumble/model.h>

void info_print(const tumble_model *model);
void info_add_to_json(json *json, const tumble_model *model);
