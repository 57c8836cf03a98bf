// Chunk i runs from the first boundary at or after i x chunk_size to the first at or after the next
// multiple. Whether a place is a boundary depends only on the bytes around it, so neighbours agree
// without talking to each other.
#include "load/text/chunks.h"

enum {
    SLOTS_PER_WORKER = 8,
    LOOK_BEHIND = 256, // How far back to look for a backslash, past a line's padding.
    LOOK_AHEAD = 512,
    MAX_LINE_SIZE = 256 << 20,
};

// Part of the file, from `offset` on.
typedef struct window {
    _Alignas(CACHE_LINE) LIST_OF(char) text;
    uint64_t offset;
} window;

typedef struct chunk_round {
    const source *source;
    const chunk_steps *steps;
    void *context;
    uint64_t start, first_chunk;
    size_t chunk_size;
    window *windows; // One for each worker.
    _Atomic tumble_status failure;
} chunk_round;

uint32_t chunks_slot_count(const reader *reader)
{
    return pool_worker_count(reader->pool) * SLOTS_PER_WORKER;
}

static tumble_status extend_window(window *window, const source *source, size_t wanted)
{
    const uint64_t offset = window->offset + window->text.count;
    const size_t added = MIN(source->size - offset, wanted);
    if (!LIST_RESERVE(window->text, added + 1 + CHUNK_PADDING))
        return TUMBLE_ERROR_MEMORY;
    if (!source_read(source, offset, window->text.items + window->text.count, added))
        return TUMBLE_ERROR_FILE;
    window->text.count += added;
    return TUMBLE_OK;
}

// Whether a line starts at `at`, and the line before it certainly does not continue there.
static bool is_boundary(const char *bytes, size_t at)
{
    if (at == 0 || !is_line_end(bytes[at - 1]) || is_line_end(bytes[at]))
        return false;
    for (size_t back = 2; back <= at && back <= LOOK_BEHIND; back++)
        if ((unsigned char)bytes[at - back] > ' ')
            return bytes[at - back] != '\\';
    return false;
}

// Leaves the chunk's text in the window, from `*first` up to the window's size.
static tumble_status fetch_chunk(const chunk_round *round, uint64_t chunk, window *window,
                                 size_t *first)
{
    const uint64_t skipped = chunk * round->chunk_size;
    const size_t behind = MIN(skipped, LOOK_BEHIND);
    const size_t nominal_end = behind + round->chunk_size;
    window->offset = round->start + skipped - behind;
    window->text.count = 0;
    tumble_status status = extend_window(window, round->source, nominal_end + LOOK_AHEAD);
    if (status != TUMBLE_OK)
        return status;

    const size_t limit = MIN(nominal_end, window->text.count);
    size_t at = behind;
    while (chunk > 0 && at < limit && !is_boundary(window->text.items, at))
        at++;
    *first = at;
    if (at == limit) {
        window->text.count = at;
        return TUMBLE_OK;
    }
    for (at = limit; window->offset + at < round->source->size; at++) {
        if (at - limit > MAX_LINE_SIZE)
            return TUMBLE_ERROR_LIMIT;
        if (at == window->text.count) {
            status = extend_window(window, round->source, (at - limit) / 4 + LOOK_AHEAD);
            if (status != TUMBLE_OK)
                return status;
        }
        if (is_boundary(window->text.items, at))
            break;
    }
    window->text.count = at;
    return TUMBLE_OK;
}

static void parse_chunk(void *context, uint32_t slot, uint32_t worker)
{
    chunk_round *round = context;
    window *window = &round->windows[worker];
    size_t first = 0;
    tumble_status status = fetch_chunk(round, round->first_chunk + slot, window, &first);
    if (status == TUMBLE_OK) {
        char *text = window->text.items + first, *end = window->text.items + window->text.count;
        if (end > text && !is_line_end(end[-1]))
            *end++ = '\n';
        memset(end, 0, CHUNK_PADDING);
        if (!round->steps->parse(round->context, slot, text, end))
            status = TUMBLE_ERROR_MEMORY;
    }
    if (status != TUMBLE_OK)
        round->failure = status;
}

static void store_chunk(void *context, uint32_t slot, uint32_t worker)
{
    (void)worker;
    const chunk_round *round = context;
    round->steps->store(round->context, slot);
}

static bool run_round(reader *reader, chunk_round *round, uint32_t count, uint64_t remaining)
{
    pool_run(reader->pool, count, parse_chunk, round);
    if (round->failure == TUMBLE_ERROR_FILE)
        return source_fail(round->source, reader->error);
    if (round->failure == TUMBLE_ERROR_LIMIT)
        return reader_fail(reader, TUMBLE_ERROR_LIMIT, "a line is past the limit of %d MiB",
                           MAX_LINE_SIZE >> 20);
    if (round->failure != TUMBLE_OK)
        return reader_out_of_memory(reader);
    for (uint32_t slot = 0; slot < count; slot++)
        if (!round->steps->settle(round->context, slot, remaining - slot - 1))
            return false;
    if (round->steps->store)
        pool_run(reader->pool, count, store_chunk, round);
    return true;
}

bool chunks_read(reader *reader, uint64_t start, const chunk_steps *steps, void *context)
{
    assert(steps->parse && steps->settle && reader->chunk_size > 0);
    const uint32_t worker_count = pool_worker_count(reader->pool);
    chunk_round round = {
        .source = &reader->source,
        .steps = steps,
        .context = context,
        .start = start,
        .chunk_size = reader->chunk_size,
        .windows = arena_zeroed(reader->arena, worker_count, sizeof(window)),
    };
    if (!round.windows)
        return false;
    const uint64_t size = start < reader->source.size ? reader->source.size - start : 0;
    const uint64_t chunk_count = (size + round.chunk_size - 1) / round.chunk_size;
    const uint32_t slot_count = chunks_slot_count(reader);
    bool is_read = true;
    while (is_read && round.first_chunk < chunk_count) {
        const uint64_t remaining = chunk_count - round.first_chunk;
        const uint32_t count = (uint32_t)MIN(remaining, slot_count);
        is_read = run_round(reader, &round, count, remaining);
        round.first_chunk += count;
        is_read =
            is_read && reader_progress(reader, (double)round.first_chunk / (double)chunk_count);
    }
    for (uint32_t i = 0; i < worker_count; i++)
        free(round.windows[i].text.items);
    return is_read;
}

char *chunks_read_head(reader *reader, uint64_t *start, size_t *size)
{
    source *source = &reader->source;
    if (!source_begin_text(source, start, reader->error))
        return NULL;
    *size = MIN(source->size - *start, HEAD_SIZE);
    char *text = arena_zeroed(reader->arena, *size + 1 + CHUNK_PADDING, 1);
    if (!text || !(source_read(source, *start, text, *size) || source_fail(source, reader->error)))
        return NULL;
    text[*size] = '\n';
    return text;
}
