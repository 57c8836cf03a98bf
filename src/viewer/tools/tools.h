// The tools that answer questions about a model, and the actions that open and close them.
#pragma once

#include "viewer/tools/tool.h"

extern const tool parts_tool, measure_tool, defects_tool, section_tool;

void parts_toggle(viewer *viewer, int unused);
void measure_toggle(viewer *viewer, int unused);
void defects_toggle(viewer *viewer, int unused);
void section_toggle(viewer *viewer, int unused);
