// What the library and an importer program say to each other.
//
// The library starts the importer with a socket as its standard input and output, and with three
// arguments: the model's file name, the seconds of processor time that the importer may take, and
// the bytes of memory. The importer opens no file. It asks the library for each, and ends with
// either the scene or a failure. docs/architecture.md says what the scene may hold.
#pragma once

#include <stdint.h>

typedef enum message_kind {
    // From the importer.
    MESSAGE_OPEN = 1,      // The name of a file, as the model gives it.
    MESSAGE_SCENE,         // A GLB.
    MESSAGE_FAILURE,       // Words that follow the model's name, as in "has no frames".
    MESSAGE_OUT_OF_MEMORY, // No content.
    // From the library, in answer to MESSAGE_OPEN.
    MESSAGE_FILE,    // The file's bytes.
    MESSAGE_MISSING, // No content. The file does not exist, or the model may not read it.
} message_kind;

// Both numbers are in the machine's byte order, and `size` bytes of content follow.
typedef struct message_header {
    uint64_t kind, size;
} message_header;
