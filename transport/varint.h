/* Unsigned LEB128: seven bits a byte, low bits first. */
#ifndef TRANSPORT_VARINT_H
#define TRANSPORT_VARINT_H

#include <stdbool.h>
#include <stdint.h>

#define VARINT_MAX 10

/* Needs room for VARINT_MAX bytes. Returns the byte after the number. */
static inline uint8_t *varint_put(uint8_t *at, uint64_t value)
{
    if (__builtin_expect(value < 0x4000, 1)) {
        /* One or two bytes, as unpredictable as a zone's length: no branch between them. */
        unsigned wide = value >= 0x80;
        at[0] = (uint8_t)(value | (wide << 7));
        at[1] = (uint8_t)(value >> 7);
        return at + 1 + wide;
    }
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Bytes being read. Reading past the end yields zeros and sets `overrun`. */
struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool overrun;
};

static inline uint64_t varint_get(struct cursor *cursor)
{
    const uint8_t *at = cursor->at;
    if (__builtin_expect(cursor->end - at >= 2 && (at[0] & at[1]) < 0x80, 1)) {
        unsigned wide = at[0] >> 7;
        cursor->at = at + 1 + wide;
        return (at[0] & 0x7fU) | (((unsigned)at[1] << 7) & -wide);
    }
    uint64_t value = 0;
    for (unsigned shift = 0; at < cursor->end && shift < 64; shift += 7) {
        value |= (uint64_t)(*at & 0x7f) << shift;
        if (*at++ < 0x80) {
            cursor->at = at;
            return value;
        }
    }
    cursor->overrun = true;
    cursor->at = cursor->end;
    return 0;
}

#endif
