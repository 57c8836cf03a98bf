// What the library and an importer program say to each other.
//
// The library starts the importer with a socket as its standard input and output, and with four
// arguments: the model's path, the count of threads, and the load options' quality and flags. The
// importer opens no file. It asks the library for each, and ends with either the scene or a
// failure. docs/extending.md says what the scene may hold. Numbers are in the machine's byte
// order.
#pragma once

#include <stdint.h>

typedef enum message_kind {
    // These two get an answer.
    MESSAGE_FIND = 1, // A name, a zero, and the path of the file that gives the name.
    MESSAGE_OPEN,     // The model's path, or a path that was found.

    MESSAGE_PROGRESS, // No content. `detail` runs from 0 to PROGRESS_DONE.
    MESSAGE_WARNING,  // Words that follow the model's name. `detail` is a tumble_warning_code.
    MESSAGE_LACK,     // The name of a file that was not found, and whose content is left out.
    MESSAGE_POINTS,   // Some point_records, which follow those that were sent before.

    // Each of these is the last.
    MESSAGE_SCENE,         // A GLB, or nothing after points.
    MESSAGE_FAILURE,       // Words that follow the model's name, as in "has no frames".
    MESSAGE_OUT_OF_MEMORY, // No content.
} message_kind;

enum { PROGRESS_DONE = 1000 * 1000, MESSAGE_MAX_POINTS = 1 << 16 };

// From the importer. `size` bytes of content follow.
typedef struct message_header {
    uint32_t kind, detail;
    uint64_t size;
} message_header;

// From the library. `size` bytes follow, which are the path or the file.
typedef struct answer_header {
    uint64_t is_found; // 0 if the file does not exist, or if the model may not read it.
    uint64_t size;
    // The processor time and the memory that the importer may take. Both grow with each file.
    uint64_t max_seconds, max_bytes;
} answer_header;

// A point of a LAS file, with the file's own numbers.
typedef struct point_record {
    int32_t position[3];
    uint16_t intensity, color[3];
    uint8_t classification, is_withheld, unused[2];
} point_record;
