// Tabs keep a line off the fast paths, so the same lines with spaces must parse to the same bits.
#include "load/obj/parse.h"
#include "load/text/chunks.h"
#include "support/random.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>

enum { LINE_COUNT = 20000, MAX_LINE_SIZE = 256 };

static char *put_text(char *at, const char *text)
{
    return at + snprintf(at, MAX_LINE_SIZE, "%s", text);
}

static char *put_digits(char *at, uint64_t *seed)
{
    const bool is_rare = random_below(seed, 16) == 0, is_zero = random_below(seed, 16) == 0;
    for (uint32_t count = is_rare ? random_below(seed, 11) : 1 + random_below(seed, 8); count--;)
        *at++ = (char)('0' + (is_zero ? 0 : random_below(seed, 10)));
    return at;
}

static char *put_decimal(char *at, uint64_t *seed)
{
    at = put_digits(put_text(at, random_below(seed, 2) ? " " : " -"), seed);
    at = put_digits(put_text(at, random_below(seed, 50) ? "." : ""), seed);
    return put_text(at, random_below(seed, 50) ? "" : "e-02");
}

static char *put_corner(char *at, uint64_t *seed, uint32_t form)
{
    at = put_digits(put_text(at, random_below(seed, 50) ? " " : " -"), seed);
    if (form > 0)
        at = put_digits(put_text(at, form == 2 ? "//" : "/"), seed);
    return form == 3 ? put_digits(put_text(at, "/"), seed) : at;
}

static char *put_line(char *at, uint64_t *seed)
{
    static const char *const keywords[] = {"v", "vn", "vt", "f"};
    static const char *const ends[] = {"\n", "\n", "\n", "\r\n", " \n", "\xe9\x35\n"};
    const uint32_t kind = random_below(seed, 4), form = random_below(seed, 4);
    at = put_text(at, keywords[kind]);
    for (uint32_t count = 2 + random_below(seed, 3); count--;)
        at = kind == 3 ? put_corner(at, seed, form) : put_decimal(at, seed);
    return put_text(at, ends[random_below(seed, COUNT_OF(ends))]);
}

static void assert_same_elements(const obj_chunk *fast, const obj_chunk *general)
{
    const size_t count = fast->elements[TRIANGLES].count;
    assert_true(count > LINE_COUNT / 8);
    assert_int_equal(count, general->elements[TRIANGLES].count);
    const obj_element *a = fast->elements[TRIANGLES].items, *b = general->elements[TRIANGLES].items;
    for (size_t i = 0; i < count; i++) {
        assert_memory_equal(a[i].corners, b[i].corners, sizeof a->corners);
        assert_int_equal(a[i].line, b[i].line);
        assert_int_equal(a[i].diagonals, b[i].diagonals);
    }
}

#define assert_same_items(a, b)                                                                    \
    do {                                                                                           \
        assert_int_equal((a).count, (b).count);                                                    \
        assert_memory_equal((a).items, (b).items, (a).count * sizeof *(a).items);                  \
    } while (0)

static void fast_paths_agree_with_the_general_ones(void **state)
{
    (void)state;
    static char text[LINE_COUNT * MAX_LINE_SIZE + CHUNK_PADDING];
    uint64_t seed = 1;
    char *end = text;
    for (int i = 0; i < LINE_COUNT; i++)
        end = put_line(end, &seed);
    obj_chunk fast = {0}, general = {0};
    assert_true(obj_parse_chunk(&fast, text, end));
    for (char *space = text; (space = strchr(space, ' '));)
        *space = '\t';
    assert_true(obj_parse_chunk(&general, text, end));

    assert_same_items(fast.vertices.positions, general.vertices.positions);
    assert_same_items(fast.vertices.texcoords, general.vertices.texcoords);
    assert_same_items(fast.vertices.normals, general.vertices.normals);
    assert_same_elements(&fast, &general);
    assert_int_equal(fast.events.count, general.events.count);
    obj_chunk_free(&fast);
    obj_chunk_free(&general);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(fast_paths_agree_with_the_general_ones)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
