// The code is a tree in hexadecimal digits, read from its last digit back. A node's low two bits
// say how many of its sides are split at their middles, and its children follow. A leaf's high two
// bits are its filament, where 3 means that more digits follow to be added, until one is not 15.
#include "load/3mf/painting.h"

#include "load/3mf/xml.h"

#include <string.h>

// The slicers stop splitting long before the first, and no printer has more filaments than the
// second.
enum { MAX_DEPTH = 32, FILAMENT_COUNT = 64 };

typedef struct decoder {
    const char *code;
    size_t unread;
    float shares[FILAMENT_COUNT];
} decoder;

static uint32_t next_digit(decoder *decoder)
{
    const int digit = decoder->unread ? hex_digit(decoder->code[--decoder->unread]) : 0;
    return digit < 0 ? 0 : (uint32_t)digit;
}

static void read_node(decoder *decoder, float share, uint32_t depth)
{
    // Of the parent's area, in the order in which the children are written.
    static const float child_shares[4][4] = {
        [1] = {0.5f, 0.5f}, [2] = {0.5f, 0.25f, 0.25f}, [3] = {0.25f, 0.25f, 0.25f, 0.25f}};
    const uint32_t node = next_digit(decoder), split_count = node & 3;
    if (split_count) {
        for (uint32_t i = 0; i <= split_count && depth < MAX_DEPTH; i++)
            read_node(decoder, share * child_shares[split_count][i], depth + 1);
        return;
    }
    uint32_t filament = node >> 2;
    for (uint32_t more = filament == 3 ? 15 : 0; more == 15; filament += more)
        more = next_digit(decoder);
    decoder->shares[filament < FILAMENT_COUNT ? filament : 0] += share;
}

painting painting_decode(const char *code)
{
    decoder decoder = {.code = code, .unread = strlen(code)};
    read_node(&decoder, 1, 0);
    uint32_t most = 0, used_count = 0;
    for (uint32_t i = 0; i < FILAMENT_COUNT; i++) {
        most = decoder.shares[i] > decoder.shares[most] ? i : most;
        used_count += decoder.shares[i] > 0;
    }
    return (painting){most, used_count > 1};
}
