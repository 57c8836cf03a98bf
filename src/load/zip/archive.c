#include "load/zip/archive.h"

#include "load/formats.h"
#include "load/zip/package.h"
#include "os/memory.h"
#include "os/path.h"

#include <stdio.h>
#include <string.h>

// Large files that often come along, and that no model reads.
static const char *const UNUSED[] = {".blend", ".blend1", ".max", ".c4d", ".ma",
                                     ".mb",    ".ztl",    ".rar", ".7z",  ".zip"};

static bool is_unused(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(UNUSED); i++)
        if (path_has_extension(name, UNUSED[i]))
            return true;
    return false;
}

// A folder, or what macOS puts beside each file that it packs.
static bool is_clutter(const char *name)
{
    return !*path_file_name(name) || path_is_macos_metadata(name);
}

static bool is_model(const char *name)
{
    return load_knows_extension(name) && !is_clutter(name);
}

static bool is_better(const package *package, uint32_t entry, uint32_t best)
{
    const int rank = format_rank(package_name(package, entry));
    const int known = format_rank(package_name(package, best));
    return rank != known ? rank < known
                         : package_packed_size(package, entry) > package_packed_size(package, best);
}

// Returns NO_ENTRY when the archive has no model.
static uint32_t choose_model(const package *package)
{
    uint32_t best = NO_ENTRY, count = 0;
    for (uint32_t entry = 0; entry < package->entry_count; entry++)
        if (is_model(package_name(package, entry)) &&
            (count++ == 0 || is_better(package, entry, best)))
            best = entry;
    if (count > 1)
        reader_warn(package->reader, TUMBLE_WARNING_UNSUPPORTED, package->reader->source.path, 0,
                    "holds %u models; only %.300s is shown", count, package_name(package, best));
    return best;
}

// Returns the file, or NULL and the reader's error.
static const tumble_memory_file *unpack_entry(archive *archive, package *package, uint32_t entry,
                                              const char *folder)
{
    const char *inner = package_name(package, entry);
    inner += strncmp(inner, "./", 2) == 0 ? 2 : strspn(inner, "/\\");
    const size_t size = strlen(folder) + strlen(inner) + 2;
    char *name = memory_allocate(size, 1);
    tumble_memory_file *file = name ? LIST_PUSH(archive->files) : NULL;
    if (!file) {
        free(name);
        reader_out_of_memory(package->reader);
        return NULL;
    }
    snprintf(name, size, "%s/%s", folder, inner);
    for (char *at = name + strlen(folder); (at = strchr(at, '\\'));)
        *at = '/';
    *file = (tumble_memory_file){.name = name};
    file->bytes = package_read_all(package, entry, &file->size);
    return file->bytes ? file : NULL;
}

// Unpacks the chosen entry, which it returns in `*file`, and every file that a model might read.
static bool unpack_entries(archive *archive, package *package, uint32_t chosen, const char *folder,
                           tumble_memory_file *file)
{
    for (uint32_t entry = 0; entry < package->entry_count; entry++) {
        const char *name = package_name(package, entry);
        const bool is_other_model =
            is_model(name) && !format_may_include(package_name(package, chosen), name);
        if (entry != chosen && (is_clutter(name) || is_other_model || is_unused(name)))
            continue;
        const tumble_memory_file *unpacked = unpack_entry(archive, package, entry, folder);
        if (!unpacked)
            return false;
        if (entry == chosen)
            *file = *unpacked;
    }
    return true;
}

static bool fail_as_empty(reader *reader)
{
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a ZIP archive with no model in it");
}

// Sketchfab's downloads have the author's own ZIP in "source", and "textures" beside that. The
// inner ZIP's files go in its folder, and count against the outer ZIP's allowance.
static bool unpack_inner(archive *archive, const package *outer, tumble_memory_file zip)
{
    char folder[PATH_SIZE];
    snprintf(folder, sizeof folder, "%.*s", path_folder_length(zip.name) - 1, zip.name);
    const source source = {.path = zip.name, .bytes = zip.bytes, .size = zip.size};
    package package;
    tumble_memory_file model = {0};
    bool is_unpacked = package_open(&package, outer->reader, &source);
    package.allowance = outer->allowance;
    const uint32_t chosen = is_unpacked ? choose_model(&package) : NO_ENTRY;
    is_unpacked = is_unpacked &&
                  (chosen == NO_ENTRY ? fail_as_empty(outer->reader)
                                      : unpack_entries(archive, &package, chosen, folder, &model));
    package_close(&package);
    archive->model = model.name;
    return is_unpacked;
}

static bool unpack_package(archive *archive, package *package)
{
    // A slicer's project is often sent on as "model.zip". Its reader also explains lone G-code.
    if (package_find_ending(package, ".model", 0) != NO_ENTRY)
        return true;
    const uint32_t model = choose_model(package);
    const uint32_t chosen = model != NO_ENTRY ? model : package_find_ending(package, ".zip", 0);
    if (chosen == NO_ENTRY)
        return package_find_ending(package, "gcode", 0) != NO_ENTRY ||
               fail_as_empty(package->reader);
    tumble_memory_file file = {.name = ""};
    if (!unpack_entries(archive, package, chosen, package->reader->source.path, &file))
        return false;
    archive->model = file.name;
    return chosen == model || unpack_inner(archive, package, file);
}

// An AMF file is often a ZIP of the real one, under the same extension. A USDZ must be stored with
// no compression, and one that an ordinary archiver has made is read as any other ZIP.
bool archive_is_zip(const source *source)
{
    enum { METHOD_AT = 8 };
    uint8_t start[METHOD_AT + 2];
    return !path_has_extension(source->path, ".3mf") && !path_has_extension(source->path, ".sog") &&
           source_read(source, 0, start, sizeof start) && memcmp(start, "PK\3\4", 4) == 0 &&
           !(path_has_extension(source->path, ".usdz") && start[METHOD_AT] == 0);
}

static bool unpack_member(archive *archive, package *package, const char *member)
{
    uint32_t entry = 0;
    while (entry < package->entry_count && strcmp(package_name(package, entry), member) != 0)
        entry++;
    if (entry == package->entry_count)
        return reader_fail(package->reader, TUMBLE_ERROR_FILE, "holds no %.300s", member);
    tumble_memory_file file = {0};
    const bool is_unpacked =
        unpack_entries(archive, package, entry, package->reader->source.path, &file);
    archive->model = file.name;
    return is_unpacked;
}

bool archive_list(reader *reader, folder_visitor *visit, void *context)
{
    package package;
    bool goes_on = true;
    const bool is_open = package_open(&package, reader, &reader->source);
    for (uint32_t entry = 0; is_open && goes_on && entry < package.entry_count; entry++) {
        const char *name = package_name(&package, entry);
        goes_on = !is_model(name) || visit(context, name, strlen(name));
    }
    package_close(&package);
    return goes_on;
}

bool archive_unpack(archive *archive, reader *reader, const char *member)
{
    package package;
    const bool is_unpacked =
        package_open(&package, reader, &reader->source) &&
        (member ? unpack_member(archive, &package, member) : unpack_package(archive, &package));
    package_close(&package);
    return is_unpacked;
}

void archive_free(archive *archive)
{
    const tumble_memory_file *files = archive->files.items;
    for (size_t i = 0; i < archive->files.count; i++) {
        free((void *)files[i].name);
        free((void *)files[i].bytes);
    }
    LIST_FREE(archive->files);
}
