#include "options/option_types.h"

#include "options/option_text.h"
#include "options/shell.h"

static bool parse_switch(option_use use, const char *text)
{
    *(bool *)use.field = true;
    return !*text;
}

static void write_switch(option_use use, FILE *command)
{
    fprintf(command, " --%s", use.option->name);
}

const option_type SWITCH_OPTION = {parse_switch, NULL, NULL};
const option_type OVERLAY_OPTION = {parse_switch, write_switch, NULL};

static bool parse_choice(option_use use, const char *text)
{
    return option_read_choice(use.option, text, use.field);
}

static void write_choice(option_use use, FILE *command)
{
    option_write_name(use, command);
    fputs(use.option->choices[*(const unsigned *)use.field], command);
}

const option_type CHOICE_OPTION = {parse_choice, write_choice, NULL};
const option_type MODE_OPTION = {parse_choice, NULL, NULL};

static bool parse_either(option_use use, const char *text)
{
    unsigned index;
    const bool is_known = option_read_choice(use.option, text, &index);
    *(bool *)use.field = index == 1;
    return is_known;
}

static void write_either(option_use use, FILE *command)
{
    option_write_name(use, command);
    fputs(use.option->choices[*(const bool *)use.field], command);
}

const option_type EITHER_OPTION = {parse_either, write_either, NULL};

static bool parse_count(option_use use, const char *text)
{
    const char *rest = option_read_count(text, 100000, use.field);
    return rest && !*rest;
}

const option_type COUNT_OPTION = {parse_count, NULL, "a whole number from 1 to 100000"};

static bool parse_path(option_use use, const char *text)
{
    *(const char **)use.field = text;
    return *text;
}

static void write_name(option_use use, FILE *command)
{
    option_write_name(use, command);
    shell_write_word(command, *(const char **)use.field);
}

const option_type PATH_OPTION = {parse_path, NULL, "a name"};
const option_type NAME_OPTION = {parse_path, write_name, "a name"};

static bool parse_glob(option_use use, const char *text)
{
    text_list *globs = use.field;
    globs->items[globs->count++] = text;
    return true;
}

static void write_globs(option_use use, FILE *command)
{
    const text_list *globs = use.field;
    for (size_t i = 0; i < globs->count; i++) {
        option_write_name(use, command);
        shell_write_word(command, globs->items[i]);
    }
}

const option_type GLOB_OPTION = {parse_glob, write_globs, NULL};

bool option_parse_numbers(option_use use, const char *text)
{
    const size_t count = use.option->field_size / sizeof(double);
    return option_read_numbers(text, '\0', use.field, count) == count;
}

void option_write_numbers(option_use use, FILE *command)
{
    option_write_name(use, command);
    option_write_list(command, use.field, use.option->field_size / sizeof(double));
}

const option_type VECTOR_OPTION = {option_parse_numbers, option_write_numbers,
                                   "three numbers, X,Y,Z"};

bool option_parse_optional(option_use use, const char *text)
{
    optional_number *number = use.field;
    number->is_set = true;
    return option_read_numbers(text, '\0', &number->value, 1) == 1;
}

void option_write_optional(option_use use, FILE *command)
{
    const optional_number *number = use.field;
    if (number->is_set) {
        option_write_name(use, command);
        option_write_list(command, &number->value, 1);
    }
}

const option_type ANGLE_OPTION = {option_parse_optional, option_write_optional,
                                  "a number of degrees"};

bool option_parse_point(option_use use, const char *text)
{
    optional_point *point = use.field;
    point->is_set = true;
    return option_read_numbers(text, '\0', point->value, 3) == 3;
}

void option_write_point(option_use use, FILE *command)
{
    option_write_name(use, command);
    option_write_list(command, ((const optional_point *)use.field)->value, 3);
}

const option_type POINT_OPTION = {option_parse_point, option_write_point, "three numbers, X,Y,Z"};
