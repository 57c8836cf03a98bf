#include "load/ply/off.h"

#include "load/text/chunks.h"
#include "os/memory.h"

#include <SDL_stdinc.h>
#include <inttypes.h>
#include <stdio.h>

#define REAL(name) "property float " name "\n"
#define COLOR REAL("red") REAL("green") REAL("blue")

typedef struct off_header {
    char prefix[8]; // The letters before "OFF": ST for texture coordinates, C colours, N normals.
    int64_t counts[2]; // Of vertices and faces.
    uint32_t vertex_width;
} off_header;

static const char *skip_remarks(const char *text, const char *end, uint32_t *line_count)
{
    for (; text < end && is_statement_end(*skip_blanks(text)); text = find_next_line(text))
        ++*line_count;
    return text < end ? text : end;
}

static uint32_t count_values(const char *line, double *first)
{
    double values[256] = {0};
    const uint32_t count = statement_numbers(&line, values, COUNT_OF(values));
    *first = values[0];
    return count;
}

// Returns where the vertices start, or NULL. ModelNet's files have "OFF123 456 0" on one line.
static const char *parse_header(off_header *off, const char *text, const char *end,
                                uint32_t *line_count)
{
    text = skip_blanks(skip_remarks(text, end, line_count));
    const size_t length = strspn(text, "STCN");
    if (length < sizeof off->prefix && strncmp(text + length, "OFF", 3) == 0) {
        memcpy(off->prefix, text, length);
        text = skip_remarks(text + length + 3, end, line_count);
    }
    for (int i = 0; text && i < 2; i++)
        text = number_parse_integer(skip_blanks(text), &off->counts[i]);
    if (!text || off->counts[0] < 0 || off->counts[1] < 0)
        return NULL;
    ++*line_count;
    text = skip_remarks(find_next_line(text), end, line_count);
    off->vertex_width = count_values(text, &(double){0});
    return text;
}

// Nothing in the header says so, and the last line is the only face that is quick to find.
static bool have_faces_colors(const source *source)
{
    enum { TAIL = 1024 };
    char tail[TAIL + 1 + CHUNK_PADDING] = {0};
    const size_t size = SDL_min(source->size, TAIL);
    if (!source_read(source, source->size - size, tail, size))
        return false;
    tail[size] = '\n';
    bool has_colors = false;
    for (const char *line = tail; line < tail + size; line = find_next_line(line)) {
        double corner_count;
        const uint32_t count = count_values(line, &corner_count);
        has_colors = count ? count >= corner_count + 4 : has_colors;
    }
    return has_colors;
}

bool off_header_read(reader *reader, ply_header *header)
{
    uint64_t start;
    size_t size;
    char *head = chunks_read_head(reader, &start, &size);
    if (!head)
        return false;
    off_header off = {0};
    uint32_t line_count = 0;
    const char *body = parse_header(&off, head, head + size, &line_count);
    start += body ? (uint64_t)(body - head) : 0;
    free(head);
    if (!body)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is not a text OFF file: it does not start with its counts");

    const bool has_normals = strchr(off.prefix, 'N'), has_colors = strchr(off.prefix, 'C');
    char text[512 + CHUNK_PADDING] = {0};
    const int length =
        snprintf(text, sizeof text,
                 "ply\nelement vertex %" PRId64 "\n" REAL("x") REAL("y")
                     REAL("z") "%s%selement face %" PRId64
                               "\nproperty list uint uint vertex_indices\n%send_header\n",
                 off.counts[0], has_normals ? REAL("nx") REAL("ny") REAL("nz") : "",
                 has_colors && off.vertex_width >= (has_normals ? 9 : 6) ? COLOR : "",
                 off.counts[1], have_faces_colors(&reader->source) ? COLOR : "");
    if (!ply_header_parse(reader, header, text, text + length))
        return false;
    header->body_offset = start;
    header->line_count = line_count;
    return ply_header_check(reader, header);
}
