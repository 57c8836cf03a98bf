// A ZIP archive, such as the one around a 3MF. That specification calls the entries parts; here a
// part is what it is in the rest of tumble.
#pragma once

#include "load/reader.h"

#include <zip.h>

#define NO_ENTRY NO_VALUE

// All that is read from a package may come to this many bytes, plus the ratio times its size.
// Meshes shrink to a tenth or so, and deflate can shrink nonsense to a thousandth.
enum { PACKAGE_ALLOWANCE = 32 << 20, PACKAGE_MAX_RATIO = 100 };

typedef struct package {
    reader *reader;
    const source *source;
    zip_t *archive;
    uint32_t entry_count;
    key_table names;    // The first entry that has each name, in lower case and without escapes.
    uint64_t allowance; // The bytes that may still be expanded.

    // The state of the source that libzip reads through.
    uint64_t offset;
    zip_error_t source_error;
} package;

// The package must stay at one address, and package_close() follows even a failure. Each function
// here that returns false has set the reader's error.
bool package_open(package *package, reader *reader, const source *source);
void package_close(package *package);

// Takes a name as the XML writes it, such as "/3D/My%20Part.model". Returns NO_ENTRY for none.
uint32_t package_find(const package *package, const char *name);

// The first entry from `first` on whose name has that ending in any letter case, or NO_ENTRY.
uint32_t package_find_ending(const package *package, const char *ending, uint32_t first);

const char *package_name(const package *package, uint32_t entry);
uint64_t package_packed_size(const package *package, uint32_t entry);

// Takes bytes from the allowance, and fails when there are not so many left.
bool package_spend(package *package, uint64_t size);

typedef struct entry_stream {
    package *package;
    uint32_t entry;
    zip_file_t *file;
    uint64_t size, offset;
} entry_stream;

bool entry_open(entry_stream *stream, package *package, uint32_t entry);
void entry_close(entry_stream *stream);

// Returns how many bytes it read, which is under `size` only at the end. It may run on any thread,
// and so a failure is only -1, which entry_fail() turns into the reader's error.
// Both take an entry_stream, and fit an xml_input.
int64_t entry_read(void *context, char *bytes, size_t size);
bool entry_fail(void *context);

// A whole entry with a zero after it, which free() releases; or NULL and the reader's error.
char *package_read_all(package *package, uint32_t entry, size_t *size);
