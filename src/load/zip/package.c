#include "load/zip/package.h"

#include "base/text.h"

// libzip's view of the source, which may be in memory or on disk.
static zip_int64_t serve_source(void *context, void *data, zip_uint64_t size,
                                zip_source_cmd_t command)
{
    package *package = context;
    const source *source = package->source;
    switch (command) {
    case ZIP_SOURCE_READ:
        size = MIN(size, source->size - package->offset);
        if (!source_read(source, package->offset, data, size)) {
            zip_error_set(&package->source_error, ZIP_ER_EOF, 0);
            return -1;
        }
        package->offset += size;
        return (zip_int64_t)size;
    case ZIP_SOURCE_SEEK: {
        const zip_int64_t offset = zip_source_seek_compute_offset(
            package->offset, source->size, data, size, &package->source_error);
        package->offset = offset < 0 ? package->offset : (uint64_t)offset;
        return offset < 0 ? -1 : 0;
    }
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)package->offset;
    case ZIP_SOURCE_STAT:
        *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = source->size};
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&package->source_error, data, size);
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    default:
        return 0;
    }
}

#ifndef ZIP_ER_TRUNCATED_ZIP // Before 1.11, libzip calls a truncated archive no archive.
#define ZIP_ER_TRUNCATED_ZIP ZIP_ER_NOZIP
#endif

static bool fail_to_open(const package *package, zip_error_t *error)
{
    reader *reader = package->reader;
    char start[2] = "";
    if (zip_error_code_zip(error) == ZIP_ER_MEMORY)
        return reader_out_of_memory(reader);
    if (!source_read(package->source, 0, start, sizeof start) || memcmp(start, "PK", 2) != 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is not a ZIP archive, as its format must be");
    if (zip_error_code_zip(error) == ZIP_ER_NOZIP ||
        zip_error_code_zip(error) == ZIP_ER_TRUNCATED_ZIP)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is cut short: the index at the end of its ZIP archive is missing");
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "its ZIP archive is damaged (%s)",
                       zip_error_strerror(error));
}

// Names are equal whatever their case and escapes, and some writers use backslashes.
static const char *plain_name(char plain[PATH_SIZE], const char *name)
{
    size_t length = 0;
    for (name += strspn(name, "/\\"); *name && length + 1 < PATH_SIZE;) {
        const bool is_backslash = *name == '\\';
        const char decoded = percent_decode_next(&name), c = (char)(is_backslash ? '/' : decoded);
        plain[length++] = ascii_lower(c);
    }
    plain[length] = 0;
    return plain;
}

static bool index_names(package *package)
{
    for (uint32_t entry = 0; entry < package->entry_count; entry++) {
        char plain[PATH_SIZE];
        key_table_add(package->reader->arena, &package->names,
                      text_key(0, plain_name(plain, package_name(package, entry))), entry);
    }
    return !package->reader->arena->has_failed;
}

bool package_open(package *package, reader *reader, const source *source)
{
    *package = (struct package){.reader = reader,
                                .source = source,
                                .allowance = PACKAGE_ALLOWANCE + PACKAGE_MAX_RATIO * source->size};
    zip_error_init(&package->source_error);
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *served = zip_source_function_create(serve_source, package, &error);
    package->archive = served ? zip_open_from_source(served, ZIP_RDONLY, &error) : NULL;
    if (package->archive) {
        const zip_int64_t count = zip_get_num_entries(package->archive, 0);
        package->entry_count = (uint32_t)MIN(count, INT32_MAX);
    } else {
        zip_source_free(served);
        fail_to_open(package, &error);
    }
    zip_error_fini(&error);
    return package->archive && index_names(package);
}

void package_close(package *package)
{
    if (package->archive)
        zip_discard(package->archive);
    zip_error_fini(&package->source_error);
}

const char *package_name(const package *package, uint32_t entry)
{
    const char *name = zip_get_name(package->archive, entry, ZIP_FL_ENC_RAW);
    return name ? name : "";
}

uint64_t package_packed_size(const package *package, uint32_t entry)
{
    zip_stat_t status;
    return zip_stat_index(package->archive, entry, 0, &status) == 0 ? status.comp_size : 0;
}

uint32_t package_find(const package *package, const char *name)
{
    char plain[PATH_SIZE];
    name += strncmp(name, "./", 2) == 0;
    return key_table_find(&package->names, text_key(0, plain_name(plain, name)));
}

uint32_t package_find_ending(const package *package, const char *ending, uint32_t first)
{
    for (uint32_t entry = first; entry < package->entry_count; entry++) {
        const char *name = package_name(package, entry);
        if (strlen(name) >= strlen(ending) &&
            text_equals_caseless(name + strlen(name) - strlen(ending), ending))
            return entry;
    }
    return NO_ENTRY;
}

bool package_spend(package *package, uint64_t size)
{
    if (size > package->allowance)
        return reader_fail(package->reader, TUMBLE_ERROR_LIMIT,
                           "expands past the limit of %d MiB and %d times its own size",
                           PACKAGE_ALLOWANCE >> 20, PACKAGE_MAX_RATIO);
    package->allowance -= size;
    return true;
}

static bool fail_in_entry(const entry_stream *stream, zip_error_t *error)
{
    reader *reader = stream->package->reader;
    const int code = zip_error_code_zip(error);
    if (code == ZIP_ER_MEMORY)
        return reader_out_of_memory(reader);
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "%.300s cannot be unpacked (%s)",
                       package_name(stream->package, stream->entry),
                       code == ZIP_ER_OK ? "it is not the size that the archive states"
                                         : zip_error_strerror(error));
}

bool entry_open(entry_stream *stream, package *package, uint32_t entry)
{
    *stream = (entry_stream){.package = package, .entry = entry};
    zip_stat_t status;
    if (zip_stat_index(package->archive, entry, 0, &status) == 0) {
        stream->size = status.size;
        if (!package_spend(package, status.size))
            return false;
        stream->file = zip_fopen_index(package->archive, entry, 0);
    }
    return stream->file || fail_in_entry(stream, zip_get_error(package->archive));
}

void entry_close(entry_stream *stream)
{
    if (stream->file)
        zip_fclose(stream->file);
}

int64_t entry_read(void *context, char *bytes, size_t size)
{
    entry_stream *stream = context;
    size_t total = 0;
    // libzip checks the CRC at the read that finds nothing left.
    for (zip_int64_t count = 1; count > 0 && total < size; total += (size_t)count) {
        count = zip_fread(stream->file, bytes + total, size - total);
        if (count < 0)
            return -1;
    }
    // The allowance was charged with the stated size, so that must be true.
    stream->offset += total;
    return stream->offset <= stream->size ? (int64_t)total : -1;
}

bool entry_fail(void *context)
{
    const entry_stream *stream = context;
    return fail_in_entry(stream, zip_file_get_error(stream->file));
}

char *package_read_all(package *package, uint32_t entry, size_t *size)
{
    SCOPED(entry_close) entry_stream stream;
    if (!entry_open(&stream, package, entry))
        return NULL;
    char *bytes = malloc(stream.size + 1);
    const int64_t count = bytes ? entry_read(&stream, bytes, stream.size + 1) : -1;
    if (count >= 0) {
        *size = (size_t)count;
        bytes[count] = 0;
        return bytes;
    }
    bytes ? entry_fail(&stream) : reader_out_of_memory(package->reader);
    free(bytes);
    return NULL;
}
