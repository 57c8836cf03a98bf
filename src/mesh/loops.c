// A depth-first walk. A step that returns to the path closes a loop, and a dead end is dropped.
#include "mesh/loops.h"

#include "base/arena.h"
#include "mesh/weld.h"

#define NONE UINT32_MAX

typedef enum fate { UNSEEN, DROPPED, KEPT, TURNED } fate;

// End 2s is where segment s starts, and end 2s + 1 where it stops. A node is a place where ends
// meet, and has the number of the first of them.
typedef struct graph {
    loop_segment *segments;
    uint32_t *node_of_end;
    uint32_t *first_end; // Two lists a node: the segments that start there, and those that stop.
    uint32_t *next_end;
    uint32_t *depth_of_node; // NONE when it is off the path.
    uint32_t *path;          // The end by which each step left its node.
    uint32_t *fates;
} graph;

static uint32_t first_unseen(const graph *graph, uint32_t *list)
{
    while (*list != NONE && graph->fates[*list / 2] != UNSEEN)
        *list = graph->next_end[*list];
    return *list;
}

// Keeps the direction of the last step where it can, which tells touching solids apart. Going
// straight back, along a face that is there twice, comes last.
static uint32_t choose_end(const graph *graph, uint32_t node, uint32_t depth)
{
    const uint32_t last = depth ? graph->path[depth - 1] : 0;
    const uint32_t came_from = depth ? graph->node_of_end[last] : NONE;
    uint32_t way_back = NONE;
    for (uint32_t turn = 0; turn < 2; turn++) {
        uint32_t end = first_unseen(graph, &graph->first_end[2 * node + (last + turn) % 2]);
        if (end != NONE && graph->node_of_end[end ^ 1] == came_from) {
            way_back = end;
            end = first_unseen(graph, &graph->next_end[end]);
        }
        if (end != NONE)
            return end;
    }
    return way_back;
}

static void keep_loop(const graph *graph, const uint32_t *steps, uint32_t count)
{
    double lengths[2] = {0}; // Walked forward, and backward.
    for (uint32_t i = 0; i < count; i++) {
        const vector *ends = graph->segments[steps[i] / 2].ends;
        lengths[steps[i] % 2] += vector_length(vector_subtract(ends[1], ends[0]));
    }
    const uint32_t majority = lengths[1] > lengths[0];
    for (uint32_t i = 0; i < count; i++) {
        graph->fates[steps[i] / 2] = steps[i] % 2 == majority ? KEPT : TURNED;
        if (i > 0)
            graph->depth_of_node[graph->node_of_end[steps[i]]] = NONE;
    }
}

static void walk_from(const graph *graph, uint32_t node)
{
    uint32_t depth = 0;
    for (;;) {
        graph->depth_of_node[node] = depth;
        const uint32_t end = choose_end(graph, node, depth);
        if (end == NONE) {
            graph->depth_of_node[node] = NONE;
            if (depth == 0)
                return;
            node = graph->node_of_end[graph->path[--depth]];
            continue;
        }
        graph->fates[end / 2] = DROPPED; // Until a loop claims it.
        graph->path[depth++] = end;
        node = graph->node_of_end[end ^ 1];
        const uint32_t loop_start = graph->depth_of_node[node];
        if (loop_start != NONE) {
            keep_loop(graph, graph->path + loop_start, depth - loop_start);
            depth = loop_start;
        }
    }
}

static size_t gather_kept(const graph *graph, size_t count)
{
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        const loop_segment segment = graph->segments[i];
        if (graph->fates[i] == KEPT)
            graph->segments[kept_count++] = segment;
        else if (graph->fates[i] == TURNED)
            graph->segments[kept_count++] =
                (loop_segment){{segment.ends[1], segment.ends[0]}, segment.tag};
    }
    return kept_count;
}

bool loops_keep_closed(loop_segment *segments, size_t *count)
{
    if (*count > UINT32_MAX / 4)
        return false;
    const size_t end_count = 2 * *count;
    SCOPED_FREE vector *ends = memory_allocate(end_count, sizeof *ends);
    for (size_t end = 0; ends && end < end_count; end++)
        ends[end] = segments[end / 2].ends[end % 2];
    SCOPED_FREE uint32_t *nodes =
        ends ? weld_doubles((const double *)ends, 3, (uint32_t)end_count, NULL) : NULL;
    SCOPED_FREE uint32_t *words = memory_allocate(end_count, sizeof(uint32_t[6]));
    if (!nodes || !words)
        return false;
    memset(words, 0xff, end_count * sizeof(uint32_t[6]));
    const graph graph = {
        .segments = segments,
        .node_of_end = nodes,
        .next_end = words,
        .depth_of_node = words + end_count,
        .path = words + 2 * end_count,
        .fates = memset(words + 3 * end_count, UNSEEN, *count * sizeof *words),
        .first_end = words + 4 * end_count,
    };
    for (uint32_t end = 0; end < end_count; end++) {
        uint32_t *list = &graph.first_end[2 * nodes[end] + end % 2];
        graph.next_end[end] = *list;
        *list = end;
    }
    for (size_t i = 0; i < *count; i++)
        if (graph.fates[i] == UNSEEN)
            walk_from(&graph, graph.node_of_end[2 * i]);
    *count = gather_kept(&graph, *count);
    return true;
}
