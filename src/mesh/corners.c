#include "mesh/corners.h"

#include "mesh/weld.h"
#include "os/memory.h"

#include <string.h>

void corner_lists_link(const corner_lists *lists, bool takes_all)
{
    const mesh_elements triangles = lists->mesh->elements[TRIANGLES];
    corner_head *heads = lists->heads;
    uint32_t *links = lists->links;
    for (uint32_t i = 0; i < lists->mesh->position_count; i++)
        heads[i] = (corner_head){.first = MESH_NO_INDEX};
    for (uint32_t first = 0; first < 3 * triangles.count; first += 3) {
        uint32_t positions[3];
        memcpy(positions, &triangles.positions[first], sizeof positions);
        for (uint32_t i = 0; i < 3; i++) {
            if (!takes_all && links[first + i] != MESH_NO_INDEX)
                continue;
            corner_head *head = &heads[positions[i]];
            links[first + i] = head->first;
            head->first = first + i;
            head->imbalance += positions[(i + 1) % 3] - positions[(i + 2) % 3];
        }
    }
}

static bool move_list(corner_lists *lists, uint32_t from, uint32_t to)
{
    if (!lists->vertices) {
        lists->vertices = memory_allocate(lists->mesh->position_count, sizeof *lists->vertices);
        if (!lists->vertices)
            return false;
        for (uint32_t i = 0; i < lists->mesh->position_count; i++)
            lists->vertices[i] = i;
    }
    lists->vertices[from] = to;
    uint32_t last = lists->heads[from].first;
    while (lists->links[last] != MESH_NO_INDEX)
        last = lists->links[last];
    lists->links[last] = lists->heads[to].first;
    lists->heads[to].first = lists->heads[from].first;
    lists->heads[from].first = MESH_NO_INDEX;
    return true;
}

bool corner_lists_close_seams(corner_lists *lists, pool *pool)
{
    const mesh *mesh = lists->mesh;
    uint32_t count = 0;
    for (uint32_t i = 0; i < mesh->position_count; i++)
        count += lists->heads[i].imbalance != 0;
    uint32_t *borders = memory_allocate(count, sizeof *borders);
    double(*positions)[3] = borders ? memory_allocate(count, sizeof *positions) : NULL;
    for (uint32_t i = 0, found = 0; positions && found < count; i++) {
        if (lists->heads[i].imbalance) {
            memcpy(positions[found], mesh->positions[i], sizeof *positions);
            borders[found++] = i;
        }
    }
    uint32_t *firsts = positions ? weld_doubles(positions[0], 3, count, pool) : NULL;
    free(positions);
    bool is_closed = firsts != NULL;
    for (uint32_t i = 0; is_closed && i < count; i++)
        is_closed = firsts[i] == i || move_list(lists, borders[i], borders[firsts[i]]);
    free(firsts);
    free(borders);
    return is_closed;
}
