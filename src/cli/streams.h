// Models that come from standard input or a pipe. A reader seeks, and a viewer may load a model
// again, so each is read whole and kept in memory.
#pragma once

#include "options/arguments.h"

// Reads each of the models and the reference that is "-" or a pipe, and sets the arguments'
// `streams`. They last as long as the process. Call it once.
bool streams_read(arguments *arguments, tumble_error *error);
