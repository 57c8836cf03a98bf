// The die in assets/, built into the program. The model is the first file.
#pragma once

#include <tumble/model.h>

extern const tumble_memory_file SAMPLE_FILES[];
extern const size_t SAMPLE_FILE_COUNT;
