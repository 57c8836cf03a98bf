#include "render/kernels.h"

static const kernels *kernels_for(tumble_cpu cpu)
{
#ifdef __x86_64__
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                          __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                          __builtin_cpu_supports("popcnt");
    const bool has_avx512 =
        has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    if (cpu == TUMBLE_CPU_AVX512 && has_avx512)
        return &kernels_avx512;
    if (cpu == TUMBLE_CPU_AVX2 && has_avx2)
        return &kernels_avx2;
#endif
    return cpu == TUMBLE_CPU_BASELINE ? &kernels_baseline : NULL;
}

const kernels *kernels_choose(tumble_cpu *cpu)
{
    if (*cpu == TUMBLE_CPU_BEST)
        for (*cpu = TUMBLE_CPU_AVX512; !kernels_for(*cpu); --*cpu)
            continue;
    return kernels_for(*cpu);
}
