// What --check finds, and says as text on standard output or as JSON.
#pragma once

#include "options/arguments.h"
#include "write/json.h"

typedef struct findings {
    tumble_check_report report;
    bool has_overhang_area, has_thin_area, has_deviation; // The flags asked for these.
    tumble_deviation deviation;
    tumble_unit unit;
} findings;

bool check_run(findings *findings, const arguments *arguments, const assets *assets,
               const tumble_model *model, tumble_error *error);

void check_print(const findings *findings);
void check_add_to_json(json *json, const findings *findings);
