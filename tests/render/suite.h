// The renderer's tests need only libc, so that they can be cross-built and run in an emulator.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include <tumble/tumble.h>

#define expect(condition, ...)                                                                     \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("%s:%d: not true: %s: ", __FILE__, __LINE__, #condition);                       \
            printf(__VA_ARGS__);                                                                   \
            printf("\n");                                                                          \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)

// Each is run once for each instruction set.
typedef struct test {
    const char *name;
    void (*run)(tumble_renderer *renderer);
} test;

#define NAMED(function) #function, function

// Each list ends with a test that has no name.
extern const test coverage_tests[], oracle_tests[], sameness_tests[], look_tests[], depth_tests[],
    instance_tests[], sampling_tests[], studio_tests[], detail_tests[], splat_tests[];
