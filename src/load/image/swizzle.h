#pragma once

#include <stdbool.h>
#include <stdint.h>

// Makes a map's red, green and blue from an image that holds them elsewhere, or the other way up.
typedef struct swizzle {
    bool is_set;
    uint8_t channels[3];        // For each, the image's channel, from 0 for red to 3 for alpha.
    float scales[3], biases[3]; // Each is that channel, from 0 to 1, times a scale plus a bias.
} swizzle;
