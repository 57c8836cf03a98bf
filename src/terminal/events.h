// A terminal's keys and mouse reports as the viewer's events.
#pragma once

#include "overlay/overlay.h"
#include "terminal/decoder.h"
#include "viewer/input.h"

// Returns false when the report is no input. The event's time is left for the caller.
bool event_from_report(const report *report, const text_metric *metric, input_event *event);
