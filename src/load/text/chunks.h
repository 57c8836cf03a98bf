// Reads text on all threads, in chunks of whole lines.
//
// The file goes by in rounds. In each, a few chunks for every thread are parsed, each into the
// memory of its own slot; then settled, in the file's order; then stored. The slots are used
// again by the next round, so the text is never in memory as a whole.
#pragma once

#include "load/reader.h"
#include "load/text/statement.h"

// Zero bytes that may be read after a chunk's end.
enum { CHUNK_PADDING = SOURCE_PADDING };

typedef struct chunk_steps {
    // Runs on any thread. The text may be empty, and may be written to. Its last line ends in CR or
    // LF, and never in a backslash that would join it to the next chunk. Returns false when out of
    // memory.
    bool (*parse)(void *context, uint32_t slot, char *text, char *end);
    // Runs on the loading thread, in order, to number lines, warn and make room. `remaining`
    // counts the chunks after this one. Sets the reader's error when it returns false.
    bool (*settle)(void *context, uint32_t slot, uint64_t remaining);
    // Runs on any thread, once the whole round is settled. It may be NULL.
    void (*store)(void *context, uint32_t slot);
} chunk_steps;

// Every `slot` is below this.
uint32_t chunks_slot_count(const reader *reader);

// Takes the source from `start` to its end through `steps`, and reports progress.
bool chunks_read(reader *reader, uint64_t start, const chunk_steps *steps, void *context);

enum { HEAD_SIZE = 1 << 20 };

// The text's first HEAD_SIZE bytes, in the reader's arena, in which to look for a header. They
// start at `*start` in the source, and a line feed and CHUNK_PADDING follow them. A failure gives
// NULL.
char *chunks_read_head(reader *reader, uint64_t *start, size_t *size);
