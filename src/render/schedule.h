// Which thread draws what, and when. A few tiles hold most of a frame's work, and a frame lasts
// until its slowest thread is done. So each tile is timed, and the next pass starts with the slow
// tiles, cuts any that would hold it up into slices, and deals the quick tiles out among the slow.
// None of that changes a pixel.
#pragma once

#include "base/arena.h"
#include "render/frame.h"

// Some quick tiles, and then one slice of another tile. Tiles are numbered row after row.
typedef struct tile_job {
    uint32_t first_quick, quick_count; // In the schedule's `quick_tiles`.
    uint32_t tile;
    int32_t slice_top, slice_bottom; // As in a tile.
    float cost;                      // The expected share of the pass's work.
    float progress;                  // The share of all the jobs before this one.
} tile_job;

// A zeroed schedule is empty.
typedef struct schedule {
    int32_t width;
    row_range rows;
    // For each tile, the nanoseconds that it took in the latest pass. The jobs add these up.
    ARENA_LIST(_Atomic uint64_t) times;
    ARENA_LIST(uint32_t) quick_tiles;
    ARENA_LIST(tile_job) jobs, unsorted;
} schedule;

// Lists the jobs for some rows of a picture, and clears the times. Returns false when out of
// memory.
bool schedule_plan(schedule *schedule, arena *memory, int32_t width, row_range rows,
                   uint32_t worker_count, bool may_slice);
