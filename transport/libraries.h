/*
 * libzmq, liblz4 and libdw, loaded with dlopen(RTLD_LOCAL) when first needed. Linking them would
 * slow every profiled program's start, and would let our copies answer calls meant for the
 * program's.
 */
#ifndef TRANSPORT_LIBRARIES_H
#define TRANSPORT_LIBRARIES_H

#include <elfutils/libdw.h>
#include <lz4.h>
#include <zmq.h>

#define ZMQ_FUNCTIONS(X)                                                                           \
    X(zmq_ctx_new)                                                                                 \
    X(zmq_ctx_term)                                                                                \
    X(zmq_socket)                                                                                  \
    X(zmq_close)                                                                                   \
    X(zmq_setsockopt)                                                                              \
    X(zmq_getsockopt)                                                                              \
    X(zmq_bind)                                                                                    \
    X(zmq_connect)                                                                                 \
    X(zmq_send)                                                                                    \
    X(zmq_recv)                                                                                    \
    X(zmq_msg_init)                                                                                \
    X(zmq_msg_recv)                                                                                \
    X(zmq_msg_data)                                                                                \
    X(zmq_msg_close)
#define LZ4_FUNCTIONS(X)                                                                           \
    X(LZ4_compress_default)                                                                        \
    X(LZ4_decompress_safe)
#define DW_FUNCTIONS(X)                                                                            \
    X(elf_version)                                                                                 \
    X(elf_begin)                                                                                   \
    X(elf_memory)                                                                                  \
    X(elf_cntl)                                                                                    \
    X(elf_end)                                                                                     \
    X(elf_getphdrnum)                                                                              \
    X(gelf_getphdr)                                                                                \
    X(dwarf_getcfi_elf)                                                                            \
    X(dwarf_cfi_end)                                                                               \
    X(dwarf_cfi_addrframe)                                                                         \
    X(dwarf_frame_info)                                                                            \
    X(dwarf_frame_cfa)                                                                             \
    X(dwarf_frame_register)

struct libraries {
#define X(name) __typeof__(name) *name;
    ZMQ_FUNCTIONS(X)
    LZ4_FUNCTIONS(X)
    DW_FUNCTIONS(X)
#undef X
};

extern struct libraries libraries;

/* Each returns NULL, or the loader's complaint. Not thread-safe. */
const char *libraries_load_lz4(void);
const char *libraries_load_zmq(void);
const char *libraries_load_dw(void);

#endif
