#include "load/source.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/name_table.h"

#include <errno.h>
#include <stdio.h>
#include <utf8proc.h>

static int compare_names(const void *first, const void *second)
{
    return strcmp(((const tumble_memory_file *)first)->name,
                  ((const tumble_memory_file *)second)->name);
}

bool source_sort_memory_files(tumble_memory_file *files, size_t *count)
{
    name_table names = {0};
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < *count; i++) {
        const size_t known_count = names.names.count;
        const uint32_t number = name_table_add(&names, files[i].name);
        has_memory = number != NO_NAME;
        if (number == known_count)
            files[number] = files[i];
    }
    *count = names.names.count;
    name_table_free(&names);
    qsort(files, *count, sizeof *files, compare_names);
    return has_memory;
}

// Returns the index of the first memory file whose name is not less than `length` bytes of `prefix`
// followed by the byte `next`.
static size_t lower_bound(const tumble_load_options *options, const char *prefix, size_t length,
                          unsigned char next)
{
    size_t low = 0, high = options->memory_file_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const char *name = options->memory_files[middle].name;
        const int order = strncmp(name, prefix, length);
        if (order < 0 || (order == 0 && (unsigned char)name[length] < next))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Returns the first memory file whose name starts with `path` followed by the byte `next`, or NULL.
static const tumble_memory_file *find_memory_file(const tumble_load_options *options,
                                                  const char *path, char next)
{
    const size_t length = strlen(path);
    const size_t index = lower_bound(options, path, length, (unsigned char)next);
    if (index == options->memory_file_count)
        return NULL;
    const tumble_memory_file *file = &options->memory_files[index];
    return strncmp(file->name, path, length) == 0 && file->name[length] == next ? file : NULL;
}

entry_kind source_probe(const char *path, const tumble_load_options *options)
{
    if (!options->memory_files)
        return file_kind(path);
    if (find_memory_file(options, path, '\0'))
        return ENTRY_FILE;
    return find_memory_file(options, path, '/') ? ENTRY_FOLDER : ENTRY_MISSING;
}

bool source_list(const char *folder, const tumble_load_options *options, folder_visitor *visit,
                 void *context)
{
    if (!options->memory_files)
        return folder_list(*folder ? folder : ".", visit, context);
    const size_t length = strlen(folder);
    for (size_t i = lower_bound(options, folder, length, 0); i < options->memory_file_count;) {
        const char *name = options->memory_files[i].name;
        if (strncmp(name, folder, length) != 0)
            break;
        const size_t end = length + strcspn(name + length, "/");
        if (!visit(context, name + length, end - length))
            return false;
        // The files of a subfolder are adjacent, and are skipped together.
        i = name[end] ? lower_bound(options, name, end, '/' + 1) : i + 1;
    }
    return true;
}

static bool fail_to_open(int cause, tumble_error *error)
{
    return error_set(error, TUMBLE_ERROR_FILE, "could not be opened: %s", strerror(cause));
}

static bool open_source(source *source, const char *path, const tumble_load_options *options,
                        tumble_error *error)
{
    *source = (struct source){.path = path};
    // Asked before opening, because merely opening a device can act on it.
    const entry_kind kind = source_probe(path, options);
    if (kind == ENTRY_FOLDER || kind == ENTRY_SPECIAL)
        return error_set(error, TUMBLE_ERROR_FILE, "is %s, not a file",
                         kind == ENTRY_FOLDER ? "a folder" : "a pipe or a device");
    if (options->memory_files) {
        const tumble_memory_file *file = find_memory_file(options, path, '\0');
        if (!file)
            return fail_to_open(ENOENT, error);
        size_t size = file->size;
        const bool is_packed = size == SOURCE_PACKED;
        packed_file *packed = is_packed ? (packed_file *)file->bytes : NULL;
        source->bytes = is_packed ? packed->unpack(packed, &size, error) : size ? file->bytes : "";
        source->size = size;
        return !is_packed || source->bytes;
    }
    const int cause = file_open(&source->file, path, &source->size);
    return cause == 0 || fail_to_open(cause, error);
}

bool source_open(source *source, const char *path, const tumble_load_options *options,
                 tumble_error *error)
{
    tumble_error cause;
    return open_source(source, path, options, &cause) ||
           error_set(error, cause.status, "%s: %s", path, cause.message);
}

void source_close(source *source)
{
    file_close(&source->file);
    free(source->converted);
    *source = (struct source){.path = source->path};
}

bool source_read(const source *source, uint64_t offset, void *bytes, size_t size)
{
    if (offset > source->size || size > source->size - offset)
        return false;
    if (!source->bytes)
        return file_read_at(&source->file, offset, bytes, size);
    memcpy(bytes, source->bytes + offset, size);
    return true;
}

bool source_fail(const source *source, tumble_error *error)
{
    return error_set(error, TUMBLE_ERROR_FILE, "%s: could not be read to its end", source->path);
}

// Replaces the source's bytes, after its byte order mark, with UTF-8. A lone surrogate becomes
// U+FFFD.
static bool convert_utf16(source *source, byte_order order, tumble_error *error)
{
    const size_t count = (size_t)(source->size - 2) / 2;
    uint8_t(*units)[2] = memory_allocate(count, sizeof *units);
    // A 16-bit unit takes at most three bytes of UTF-8.
    source->converted = units ? memory_allocate(count, 3) : NULL;
    const bool is_read = source->converted && source_read(source, 2, units, 2 * count);
    utf8proc_uint8_t *end = (utf8proc_uint8_t *)source->converted;
    for (size_t i = 0; is_read && i < count; i++) {
        int32_t code = (int32_t)load_unsigned(units[i], 2, order);
        const int32_t next = i + 1 < count ? (int32_t)load_unsigned(units[i + 1], 2, order) : 0;
        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            i++;
        }
        end += utf8proc_encode_char(utf8proc_codepoint_valid(code) ? code : 0xfffd, end);
    }
    free(units);
    if (!source->converted)
        return error_set(error, TUMBLE_ERROR_MEMORY, "%s: out of memory", source->path);
    source->bytes = source->converted;
    source->size = (uint64_t)((char *)end - source->converted);
    return is_read || source_fail(source, error);
}

