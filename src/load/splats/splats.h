// What the readers of Gaussian splats share. Each has only to decode some splats at a time.
#pragma once

#include "load/reader.h"

enum { SPLATS_PER_DECODING = 64 };

typedef struct splat_source {
    uint64_t count;
    uint32_t degree; // At most SPLAT_MAX_DEGREE.
    bool is_antialiased;
    // Fills up to SPLATS_PER_DECODING splats, on any thread. False is a failed source_read().
    bool (*decode)(const void *context, size_t first, size_t count, gaussian *splats);
    const void *context;
    bool is_linear;
} splat_source;

// Makes the reader's mesh a cloud of the splats, without those that are meaningless. The cloud has
// one run, of slot 0 and part 0.
bool splats_read_mesh(reader *reader, const splat_source *source);

// Does the same for a file that holds nothing else, and adds the mesh to the scene.
bool splats_add_cloud(reader *reader, const splat_source *source);

// Follows the last splats_add_cloud(). Unless the scene has its up axis already, that is `up`,
// which is the format's y or -y, or else what the capture's ground shows.
bool splats_finish_scene(reader *reader, vector up);

// Calls those two, for a file with one cloud.
bool splats_read_scene(reader *reader, const splat_source *source, vector up);

// Trainers keep the axes of a photograph, in which y runs down.
#define TRAINERS_UP ((vector){0, -1, 0})

// Completes a unit quaternion from its three smallest components and the place of the largest.
void splats_complete_rotation(float rotation[4], const float smallest[3], uint32_t place);

// The formats that hold nothing but splats.
bool dot_splat_read(reader *reader);
bool spz_read(reader *reader);
bool sog_read(reader *reader);

// Reads one tumble_splat_arrays, and ends with reader_finish().
bool splats_read_arrays(reader *reader, const void *items, size_t index);
