#include "load/obj/library_set.h"

#include "load/text/statement.h"
#include "os/path.h"

#include <stdio.h>
#include <stdlib.h>

static bool find_images(library_set *set, size_t first, const char *library_path)
{
    const string_list *names = &set->library.map_names.names;
    char path[PATH_SIZE];
    for (size_t i = first; i < names->count; i++)
        if (finder_find(set->reader->finder, FIND_IMAGE, names->items[i], library_path, path) &&
            !string_list_add(&set->images, path, strlen(path)))
            return false;
    return true;
}

static bool read_library(library_set *set, const char *path, uint64_t line)
{
    reader *reader = set->reader;
    if (name_table_find(&set->paths, path) != NO_NAME)
        return true;
    const uint32_t number = name_table_add(&set->paths, path);
    if (number == NO_NAME || !reader_add_source_path(reader, path))
        return false;
    tumble_error error;
    size_t size;
    char *text = source_read_all(path, reader->options, true, &size, &error);
    if (!text) {
        reader_warn(reader, TUMBLE_WARNING_UNREADABLE_FILE, reader->source.path, line,
                    "material library '%.300s' %s; its materials are grey", path, error.message);
        set->lacks_library = true;
        return error.status != TUMBLE_ERROR_MEMORY;
    }
    const size_t known_images = set->library.map_names.names.count;
    const bool is_parsed =
        mtl_parse(&set->library, reader, set->paths.names.items[number], text, text + size);
    free(text);
    return is_parsed && find_images(set, known_images, path);
}

static bool find_library(library_set *set, span name, char path[PATH_SIZE])
{
    char text[NAME_SIZE];
    return finder_find(set->reader->finder, FIND_DATA, span_copy(text, span_without_quotes(name)),
                       set->reader->source.path, path);
}

// Renaming a model and its library does not change the name inside the model.
static bool find_namesake(library_set *set, char path[PATH_SIZE])
{
    const char *model = set->reader->source.path, *name = path_file_name(model);
    char namesake[PATH_SIZE];
    snprintf(namesake, sizeof namesake, "%.*s.mtl", (int)(path_extension(name) - name), name);
    return finder_find(set->reader->finder, FIND_BESIDE, namesake, model, path);
}

static void replace_missing_library(library_set *set, span name, uint64_t line)
{
    reader *reader = set->reader;
    char text[NAME_SIZE], path[PATH_SIZE];
    span_copy(text, span_without_quotes(name));
    if (find_namesake(set, path) && name_table_find(&set->paths, path) == NO_NAME) {
        reader_warn(reader, TUMBLE_WARNING_SUBSTITUTED_FILE, reader->source.path, line,
                    "material library '%.300s' was not found; %s is used instead", text, path);
        set->wants_namesake = true;
        return;
    }
    reader_warn(reader, TUMBLE_WARNING_MISSING_FILE, reader->source.path, line,
                "material library '%.300s' %s; its materials are grey", text,
                finder_not_found(reader->finder));
    set->lacks_library = true;
}

static bool ends_in_mtl(span name)
{
    return name.end - name.start >= 4 && span_is((span){name.end - 4, name.end}, ".mtl");
}

// In a list, a name ends at its closing quote, or after ".mtl", or failing those at a blank.
static span first_listed_name(span list)
{
    const char *quote = memchr(list.start + 1, '"', (size_t)(list.end - list.start - 1));
    if (*list.start == '"' && quote)
        return (span){list.start, quote + 1};
    for (const char *end = list.start; end < list.end;) {
        end = find_word_end(skip_blanks(end));
        if (ends_in_mtl((span){list.start, end}))
            return (span){list.start, end};
    }
    return (span){list.start, find_word_end(list.start)};
}

// Tried as one name, "./a.mtl ./b.mtl" would be found by its tail, and the first file lost.
static bool is_list_of_paths(span list)
{
    const span first = first_listed_name(list);
    const size_t rest = (size_t)(list.end - first.end);
    return (*first.start == '"' || ends_in_mtl(first)) &&
           (memchr(first.end, '/', rest) || memchr(first.end, '\\', rest));
}

static bool read_statement(library_set *set, const char *text, uint64_t line)
{
    span list = file_name_without_comment((span){text, text + strlen(text)});
    char path[PATH_SIZE];
    if (list.start < list.end && !is_list_of_paths(list) && find_library(set, list, path))
        return read_library(set, path, line);
    while (list.start < list.end) {
        const span name = first_listed_name(list);
        if (!find_library(set, name, path))
            replace_missing_library(set, name, line);
        else if (!read_library(set, path, line))
            return false;
        list.start = name.end < list.end ? skip_blanks(name.end) : list.end;
    }
    return true;
}

bool library_set_add_text(library_set *set, const array *text)
{
    const char *path = set->reader->source.path;
    char *start = text->items;
    return text->count == 0 ||
           (mtl_parse(&set->library, set->reader, path, start, start + text->count) &&
            find_images(set, 0, path));
}

bool library_set_read(library_set *set, const mtl_names *libraries, const mtl_names *materials)
{
    const uint64_t *lines = libraries->lines.items;
    for (size_t i = 0; i < libraries->lines.count; i++)
        if (!read_statement(set, libraries->table.names.items[i], lines[i]))
            return false;
    const size_t default_count = name_table_find(&materials->table, "") != NO_NAME;
    if (set->paths.names.count == 0 && materials->lines.count > default_count)
        set->wants_namesake = true;
    char path[PATH_SIZE];
    if (set->wants_namesake && find_namesake(set, path) && !read_library(set, path, 0))
        return false;
    return true;
}

void library_set_free(library_set *set)
{
    name_table_free(&set->paths);
    mtl_library_free(&set->library);
    string_list_free(&set->images);
}
