#include "options/user_flags.h"

#include "base/error.h"
#include "load/formats.h"
#include "options/parse.h"
#include "os/file.h"
#include "os/memory.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

// By the XDG Base Directory Specification, which ignores a folder that is not absolute.
static bool find_file(char path[PATH_MAX])
{
    const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (config && *config == '/')
        snprintf(path, PATH_MAX, "%s/tumble/flags", config);
    else
        snprintf(path, PATH_MAX, "%s/.config/tumble/flags", home ? home : "");
    return file_kind(path) != ENTRY_MISSING;
}

// Words are parted by blanks, except inside quotes. A word that starts with # ends the line, unless
// it is a colour or a clip's number after a flag.
static bool split(string_list *words, char *line)
{
    for (bool is_value = false; *(line += strspn(line, " \t"));) {
        if (*line == '#' && !(is_value && line[1] && !strchr(" \t", line[1])))
            break;
        char *word = line, *end = line;
        for (char quote = 0; *line && (quote || !strchr(" \t", *line)); line++) {
            if (quote ? *line == quote : *line == '"' || *line == '\'')
                quote = (char)(quote ? 0 : *line);
            else
                *end++ = *line;
        }
        if (!string_list_add(words, word, (size_t)(end - word)))
            return false;
        is_value = end > word && *word == '-';
    }
    return true;
}

// Joins the program's name, some of `words` from `first` on, and the `rest`. NULL is out of memory.
static char **join(char *program, const string_list *words, size_t first, char *const *rest,
                   size_t rest_count)
{
    char **command = memory_zeroed(words->count - first + rest_count + 2, sizeof *command);
    char **next = command;
    if (command)
        *next++ = program;
    for (size_t i = first; command && i < words->count + rest_count; i++)
        *next++ = i < words->count ? words->items[i] : rest[i - words->count];
    return command;
}

static bool check_line(char *program, const string_list *words, size_t first, tumble_error *error)
{
    char **command = join(program, words, first, NULL, 0);
    if (!command)
        return error_out_of_memory(error);
    arguments trial;
    bool is_right = arguments_parse(&trial, (int)(words->count - first + 1), command, error);
    if (is_right && (trial.job != JOB_WINDOW || trial.files.count > 0 ||
                     (words->count > first && strcmp(words->items[words->count - 1], "--") == 0)))
        is_right = error_set(error, TUMBLE_ERROR_ARGUMENT,
                             "only flags that set the view or the look belong here");
    arguments_free(&trial);
    free(command);
    return is_right;
}

static bool read_words(string_list *words, char *program, const char *path,
                       void (*warn)(const char *format, ...))
{
    tumble_error error;
    char *text = load_whole_text(path, &error);
    if (!text)
        warn("%s; its flags are skipped", error.message);
    bool has_memory = true;
    size_t number = 1;
    for (char *rest = text, *line; has_memory && (line = strsep(&rest, "\n")); number++) {
        const size_t first = words->count;
        line[strcspn(line, "\r")] = '\0';
        has_memory = split(words, line);
        if (!has_memory || check_line(program, words, first, &error))
            continue;
        warn("%s:%zu: %s; skipped the line", path, number, error.message);
        while (words->count > first)
            free(words->items[--words->count]);
    }
    free(text);
    return has_memory;
}

bool user_flags_apply(user_flags *flags, arguments *arguments, int word_count, char *const *words,
                      void (*warn)(const char *format, ...), tumble_error *error)
{
    char path[PATH_MAX];
    if ((arguments->job != JOB_WINDOW && arguments->job != JOB_TERMINAL) || !find_file(path))
        return true;
    if (read_words(&flags->words, words[0], path, warn))
        flags->command = join(words[0], &flags->words, 0, words + 1, (size_t)word_count - 1);
    if (!flags->command)
        return error_out_of_memory(error);
    arguments_free(arguments);
    return arguments_parse(arguments, word_count + (int)flags->words.count, flags->command, error);
}

void user_flags_free(user_flags *flags)
{
    string_list_free(&flags->words);
    free(flags->command);
}
