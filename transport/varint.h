/*
 * Unsigned numbers in one to nine bytes. The first byte says how many, and one byte reaches 223,
 * against LEB128's 127, which covers most site ids and most gaps between events.
 *
 *   0 to 223     the number itself
 *   224 to 247   224 + (first - 224) * 256 + the next byte
 *   248 to 255   the next (first - 247) bytes, low byte first
 */
#ifndef TRANSPORT_VARINT_H
#define TRANSPORT_VARINT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define VARINT_MAX 9
#define VARINT_PAIR 224U
#define VARINT_LONG 248U

/* Needs room for VARINT_MAX bytes. Returns the byte after the number. */
static inline __attribute__((always_inline)) uint8_t *varint_put(uint8_t *at, uint64_t value)
{
    if (__builtin_expect(value < VARINT_PAIR, 1)) {
        *at = (uint8_t)value;
        return at + 1;
    }
    uint64_t excess = value - VARINT_PAIR;
    if (excess < (VARINT_LONG - VARINT_PAIR) << 8) {
        at[0] = (uint8_t)(VARINT_PAIR + (excess >> 8));
        at[1] = (uint8_t)excess;
        return at + 2;
    }
    unsigned size = 8 - (unsigned)__builtin_clzll(value) / 8;
    *at = (uint8_t)(VARINT_LONG - 1 + size);
    memcpy(at + 1, &value, sizeof value);
    return at + 1 + size;
}

/* Bytes being read. Reading past the end yields zeros and sets `overrun`. */
struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool overrun;
};

/* Returns false, and moves nothing, if the bytes end first. */
static inline __attribute__((always_inline)) bool varint_take(struct cursor *cursor,
                                                              uint64_t *value)
{
    const uint8_t *at = cursor->at;
    if (at == cursor->end)
        return false;
    unsigned first = *at++;
    *value = first;
    if (__builtin_expect(first >= VARINT_PAIR, 0)) {
        long size = first < VARINT_LONG ? 1 : first - (VARINT_LONG - 1);
        if (size > cursor->end - at)
            return false;
        *value = first < VARINT_LONG ? VARINT_PAIR + ((first - VARINT_PAIR) << 8) : 0;
        for (long i = 0; i < size; i++)
            *value += (uint64_t)*at++ << 8 * i;
    }
    cursor->at = at;
    return true;
}

static inline uint64_t varint_get(struct cursor *cursor)
{
    uint64_t value;
    if (varint_take(cursor, &value))
        return value;
    cursor->overrun = true;
    cursor->at = cursor->end;
    return 0;
}

#endif
