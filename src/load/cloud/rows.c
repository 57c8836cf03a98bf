#include "load/cloud/rows.h"

#include "load/text/chunks.h"
#include "load/text/statement.h"
#include "os/memory.h"

#include <math.h>

typedef double point_values[CLOUD_FIELD_COUNT + 1];

typedef struct row_chunk {
    _Alignas(CACHE_LINE) array points; // Of point_values.
    array bad_lines;                   // Of uint32_t, from the chunk's first.
    uint32_t line_count;
    size_t first_point;
} row_chunk;

typedef struct row_file {
    cloud *cloud;
    const row_layout *layout;
    uint32_t needed_count; // The columns up to the last of x, y and z.
    row_chunk *chunks;
    uint64_t line;
} row_file;

void rows_blank_separators(char *text, const char *end, bool has_commas)
{
    const char comma = has_commas ? ',' : ';';
    for (size_t i = 0, size = (size_t)(end - text); i < size; i++)
        text[i] = (char)(text[i] == ';' || text[i] == '"' || text[i] == comma ? ' ' : text[i]);
}

// Returns false when out of memory.
static bool add_row(const row_file *file, row_chunk *chunk, const char **text)
{
    const row_layout *layout = file->layout;
    double numbers[ROW_MAX_COLUMNS];
    const uint32_t count = statement_numbers(text, numbers, layout->column_count);
    if (count < file->needed_count) {
        // A lone number counts the points of a scan, and a file may hold several scans.
        if ((count <= 1 && is_statement_end(**text)) || (count == 0 && **text == '/'))
            return true;
        uint32_t *line = array_push(&chunk->bad_lines, sizeof *line);
        if (line)
            *line = chunk->line_count;
        return line;
    }
    double *values = array_push(&chunk->points, sizeof(point_values));
    for (uint32_t i = 0; values && i < layout->column_count; i++)
        values[layout->fields[i]] = i < count ? numbers[i] : NAN;
    return values;
}

static bool parse_chunk(void *context, uint32_t slot, char *start, char *end)
{
    const row_file *file = context;
    row_chunk *chunk = &file->chunks[slot];
    chunk->points.count = chunk->bad_lines.count = chunk->line_count = 0;
    rows_blank_separators(start, end, file->layout->has_commas);
    for (const char *text = start; text < end; text = find_next_line(text), chunk->line_count++)
        if (!add_row(file, chunk, &text))
            return false;
    return true;
}

static bool settle_chunk(void *context, uint32_t slot, uint64_t remaining)
{
    row_file *file = context;
    row_chunk *chunk = &file->chunks[slot];
    reader *reader = file->cloud->reader;
    for (size_t i = 0; i < chunk->bad_lines.count; i++)
        reader_warn(reader, TUMBLE_WARNING_SYNTAX, reader->source.path,
                    file->line + ((const uint32_t *)chunk->bad_lines.items)[i],
                    "the line is not a point; it was skipped");
    file->line += chunk->line_count;
    chunk->first_point = file->cloud->positions.count;
    return cloud_extend(file->cloud, chunk->points.count, remaining);
}

static void store_chunk(void *context, uint32_t slot)
{
    const row_file *file = context;
    const row_chunk *chunk = &file->chunks[slot];
    for (size_t i = 0; i < chunk->points.count; i++)
        cloud_store(file->cloud, chunk->first_point + i, ((point_values *)chunk->points.items)[i]);
}

bool rows_read(cloud *cloud, const row_layout *layout, uint64_t start, uint64_t line)
{
    row_file file = {.cloud = cloud, .layout = layout, .line = line};
    for (uint32_t i = 0; i < layout->column_count; i++) {
        if (layout->fields[i] < CLOUD_FIELD_COUNT)
            cloud->has[layout->fields[i]] = true;
        if (layout->fields[i] <= CLOUD_Z)
            file.needed_count = i + 1;
    }
    if (!cloud->has[CLOUD_X] || !cloud->has[CLOUD_Y] || !cloud->has[CLOUD_Z])
        return reader_fail(cloud->reader, TUMBLE_ERROR_FORMAT, "its points have no x, y and z");
    const uint32_t slot_count = chunks_slot_count(cloud->reader);
    file.chunks = memory_zeroed(slot_count, sizeof *file.chunks);
    if (!file.chunks)
        return reader_out_of_memory(cloud->reader);
    const bool is_read = chunks_read(cloud->reader, start,
                                     &(chunk_steps){parse_chunk, settle_chunk, store_chunk}, &file);
    for (uint32_t i = 0; i < slot_count; i++) {
        array_free(&file.chunks[i].points);
        array_free(&file.chunks[i].bad_lines);
    }
    free(file.chunks);
    return is_read;
}
