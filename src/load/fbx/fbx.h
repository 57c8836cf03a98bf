#pragma once

#include "load/reader.h"

bool fbx_read(reader *reader);
