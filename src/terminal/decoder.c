#include "terminal/decoder.h"

#include "overlay/overlay.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { BELL = 7, DELETE = 127, LARGEST_NUMBER = 99999 };

static report key(int code)
{
    return (report){.kind = REPORT_KEY, .numbers = {code}};
}

static report with_numbers(report_kind kind, const char *text)
{
    report report = {.kind = kind};
    for (size_t i = 0; *text && i < REPORT_NUMBER_LIMIT; text++) {
        if (*text == ';')
            i++;
        else if (*text >= '0' && *text <= '9' && report.numbers[i] <= LARGEST_NUMBER / 10)
            report.numbers[i] = 10 * report.numbers[i] + *text - '0';
    }
    return report;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static report read_sequence(const char *body, int final)
{
    if (starts_with(body, "[<") && (final == 'M' || final == 'm')) {
        report report = with_numbers(REPORT_MOUSE, body);
        report.released = final == 'm';
        return report;
    }
    if (starts_with(body, "[?") && final == 'c')
        return with_numbers(REPORT_ATTRIBUTES, body);
    if (starts_with(body, "[6;") && final == 't')
        return with_numbers(REPORT_CELL_SIZE, body + strlen("[6;"));
    if (starts_with(body, "[?2;0;") && final == 'S')
        return with_numbers(REPORT_SIXEL_LIMIT, body + strlen("[?2;0;"));
    if (strcmp(body, "[0") == 0 && final == 'n')
        return (report){.kind = REPORT_RECEIPT};
    return (report){0};
}

// X11's notation: three channels between slashes, each of up to four hexadecimal digits.
static report read_background(const char *text)
{
    report report = {.kind = REPORT_BACKGROUND};
    for (int i = 0; i < 3; i++) {
        char *end;
        const unsigned long value = strtoul(text, &end, 16);
        if (end == text || end > text + 4 || (i < 2 && *end != '/'))
            return (struct report){0};
        const unsigned long full = (1ul << 4 * (end - text)) - 1;
        report.numbers[0] = report.numbers[0] << 8 | (int)((value & full) * 255 / full);
        text = end + 1;
    }
    return report;
}

static report read_string(const char *body)
{
    if (starts_with(body, "_G") && strstr(body, ";OK"))
        return (report){.kind = REPORT_KITTY};
    if (starts_with(body, "]11;rgb:"))
        return read_background(body + strlen("]11;rgb:"));
    // The query sets the colour 1, 2, 3 and asks what is set.
    if (starts_with(body, "P1$r") && (strstr(body, ":1:2:3") || strstr(body, ";1;2;3")))
        return (report){.kind = REPORT_TRUE_COLOR};
    return (report){0};
}

// A terminal without SGR reports sends three raw bytes, which must not be taken for keys.
static report read_old_mouse(const char *bytes)
{
    report report = {.kind = REPORT_MOUSE};
    for (int i = 0; i < 3; i++)
        report.numbers[i] = (unsigned char)(bytes[i] - ' ');
    report.released = (report.numbers[0] & 0x63) == 3;
    return report;
}

static void keep(decoder *decoder, int code)
{
    if (decoder->length + 1 < sizeof decoder->body)
        decoder->body[decoder->length++] = (char)code;
}

static report after_escape(decoder *decoder, int code)
{
    if (code == '[' || code == 'O')
        decoder->state = DECODER_SEQUENCE;
    else if (code == 'P' || code == '_' || code == ']')
        decoder->state = DECODER_STRING;
    else
        decoder->state = DECODER_GROUND;
    keep(decoder, code);
    // Alt with a key counts as the key.
    return decoder->state == DECODER_GROUND && code != '\\' ? key(code) : (report){0};
}

static report in_sequence(decoder *decoder, int code)
{
    if (code >= ' ' && code < '@') {
        keep(decoder, code);
        return (report){0};
    }
    const bool old_mouse = code == 'M' && strcmp(decoder->body, "[") == 0;
    decoder->state = old_mouse ? DECODER_OLD_MOUSE : DECODER_GROUND;
    return read_sequence(decoder->body, code);
}

static bool may_be_answer(const decoder *decoder)
{
    static const char *const starts[] = {"]11;", "_Gi", "P0$", "P1$"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (starts_with(starts[i], decoder->body) || starts_with(decoder->body, starts[i]))
            return true;
    return false;
}

static report in_string(decoder *decoder, int code)
{
    if (code == BELL) {
        decoder->state = DECODER_GROUND;
        return read_string(decoder->body);
    }
    keep(decoder, code);
    // Alt with ], _ or P starts a string that never ends. The pause after it gives it away.
    if (decoder->has_paused && !may_be_answer(decoder)) {
        decoder->state = DECODER_GROUND;
        return key(code);
    }
    return (report){0};
}

report decoder_feed(decoder *decoder, int code)
{
    // An escape ends whatever it interrupts, so no broken sequence can swallow the next one.
    if (code == ESCAPE || code > UCHAR_MAX) {
        report report = decoder_pause(decoder);
        if (decoder->state == DECODER_STRING)
            report = read_string(decoder->body);
        *decoder = (struct decoder){.state = code == ESCAPE ? DECODER_ESCAPE : DECODER_GROUND};
        return code == ESCAPE ? report : key(code);
    }
    switch (decoder->state) {
    case DECODER_GROUND:
        return key(code);
    case DECODER_ESCAPE:
        return after_escape(decoder, code);
    case DECODER_SEQUENCE:
        return in_sequence(decoder, code);
    case DECODER_STRING:
        return in_string(decoder, code);
    case DECODER_OLD_MOUSE:
        keep(decoder, code);
        if (decoder->length == 4) {
            decoder->state = DECODER_GROUND;
            return read_old_mouse(decoder->body + 1);
        }
        break;
    }
    return (report){0};
}

report decoder_pause(decoder *decoder)
{
    decoder->has_paused = true;
    if (decoder->state != DECODER_ESCAPE)
        return (report){0};
    decoder->state = DECODER_GROUND;
    return key(ESCAPE);
}

// The bits of xterm's button code.
enum { BUTTON = 3, SHIFT = 4, ALT = 8, CONTROL = 16, MOTION = 32, WHEEL = 64, EXTRA_BUTTON = 128 };

static input_event key_event(int code)
{
    if (code == '\b' || code == DELETE)
        return (input_event){.kind = INPUT_KEY_DOWN, .key = INPUT_BACKSPACE};
    if (code >= 1 && code <= 26 && !strchr("\t\n\r", code))
        return (input_event){
            .kind = INPUT_KEY_DOWN, .key = (uint32_t)('a' + code - 1), .control = true};
    const bool is_capital = code >= 'A' && code <= 'Z';
    return (input_event){
        .kind = INPUT_KEY_DOWN,
        .key = (uint32_t)(code == '\n' ? INPUT_ENTER
                          : is_capital ? code - 'A' + 'a'
                                       : code),
        .text = {(char)(code >= ' ' && code <= UCHAR_MAX ? code : 0)},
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
