#include "terminal/events.h"

// The bits of xterm's button code.
enum { BUTTON = 3, SHIFT = 4, ALT = 8, CONTROL = 16, MOTION = 32, WHEEL = 64, EXTRA_BUTTON = 128 };

static input_event key_event(int code)
{
    const bool is_capital = code >= 'A' && code <= 'Z';
    return (input_event){
        .kind = INPUT_KEY_DOWN,
        .key = (uint32_t)(code == '\n' ? INPUT_ENTER
                          : is_capital ? code - 'A' + 'a'
                                       : code),
        .shift = is_capital,
    };
}

static bool mouse_event(const report *report, const text_metric *metric, input_event *event)
{
    static const input_button buttons[] = {INPUT_LEFT_BUTTON, INPUT_MIDDLE_BUTTON,
                                           INPUT_RIGHT_BUTTON, INPUT_NO_BUTTON};
    const int code = report->numbers[0];
    *event = (input_event){
        // Most terminals keep Shift for selecting text, so Alt does as well.
        .shift = code & (SHIFT | ALT),
        .control = code & CONTROL,
        .x = (report->numbers[1] - 0.5) * metric->cell_width,
        .y = (report->numbers[2] - 0.5) * metric->line_height,
    };
    if (code & WHEEL) {
        event->kind = INPUT_WHEEL;
        event->notches = code & 1 ? -1 : 1;
        return (code & BUTTON) < 2 && !report->released; // The other two scroll sideways.
    }
    event->button = buttons[code & BUTTON];
    if (code & MOTION)
        event->kind = INPUT_MOTION;
    else
        event->kind = report->released ? INPUT_BUTTON_UP : INPUT_BUTTON_DOWN;
    return !(code & EXTRA_BUTTON);
}

bool event_from_report(const report *report, const text_metric *metric, input_event *event)
{
    if (report->kind == REPORT_MOUSE)
        return mouse_event(report, metric, event);
    *event = key_event(report->numbers[0]);
    return report->kind == REPORT_KEY;
}
