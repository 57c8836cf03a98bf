#include "load/cloud/records.h"

#include "load/text/chunks.h"
#include "os/memory.h"

#include <SDL_endian.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

// One round reads a slice of records for each slot, and so progress can be told between rounds.
typedef struct record_round {
    const cloud *cloud;
    const record_layout *layout;
    const source *source;
    uint64_t start;
    size_t first, slice_size;
    uint8_t *buffers;
    atomic_bool has_failed;
} record_round;

inline uint64_t read_little_endian(const uint8_t *bytes, uint32_t size)
{
    uint32_t words[2];
    if (size <= 2)
        return size == 1 ? bytes[0] : (uint64_t)bytes[1] << 8 | bytes[0];
    memcpy(&words[0], bytes, 4);
    if (size == 4)
        return SDL_SwapLE32(words[0]);
    memcpy(&words[1], bytes + 4, 4);
    return (uint64_t)SDL_SwapLE32(words[1]) << 32 | SDL_SwapLE32(words[0]);
}

inline double read_real(const uint8_t *bytes, uint32_t size)
{
    const union {
        uint64_t bits;
        double real;
    } wide = {read_little_endian(bytes, size)};
    const union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)wide.bits};
    return size == 4 ? narrow.real : wide.real;
}

static inline double read_field(const uint8_t *record, const record_field *field)
{
    if (field->kind == NUMBER_REAL)
        return read_real(record + field->offset, field->size);
    const uint64_t bits = read_little_endian(record + field->offset, field->size);
    const uint32_t spare = 64 - 8 * field->size;
    const double whole = field->kind == NUMBER_SIGNED
                             ? (double)((int64_t)(bits << spare) >> spare)
                             : (double)(int64_t)(bits & ~field->ignored_bits);
    return field->scale != 0 ? whole * field->scale + field->shift : whole;
}

static void read_slice(void *context, uint32_t slot, uint32_t worker)
{
    (void)worker;
    record_round *round = context;
    const record_layout *layout = round->layout;
    const job_range range =
        job_range_of(slot, round->slice_size, round->cloud->positions.count - round->first);
    const size_t first = round->first + range.begin, count = range.end - range.begin;
    uint8_t *record = round->buffers + range.begin * layout->size;
    if (!source_read(round->source, round->start + (uint64_t)first * layout->size, record,
                     count * layout->size)) {
        round->has_failed = true;
        return;
    }
    double values[CLOUD_FIELD_COUNT] = {0};
    for (size_t i = 0; i < count; i++, record += layout->size) {
        for (cloud_field field = 0; field < CLOUD_FIELD_COUNT; field++)
            if (layout->fields[field].size)
                values[field] = read_field(record, &layout->fields[field]);
        cloud_store(round->cloud, first + i, values);
    }
}

bool records_read(cloud *cloud, const record_layout *layout, const source *source, uint64_t start,
                  uint64_t count)
{
    reader *reader = cloud->reader;
    for (cloud_field field = 0; field < CLOUD_FIELD_COUNT; field++)
        cloud->has[field] = layout->fields[field].size > 0;
    if (!cloud->has[CLOUD_X] || !cloud->has[CLOUD_Y] || !cloud->has[CLOUD_Z])
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "its points have no x, y and z");
    const uint64_t held = start < source->size ? (source->size - start) / layout->size : 0;
    if (count > held)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "the header claims %" PRIu64 " points, but the file holds %" PRIu64,
                           count, held);
    record_round round = {cloud, layout, source, start,
                          .slice_size = reader->chunk_size / layout->size + 1};
    const size_t round_size = round.slice_size * chunks_slot_count(reader);
    round.buffers = memory_allocate(round_size, layout->size);
    bool is_read = round.buffers ? cloud_extend(cloud, count, 0) : reader_out_of_memory(reader);
    for (; is_read && round.first < count; round.first += round_size) {
        const size_t size = SDL_min(round_size, count - round.first);
        pool_run(reader->pool, job_count_for(size, round.slice_size), read_slice, &round);
        is_read = round.has_failed ? source_fail(source, reader->error)
                                   : reader_progress(reader, (double)round.first / (double)count);
    }
    free(round.buffers);
    return is_read;
}
