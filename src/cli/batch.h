#pragma once

#include "options/settings.h"

// --output-dir. A model that fails gets its message and the rest go on; this then fails too.
bool batch_run(const settings *settings, tumble_error *error);
