#include "terminal/capabilities.h"

#include "os/console.h"

#include <stdlib.h>
#include <string.h>

#define ASK_FOR_CELL_SIZE "\033[16t"
#define ASK_FOR_BACKGROUND "\033]11;?\033\\"
// ssh does not pass COLORTERM on, so set a colour and ask what the terminal made of it.
#define ASK_FOR_TRUE_COLOR "\033[38;2;1;2;3m\033P$qm\033\\\033[m"
#define ASK_FOR_KITTY "\033_Gi=1,a=q,s=1,v=1,f=24;AAAA\033\\"
// Some terminals print a question that they do not know, so this erases the line first.
#define LAST_QUESTIONS "\r\033[K" ASK_FOR_RECEIPT ASK_FOR_ATTRIBUTES
// xterm as a VT340 has 16 colours until it is asked for more.
#define ASK_FOR_SIXEL_COLORS "\033[?1;3;256S"
#define ASK_FOR_SIXEL_LIMIT "\033[?2;4;0S"

enum { SIXEL_ATTRIBUTE = 4 };

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

capabilities capabilities_from_environment(int colors)
{
    const char *name = variable("TERM"), *color_name = variable("COLORTERM");
    const bool named_multiplexer = strncmp(name, "tmux", 4) == 0 || strncmp(name, "screen", 6) == 0;
    const bool in_tmux = *variable("TMUX");
    // tmux takes true colour, and itself reduces it to what its own terminal has.
    const bool has_true_color = colors > 256 || (in_tmux && named_multiplexer) ||
                                strcmp(color_name, "truecolor") == 0 ||
                                strcmp(color_name, "24bit") == 0;
    return (capabilities){
        .color_depth = has_true_color  ? COLORS_TRUE
                       : colors == 256 ? COLORS_256
                       : colors >= 8   ? COLORS_16
                                       : COLORS_NONE,
        .has_unicode = console_is_utf8(),
        .refuses_color = *variable("NO_COLOR"),
        .is_multiplexer = named_multiplexer || in_tmux || *variable("STY"),
    };
}

const char *capabilities_questions(const capabilities *capabilities)
{
    // A multiplexer would take kitty's question for a title.
    if (capabilities->is_multiplexer || capabilities->color_depth == COLORS_NONE)
        return LAST_QUESTIONS;
    if (capabilities->refuses_color)
        return ASK_FOR_BACKGROUND ASK_FOR_CELL_SIZE LAST_QUESTIONS;
    return ASK_FOR_KITTY ASK_FOR_TRUE_COLOR ASK_FOR_BACKGROUND ASK_FOR_CELL_SIZE LAST_QUESTIONS;
}

static const char *learn_attributes(capabilities *capabilities, const report *report)
{
    const bool knew_of_sixel = capabilities->has_sixel;
    for (int i = 1; i < REPORT_NUMBER_LIMIT; i++)
        capabilities->has_sixel |= report->numbers[i] == SIXEL_ATTRIBUTE;
    // Other terminals take these for a command to scroll, so they wait until now.
    if (capabilities->has_sixel && !knew_of_sixel && !capabilities->is_multiplexer)
        return ASK_FOR_SIXEL_COLORS ASK_FOR_SIXEL_LIMIT ASK_FOR_ATTRIBUTES;
    capabilities->has_answered = true;
    return NULL;
}

const char *capabilities_learn(capabilities *capabilities, const report *report)
{
    switch (report->kind) {
    case REPORT_ATTRIBUTES:
        return learn_attributes(capabilities, report);
    case REPORT_CELL_SIZE:
        capabilities->cell_height = report->numbers[0];
        capabilities->cell_width = report->numbers[1];
        break;
    case REPORT_SIXEL_LIMIT:
        capabilities->sixel_width = report->numbers[0];
        capabilities->sixel_height = report->numbers[1];
        break;
    case REPORT_TRUE_COLOR:
        if (capabilities->color_depth != COLORS_NONE)
            capabilities->color_depth = COLORS_TRUE;
        break;
    case REPORT_BACKGROUND:
        capabilities->background = (uint32_t)report->numbers[0];
        break;
    case REPORT_KITTY:
        capabilities->has_kitty = true;
        break;
    case REPORT_RECEIPT:
        capabilities->gives_receipts = true;
        break;
    default:
        break;
    }
    return NULL;
}

terminal_mode capabilities_mode(const capabilities *capabilities, terminal_mode wanted)
{
    if (wanted != TERMINAL_AUTO)
        return wanted;
    if (capabilities->refuses_color || !capabilities->has_unicode ||
        capabilities->color_depth == COLORS_NONE)
        return TERMINAL_ASCII;
    if (capabilities->is_multiplexer)
        return TERMINAL_BLOCKS;
    if (capabilities->has_kitty)
        return TERMINAL_KITTY;
    return capabilities->has_sixel ? TERMINAL_SIXEL : TERMINAL_BLOCKS;
}

color_depth capabilities_color_depth(const capabilities *capabilities, terminal_mode mode)
{
    if (mode == TERMINAL_ASCII)
        return capabilities->refuses_color ? COLORS_NONE : capabilities->color_depth;
    // The other modes are nothing without colour, so asking for one of them asks for colour.
    return capabilities->color_depth == COLORS_NONE ? COLORS_16 : capabilities->color_depth;
}
