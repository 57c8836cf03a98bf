// The bones between the nodes that a reader has marked as joints.
#pragma once

#include "load/reader.h"

// What follows every reader: it lists the bones, and makes lines of them if there is no mesh.
bool reader_finish_skeleton(reader *reader);
