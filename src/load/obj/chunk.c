#include "load/obj/chunk.h"

#include "load/text/statement.h"

const char *obj_chunk_add_event(obj_chunk *chunk, obj_event_kind kind, const char *text)
{
    const span rest = statement_rest(text);
    const size_t start = chunk->texts.count, length = span_length(rest);
    obj_event *event = obj_chunk_push(chunk, &chunk->events, sizeof *event);
    if (!event || !array_extend(&chunk->texts, length + 1, 1, 0)) {
        chunk->is_out_of_memory = true;
        return rest.end;
    }
    char *copy = (char *)chunk->texts.items + start;
    memcpy(copy, rest.start, length);
    copy[length] = '\0';
    *event = (obj_event){kind, chunk->line_count, (uint32_t)chunk->attributes[OBJ_POSITION].count,
                         .text = start};
    for (element_kind i = 0; i < ELEMENT_KIND_COUNT; i++)
        event->element_counts[i] = (uint32_t)chunk->elements[i].count;
    return rest.end;
}

void obj_chunk_clear(obj_chunk *chunk)
{
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++) {
        chunk->attributes[attribute].count = 0;
        chunk->highest[attribute] = OBJ_NO_INDEX;
        chunk->furthest_back[attribute] = 0;
    }
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        chunk->elements[kind].count = 0;
    chunk->colors.count = chunk->events.count = chunk->texts.count = 0;
    chunk->line_count = 0;
    chunk->has_negative_index = false;
}

void obj_chunk_free(obj_chunk *chunk)
{
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++)
        free(chunk->attributes[attribute].items);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        free(chunk->elements[kind].items);
    free(chunk->colors.items);
    free(chunk->events.items);
    free(chunk->texts.items);
}
