#include "render/suite.h"

int main(void)
{
    static const char *const cpu_names[] = {[TUMBLE_CPU_BASELINE] = "baseline",
                                            [TUMBLE_CPU_AVX2] = "avx2",
                                            [TUMBLE_CPU_AVX512] = "avx512"};
    const test *const lists[] = {
        coverage_tests, oracle_tests, sameness_tests, look_tests,  depth_tests, instance_tests,
        sampling_tests, studio_tests, detail_tests,   splat_tests, NULL};
    for (tumble_cpu cpu = TUMBLE_CPU_BASELINE; cpu <= TUMBLE_CPU_AVX512; cpu++) {
        tumble_error error;
        tumble_renderer *renderer =
            tumble_renderer_create(&(tumble_renderer_options){.cpu = cpu}, &error);
        if (!renderer) {
            expect(cpu != TUMBLE_CPU_BASELINE && error.status == TUMBLE_ERROR_UNSUPPORTED, "%s",
                   error.message);
            printf("%s: not tested: %s\n", cpu_names[cpu], error.message);
            continue;
        }
        for (const test *const *list = lists; *list; list++) {
            for (const test *test = *list; test->name; test++) {
                printf("%s: %s\n", cpu_names[cpu], test->name);
                test->run(renderer);
            }
        }
        tumble_renderer_destroy(renderer);
    }
    return EXIT_SUCCESS;
}