bool source_begin_text(source *source, uint64_t *start, tumble_error *error)
{
    char mark[3] = {0};
    if (!source_read(source, 0, mark, source->size < sizeof mark ? source->size : sizeof mark))
        return source_fail(source, error);
    *start = memcmp(mark, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (memcmp(mark, "\xff\xfe", 2) == 0)
        return convert_utf16(source, ORDER_LITTLE_ENDIAN, error);
    if (memcmp(mark, "\xfe\xff", 2) == 0)
        return convert_utf16(source, ORDER_BIG_ENDIAN, error);
    return true;
}

bool source_is_lfs_pointer(const char *bytes, size_t size)
{
    static const char signature[] = "version https://git-lfs";
    return size >= sizeof signature && memcmp(bytes, signature, sizeof signature - 1) == 0;
}

char *source_read_whole(source *source, bool is_text, size_t *size, tumble_error *error)
{
    if (source->size > SOURCE_MAX_WHOLE_SIZE) {
        error_set(error, TUMBLE_ERROR_LIMIT, "is past the limit of 1 GiB");
        return NULL;
    }
    uint64_t start = 0;
    if (is_text && !source_begin_text(source, &start, error)) {
        error_set(error, error->status, "could not be read");
        return NULL;
    }
    *size = (size_t)(source->size - start);
    char *bytes = memory_allocate(*size + 1 + SOURCE_PADDING, 1);
    if (!bytes) {
        error_out_of_memory(error);
    } else if (!source_read(source, start, bytes, *size)) {
        error_set(error, TUMBLE_ERROR_FILE, "could not be read");
    } else if (source_is_lfs_pointer(bytes, *size)) {
        error_set(error, TUMBLE_ERROR_FORMAT, SOURCE_LFS_MESSAGE);
    } else {
        if (is_text)
            bytes[(*size)++] = '\n';
        memset(bytes + *size, 0, SOURCE_PADDING);
        return bytes;
    }
    free(bytes);
    return NULL;
}

char *source_read_all(const char *path, const tumble_load_options *options, bool is_text,
                      size_t *size, tumble_error *error)
{
    source source;
    if (!open_source(&source, path, options, error))
        return NULL;
    char *bytes = source_read_whole(&source, is_text, size, error);
    source_close(&source);
    return bytes;
}
