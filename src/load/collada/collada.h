// Collada 1.4 and 1.5. It needs the `collada` feature.
#pragma once

#include "load/reader.h"

bool collada_read(reader *reader);
