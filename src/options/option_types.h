// The kinds of value that several options take.
#pragma once

#include "options/option.h"

// Each serves any field of the type that is beside it.
extern const option_type SWITCH_OPTION;  // bool
extern const option_type OVERLAY_OPTION; // bool, and part of a view.
extern const option_type EITHER_OPTION;  // bool, which the second of two choices sets.
extern const option_type MODE_OPTION;    // An enum, in the order of the choices.
extern const option_type CHOICE_OPTION;  // The same, and part of a view.
extern const option_type COUNT_OPTION;   // uint32_t
extern const option_type PATH_OPTION;    // const char *
extern const option_type NAME_OPTION;    // The same, and part of a view.
extern const option_type GLOB_OPTION;    // text_list
extern const option_type ANGLE_OPTION;   // optional_number
extern const option_type POINT_OPTION;   // optional_point
extern const option_type VECTOR_OPTION;  // double[3]

// The types in option_rules.h build on these.
bool option_parse_numbers(option_use use, const char *text); // double[], of any length.
void option_write_numbers(option_use use, FILE *command);
bool option_parse_optional(option_use use, const char *text); // optional_number
void option_write_optional(option_use use, FILE *command);
bool option_parse_point(option_use use, const char *text); // optional_point
void option_write_point(option_use use, FILE *command);
