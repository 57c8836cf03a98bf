// The text is cut into slices between words. One pass counts each slice's words, and a second
// parses them straight into their places in the array.
#include "load/text/number_array.h"

#include "load/text/number.h"
#include "os/memory.h"

#include <math.h>

enum { LEAST_SLICE_SIZE = 32 << 10, MAX_SLICES = 256 };

typedef struct slice {
    char *text, *end;
    size_t first, count, bad_count; // Of words.
} slice;

typedef struct parsing {
    number_array *array;
    char separator; // A comma, or a space when blanks alone separate words.
    slice slices[MAX_SLICES];
} parsing;

static bool is_in_word(char c)
{
    return (unsigned char)c > ' ';
}

// Bytes are tested sixteen at a time.
typedef uint8_t sixteen_bytes __attribute__((vector_size(16)));

static void blank_commas(char *text, const char *end)
{
    for (sixteen_bytes bytes; end - text >= 16; text += 16) {
        memcpy(&bytes, text, 16);
        bytes ^= (sixteen_bytes)(bytes == ',') & (',' ^ ' ');
        memcpy(text, &bytes, 16);
    }
    for (; text < end; text++)
        if (*text == ',')
            *text = ' ';
}

static void count_words(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    parsing *parsing = context;
    slice *slice = &parsing->slices[job];
    const char *text = slice->text, *end = slice->end;
    if (parsing->separator == ',')
        blank_commas(slice->text, end);
    size_t count = text < end && is_in_word(*text);
    for (sixteen_bytes before, bytes; end - text > 16; text += 16) {
        memcpy(&before, text, 16);
        memcpy(&bytes, text + 1, 16);
        const sixteen_bytes starts = (sixteen_bytes)((before <= ' ') & (bytes > ' ')) & 1;
        uint64_t halves[2];
        memcpy(halves, &starts, 16);
        count += (halves[0] + halves[1]) * 0x0101010101010101u >> 56; // The sum of the bytes.
    }
    for (; end - text > 1; text++)
        count += !is_in_word(text[0]) && is_in_word(text[1]);
    slice->count = count;
}

static bool ends_word(const char *at, const char *end)
{
    return at && (at >= end || !is_in_word(*at));
}

// Returns the word's end, or NULL. Some exporters write whole numbers as "3.000000".
static inline const char *parse_whole(const char *text, const char *end, int64_t *value)
{
    const char *after = number_parse_integer(text, value);
    if (ends_word(after, end))
        return after;
    double real = NAN;
    after = number_parse_any(text, &real);
    const bool is_whole = fabs(real) < 0x1p63 && real == floor(real);
    *value = is_whole ? (int64_t)real : -1;
    return is_whole ? after : NULL;
}

__attribute__((always_inline)) static inline void parse_words_as(slice *slice, void *items,
                                                                 number_type type)
{
    const char *text = slice->text, *const end = slice->end;
    for (size_t i = slice->first, last = i + slice->count; i < last; i++) {
        while (!is_in_word(*text))
            text++;
        double real = NAN;
        int64_t whole = -1;
        const char *after =
            number_is_real(type) ? number_parse(text, &real) : parse_whole(text, end, &whole);
        if (!ends_word(after, end) || (type == NUMBER_INT32 && whole != (int32_t)whole)) {
            slice->bad_count++;
            real = NAN;
            whole = -1;
            for (after = text; !ends_word(after, end);)
                after++;
        }
        text = after;
        if (type == NUMBER_FLOAT64)
            ((double *)items)[i] = real;
        else if (type == NUMBER_FLOAT32)
            ((float *)items)[i] = (float)real;
        else if (type == NUMBER_INT32)
            ((int32_t *)items)[i] = (int32_t)whole;
        else
            ((int64_t *)items)[i] = whole;
    }
}

// Each type gets a loop of its own.
static void parse_words(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    parsing *parsing = context;
    slice *slice = &parsing->slices[job];
    const number_array *array = parsing->array;
    if (array->type == NUMBER_FLOAT64)
        parse_words_as(slice, array->items, NUMBER_FLOAT64);
    else if (array->type == NUMBER_FLOAT32)
        parse_words_as(slice, array->items, NUMBER_FLOAT32);
    else if (array->type == NUMBER_INT32)
        parse_words_as(slice, array->items, NUMBER_INT32);
    else
        parse_words_as(slice, array->items, NUMBER_INT64);
}

// Returns the number of slices, which is 1 without a pool.
static uint32_t cut_slices(parsing *parsing, char *text, char *end, const pool *pool)
{
    const size_t size = (size_t)(end - text);
    const size_t slice_size = pool ? LEAST_SLICE_SIZE + size / MAX_SLICES : size;
    uint32_t count = 0;
    do {
        char *cut = (size_t)(end - text) > slice_size ? text + slice_size : end;
        while (cut < end && is_in_word(*cut) && *cut != parsing->separator)
            cut++;
        parsing->slices[count++] = (slice){.text = text, .end = cut};
        text = cut;
    } while (text < end);
    return count;
}

bool number_array_parse(number_array *array, number_type type, char *text, char *end,
                        number_separators separators, pool *pool, size_t *bad_count)
{
    assert(text <= end && (number_is_real(type) || type == NUMBER_INT32 || type == NUMBER_INT64));
    parsing parsing;
    parsing.array = array;
    parsing.separator = separators == SEPARATED_BY_COMMAS ? ',' : ' ';
    const uint32_t slice_count = cut_slices(&parsing, text, end, pool);
    pool_run(pool, slice_count, count_words, &parsing);
    size_t count = 0;
    for (uint32_t i = 0; i < slice_count; i++) {
        parsing.slices[i].first = count;
        count += parsing.slices[i].count;
    }
    *array = (number_array){memory_allocate(count, number_size(type)), .type = type};
    if (!array->items)
        return false;
    array->count = count;
    pool_run(pool, slice_count, parse_words, &parsing);
    *bad_count = 0;
    for (uint32_t i = 0; i < slice_count; i++)
        *bad_count += parsing.slices[i].bad_count;
    return true;
}
