#include "load/zip/archive.h"

#include "load/formats.h"
#include "load/zip/package.h"
#include "os/path.h"
#include "os/thread.h"

#include <assert.h>
#include <stdio.h>

// Holds the ZIP, and the ZIP that may be inside it. The mutex guards all of this and the entries.
typedef struct unpacker {
    mutex mutex;
    source sources[2];
    package packages[2];
    int package_count;
} unpacker;

// What a memory file points to. A pack's models may each use one of a thousand textures.
typedef struct packed_entry {
    packed_file file;
    unpacker *unpacker;
    package *package;
    uint32_t number;
    char *bytes; // NULL until the entry is unpacked.
    size_t size;
    char name[];
} packed_entry;

// A failure goes to the reader's error.
static bool unpack_entry(packed_entry *entry, reader *reader)
{
    unpacker *unpacker = entry->unpacker;
    mutex_lock(&unpacker->mutex);
    package *package = entry->package;
    if (!entry->bytes) {
        struct reader *owner = package->reader;
        const uint64_t allowance = package->allowance;
        package->reader = reader;
        package->allowance = UINT64_MAX; // The entry was charged for when it was listed.
        entry->bytes = package_read_all(package, entry->number, &entry->size);
        package->allowance = allowance;
        package->reader = owner;
    }
    const bool is_unpacked = entry->bytes;
    mutex_unlock(&unpacker->mutex);
    return is_unpacked;
}

static const char *unpack_on_demand(packed_file *file, size_t *size, tumble_error *error)
{
    packed_entry *entry = (packed_entry *)file;
    if (!unpack_entry(entry, &(reader){.source.path = "is unreadable", .error = error}))
        return NULL;
    *size = entry->size;
    return entry->bytes;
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
        READER_WARN(package->reader, TUMBLE_WARNING_UNSUPPORTED,
                    "holds %u models; only %.300s is shown", count, package_name(package, best));
    return best;
}

// Returns NULL when the arena fails.
static packed_entry *list_entry(archive *archive, package *package, uint32_t number,
                                const char *folder)
{
    const char *inner = package_name(package, number);
    inner += strncmp(inner, "./", 2) == 0 ? 2 : strspn(inner, "/\\");
    const size_t size = strlen(folder) + strlen(inner) + 2;
    arena *arena = package->reader->arena;
    packed_entry *entry = arena_allocate(arena, sizeof *entry + size, 1);
    if (!entry)
        return NULL;
    *entry = (packed_entry){{unpack_on_demand}, archive->unpacker, package, .number = number};
    snprintf(entry->name, size, "%s/%s", folder, inner);
    for (char *at = entry->name + strlen(folder); (at = strchr(at, '\\'));)
        *at = '/';
    return ARENA_ADD(arena, archive->files, (tumble_memory_file){entry->name, entry, SOURCE_PACKED})
               ? entry
               : NULL;
}

// Lists every file that a model might read, and unpacks the chosen entry, which becomes the
// archive's model. Returns that entry, or NULL and the reader's error.
static const packed_entry *list_entries(archive *archive, package *package, uint32_t chosen,
                                        const char *folder)
{
    packed_entry *model = NULL;
    for (uint32_t number = 0; number < package->entry_count; number++) {
        const char *name = package_name(package, number);
        const bool is_other_model =
            is_model(name) && !format_may_include(package_name(package, chosen), name);
        if (number != chosen && (is_clutter(name) || is_other_model))
            continue;
        zip_stat_t status;
        if (zip_stat_index(package->archive, number, 0, &status) == 0 &&
            !package_spend(package, status.size))
            return NULL;
        packed_entry *entry = list_entry(archive, package, number, folder);
        if (!entry)
            return NULL;
        model = number == chosen ? entry : model;
    }
    assert(model);
    archive->model = model->name;
    return unpack_entry(model, package->reader) ? model : NULL;
}

static package *open_package(unpacker *unpacker, reader *reader, source source)
{
    const int number = unpacker->package_count++;
    unpacker->sources[number] = source;
    package *package = &unpacker->packages[number];
    return package_open(package, reader, &unpacker->sources[number]) ? package : NULL;
}

static bool fail_as_empty(reader *reader)
{
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a ZIP archive with no model in it");
}

// Sketchfab's downloads have the author's own ZIP in "source", and "textures" beside that. The
// inner ZIP's files go in its folder, and count against the outer ZIP's allowance.
static bool unpack_inner(archive *archive, reader *reader, const packed_entry *zip)
{
    char folder[PATH_SIZE];
    snprintf(folder, sizeof folder, "%.*s", path_folder_length(zip->name) - 1, zip->name);
    package *package =
        open_package(archive->unpacker, reader,
                     (source){.path = zip->name, .bytes = zip->bytes, .size = zip->size});
    if (!package)
        return false;
    package->allowance = zip->package->allowance;
    const uint32_t chosen = choose_model(package);
    return chosen == NO_ENTRY ? fail_as_empty(reader)
                              : list_entries(archive, package, chosen, folder) != NULL;
}

static bool unpack_package(archive *archive, package *package, const char *path)
{
    // A slicer's project is often sent on as "model.zip". Its reader also explains lone G-code.
    if (package_find_ending(package, ".model", 0) != NO_ENTRY)
        return true;
    const uint32_t model = choose_model(package);
    const uint32_t chosen = model != NO_ENTRY ? model : package_find_ending(package, ".zip", 0);
    if (chosen == NO_ENTRY)
        return package_find_ending(package, "gcode", 0) != NO_ENTRY ||
               fail_as_empty(package->reader);
    const packed_entry *entry = list_entries(archive, package, chosen, path);
    return entry && (chosen == model || unpack_inner(archive, package->reader, entry));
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

static bool unpack_member(archive *archive, package *package, const char *path, const char *member)
{
    uint32_t entry = 0;
    while (entry < package->entry_count && strcmp(package_name(package, entry), member) != 0)
        entry++;
    if (entry == package->entry_count)
        return reader_fail(package->reader, TUMBLE_ERROR_FILE, "holds no %.300s", member);
    return list_entries(archive, package, entry, path);
}

bool archive_list(reader *reader, folder_visitor *visit, void *context)
{
    SCOPED(package_close) package package;
    bool goes_on = true;
    const bool is_open = package_open(&package, reader, &reader->source);
    for (uint32_t entry = 0; is_open && goes_on && entry < package.entry_count; entry++) {
        const char *name = package_name(&package, entry);
        goes_on = !is_model(name) || visit(context, name, strlen(name));
    }
    return goes_on;
}

bool archive_unpack(archive *archive, reader *reader, const char *member)
{
    unpacker *unpacker = archive->unpacker = arena_allocate(reader->arena, 1, sizeof *unpacker);
    if (!unpacker)
        return false;
    *unpacker = (struct unpacker){.mutex = MUTEX_INITIALIZER};
    package *package = open_package(unpacker, reader, reader->source);
    const char *path = reader->source.path;
    const bool is_unpacked = package && (member ? unpack_member(archive, package, path, member)
                                                : unpack_package(archive, package, path));
    if (archive->model)
        reader->source = (source){.path = path};
    return is_unpacked;
}

void archive_free(archive *archive)
{
    unpacker *unpacker = archive->unpacker;
    for (int i = 0; unpacker && i < unpacker->package_count; i++)
        package_close(&unpacker->packages[i]);
    if (unpacker && archive->model)
        source_close(&unpacker->sources[0]);
    for (size_t i = 0; i < archive->files.count; i++)
        free(((packed_entry *)archive->files.items[i].bytes)->bytes);
}
