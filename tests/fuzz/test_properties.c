// What must hold for any file. The arguments are the samples, and the fuzzers' findings.
#include "fuzz/trial.h"
#include "load/reader.h"
#include "load/source.h"
#include "os/memory.h"
#include "support/random.h"
#include "support/test.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static trial files[256];
static size_t file_count;

// The linker sends the library's allocations through these.
static atomic_size_t allocation_count;
static size_t first_failure = SIZE_MAX, last_failure;

static bool must_fail(void)
{
    const size_t number = allocation_count++;
    return number >= first_failure && number <= last_failure;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return must_fail() ? NULL : __real_realloc(memory, size);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    return must_fail() ? -1 : __real_posix_memalign(memory, alignment, size);
}
// NOLINTEND(bugprone-reserved-identifier)

// From a copy of exactly that size, so that ASan sees a read past its end.
static void assert_drawn_or_refused(trial trial, uint32_t variety)
{
    void *copy = memcpy(malloc(trial.size + !trial.size), trial.bytes, trial.size);
    trial.bytes = copy;
    const tumble_error error = trial_draw(trial, variety).error;
    free(copy);
    if (error.status == TUMBLE_OK)
        return;
    if (!trial_is_refusal(error.status) ||
        strncmp(error.message, trial.name, strlen(trial.name)) != 0)
        fail_msg("%zu bytes of %s: status %d, %s", trial.size, trial.name, error.status,
                 error.message);
}

static void every_truncation_is_drawn_or_refused(void **state)
{
    (void)state;
    for (size_t i = 0; i < file_count; i++)
        for (trial cut = files[i]; cut.size != SIZE_MAX; cut.size--)
            assert_drawn_or_refused(cut, trial_variety(cut.size));
}

static void assert_failure_is_harmless(trial trial, uint32_t variety, const trial_outcome *expected)
{
    allocation_count = 0;
    const trial_outcome outcome = trial_draw(trial, variety);
    const bool is_same = outcome.error.status == expected->error.status &&
                         outcome.warning_count == expected->warning_count &&
                         outcome.check.holes == expected->check.holes &&
                         outcome.check.boundary_edges == expected->check.boundary_edges &&
                         memcmp(outcome.pixels, expected->pixels, sizeof outcome.pixels) == 0;
    const size_t failure = first_failure;
    first_failure = SIZE_MAX;
    if (!is_same && outcome.error.status != TUMBLE_ERROR_MEMORY)
        fail_msg("%s without allocation %zu: status %d, %zu warnings, %s", trial.name, failure,
                 outcome.error.status, outcome.warning_count, outcome.error.message);
}

// Once alone, and once with all that follow it.
static void fail_each_allocation(trial trial)
{
    const uint32_t refined_section_with_edges = TUMBLE_EDGES << 2 | 3 << 8;
    allocation_count = 0;
    const trial_outcome expected = trial_draw(trial, refined_section_with_edges);
    const size_t count = allocation_count;
    assert_true(count > 0);
    for (size_t attempt = 0; attempt < 2 * count; attempt++) {
        first_failure = attempt / 2;
        last_failure = attempt % 2 ? SIZE_MAX : first_failure;
        assert_failure_is_harmless(trial, refined_section_with_edges, &expected);
    }
}

static void every_failing_allocation_is_an_error_or_changes_nothing(void **state)
{
    (void)state;
    for (size_t i = 0; i < file_count; i++)
        fail_each_allocation(files[i]);
}

// No sample has enough points to be stored as a cloud. Floats hold halves, and not tenths.
static void so_is_one_in_a_cloud(void **state)
{
    (void)state;
    static char text[1200 * 32];
    for (int decimal = 1; decimal <= 5; decimal += 4) {
        size_t size = 0;
        for (int i = 0; i < 1200; i++)
            size += (size_t)snprintf(text + size, sizeof text - size, "%d.%d %d %d %d 9 9\n",
                                     i % 40, decimal, i / 40, i % 7, i % 256);
        fail_each_allocation((trial){"cloud.xyz", text, size, 1});
    }
}

// Of each file, and of copies with a few bytes changed to ones that matter to a parser.
static void chunks_and_threads_change_nothing(void **state)
{
    (void)state;
    static const char telling[] = "\n\n\r \\#-09/\xff";
    uint64_t seed = 1;
    for (size_t i = 0; i < file_count; i++) {
        trial trial = files[i];
        char *bytes = malloc(trial.size + 1);
        for (uint32_t attempt = 0; attempt < 120; attempt++) {
            trial.bytes = memcpy(bytes, files[i].bytes, trial.size);
            for (uint32_t change = 0; change < attempt / 30; change++)
                bytes[random_below(&seed, (uint32_t)trial.size + 1)] =
                    telling[random_below(&seed, sizeof telling)];
            trial.threads = 1;
            const uint64_t expected = trial_fingerprint(trial, LOAD_CHUNK_SIZE);
            trial.threads = 1 + attempt % 3;
            const size_t chunk_size = attempt < 30 ? attempt + 1 : 1 + random_below(&seed, 100);
            if (trial_fingerprint(trial, chunk_size) != expected)
                fail_msg("%s, attempt %u, in chunks of %zu", trial.name, attempt, chunk_size);
        }
        free(bytes);
    }
}

static void each_file_survives_the_fuzzers_comparison(void **state)
{
    (void)state;
    for (size_t i = 0; i < file_count; i++)
        assert_int_equal(trial_fingerprint(files[i], 16 + files[i].size % 64),
                         trial_fingerprint(files[i], LOAD_CHUNK_SIZE));
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc && file_count < COUNT_OF(files); i++) {
        trial *file = &files[file_count++];
        const char *slash = strrchr(argv[i], '/');
        *file = (trial){.name = slash ? slash + 1 : argv[i], .threads = 1};
        file->bytes = source_read_all(argv[i], &(tumble_load_options){0}, false, &file->size, NULL);
        if (!file->bytes)
            return EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_truncation_is_drawn_or_refused),
        cmocka_unit_test(every_failing_allocation_is_an_error_or_changes_nothing),
        cmocka_unit_test(so_is_one_in_a_cloud),
        cmocka_unit_test(chunks_and_threads_change_nothing),
        cmocka_unit_test(each_file_survives_the_fuzzers_comparison),
    };
    return file_count ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_FAILURE;
}
