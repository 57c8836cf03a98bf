// Fills a frame's draw list from a pose, in two rounds of jobs.
#pragma once

#include "render/kernels.h"

// A placement to draw. The clusters of all of them are numbered in one run.
typedef struct selected {
    const placement *placement;
    const geometry *patch;             // Stands in for the placement's geometry, unless it is NULL.
    const uint32_t *element_instances; // As in a draw_instance.
    uint32_t first_cluster;
} selected;

// What a frame selects from its pose: the placements that may cover a pixel centre. The smallest
// are baked together as specks, and a large one may give way to patches of detail. Each of those is
// placed as an instance of its own, so nothing later knows of them. A selection starts zeroed, but
// for its `memory`.
typedef struct selection {
    arena *memory;
    ARENA_LIST(selected) list;
    uint32_t cluster_count;
    bool has_swarms; // These are left out of the list.

    ARENA_LIST(bool) is_whole;      // For each of the pose's placements.
    ARENA_LIST(uint32_t) jobs;      // Subtrees of the pose's tree.
    ARENA_LIST(baked_specks) baked; // For each job, and for as many as any frame has had.
    speck_scratch *scratches;       // For each worker.
} selection;

// The first round. The frame must have its materials. Returns false when out of memory.
bool selection_fill(selection *selection, const frame *frame, const kernels *kernels, pool *pool);

// Makes room for this many instances and clusters. It keeps the instances and entries, but not the
// rectangles. Returns false when out of memory.
bool draw_list_reserve(draw_list *list, arena *memory, size_t instance_count, size_t cluster_count);

void cull_prepare_instance(draw_instance *instance, const frame *frame, const placement *placement);

// The second round: for one block of the selection's clusters, prepares their instances and lists
// the clusters that may show.
void cull_block(const frame *frame, const selection *selection, const kernels *kernels,
                uint32_t block);

// Makes room for `count` in each of the tile's lists, and keeps its `draws`. Returns false when out
// of memory.
bool tile_reserve_draws(tile *tile, size_t count);

// A *swarm* is a job's subtree of small placements. Most of a crowd is hidden, so neither round
// sets up a swarm. Each tile finds which of the placements it shows, and adds those to a draw list
// of its own.
bool is_swarm(const frame *frame, const placement_node *node);

// Adds draws for some of the pose's placements. `frame` is the tile's own copy, and gets the tile's
// own list. Nothing is added once the tile's memory has failed.
void tile_add_draws(frame *frame, tile *tile, cluster_kernel *cull, const uint32_t *placements,
                    uint32_t count);
