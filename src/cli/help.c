#include "cli/help.h"

#include "options/options.h"

#include <string.h>

enum { HELP_COLUMN = 25, LINE_LENGTH = 80 };

static void print_option(FILE *stream, const option *option)
{
    int column = fprintf(stream, "  --%s", option->name);
    if (option->value)
        column += fprintf(stream, option->is_value_optional ? "[=%s]" : " %s", option->value);
    fprintf(stream, "%*s%s\n", HELP_COLUMN - column, "", option->help);
    if (!option->choices)
        return;
    column = fprintf(stream, "%*s%s:", HELP_COLUMN, "", option->value);
    for (const char *const *choice = option->choices; *choice; choice++) {
        if (column + (int)strlen(*choice) + 2 > LINE_LENGTH)
            column = fprintf(stream, "\n%*s", HELP_COLUMN + 1, "");
        column += fprintf(stream, " %s%s", *choice, choice[1] ? "," : "\n");
    }
}

void help_print(FILE *stream)
{
    fputs("Usage: tumble [OPTION]... [FILE]...\n"
          "View 3D models in a window, in a terminal or as pictures, without a GPU.\n"
          "Several files make one scene. Press H in the viewer for its keys.\n",
          stream);
    for (const option *option = OPTIONS; option->name; option++) {
        if (option->heading)
            fprintf(stream, "\n%s:\n", option->heading);
        print_option(stream, option);
    }
    fputs("\nExit status: 0 done; 1 a file or device failed; 2 wrong usage; 3 defects found.\n",
          stream);
}
