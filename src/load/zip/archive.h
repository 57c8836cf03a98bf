// A ZIP of a model with its materials and textures, as asset sites deliver them.
#pragma once

#include "load/reader.h"

// A zeroed archive is empty.
typedef struct archive {
    ARENA_LIST(tumble_memory_file) files; // With names such as "ship.zip/maps/hull.png".
    const char *model;         // The name of the file to open, or NULL if the ZIP is itself a 3MF.
    struct unpacker *unpacker; // Keeps the ZIP open, and unpacks each file when it is first opened.
} archive;

// Tells whether the source is a ZIP that is not named as a 3MF or a SOG.
bool archive_is_zip(const source *source);

// Lists one model of the reader's source, and all that may belong to the model, as memory files.
// If there is such a model, the archive takes the source over from the reader. Sets the reader's
// error when it returns false. The caller frees the archive either way.
// `member` names the model, or with NULL the best is chosen.
bool archive_unpack(archive *archive, reader *reader, const char *member);
void archive_free(archive *archive);

// Calls `visit` with the name of each model in the reader's source. Returns false when `visit`
// does.
bool archive_list(reader *reader, folder_visitor *visit, void *context);
