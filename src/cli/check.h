// What --check says, as text on standard output or as JSON.
#pragma once

#include "write/json.h"

#include <tumble/inspect.h>

bool check_has_defects(const tumble_check_report *report);

void check_print(const tumble_check_report *report);
void check_add_to_json(json *json, const tumble_check_report *report);
