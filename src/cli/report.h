// --info and --check, as text or JSON, for one scene or for each model of a folder.
#pragma once

#include "options/arguments.h"

// Prints the reports that the arguments ask for, under the name of `file` unless that is NULL. It
// never clears `has_defects`, so that one flag can serve many models.
bool report_print(const arguments *arguments, const assets *assets, const tumble_model *model,
                  const char *file, bool *has_defects, tumble_error *error);

// Tells whether the arguments name a folder, and ask for nothing but reports.
bool report_is_for_folders(const arguments *arguments);

// Reports on each model that the arguments name or that is in their folders. A model that fails
// is named, and the rest go on.
bool report_on_folders(const arguments *arguments, const assets *assets, bool *has_defects,
                       tumble_error *error);
