/*
 * A snapshot is what a stack is worked out from, later and elsewhere: some registers, the top of
 * the native stack, and Python's frames. The thread may be stopped at any instruction, or be in
 * another process, so memory is only ever read by way of the kernel. All here is safe in a signal
 * handler.
 */
#ifndef LIBCLIENT_SNAPSHOT_H
#define LIBCLIENT_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define SNAPSHOT_STACK_LIMIT (32U << 10)
#define PYTHON_DEPTH_LIMIT 192

/* One that is not known is 0. */
struct registers {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
    uint64_t link; /* where there is such a register */
};

struct python_frame {
    uint64_t code;
    uint64_t instruction;
    uint64_t print;
};

/* Tells a code object from a later one at its address, by where its parts are. */
static inline uint64_t python_print(uint64_t name, uint64_t file, uint64_t lines)
{
    return name * UINT64_C(0x9e3779b97f4a7c15) + (file << 20) + lines;
}

struct snapshot {
    struct registers registers;
    uint32_t stack_size;
    uint16_t python_count;
    uint16_t python_cut; /* there were more */
    uint64_t data[];     /* Python's frames from the innermost out, then the stack */
};

#define SNAPSHOT_SIZE(stack)                                                                       \
    (sizeof(struct snapshot) + PYTHON_DEPTH_LIMIT * sizeof(struct python_frame) + (stack))

static inline const struct python_frame *snapshot_frames(const struct snapshot *snapshot)
{
    return (const struct python_frame *)snapshot->data;
}

static inline size_t snapshot_size(const struct snapshot *snapshot)
{
    return sizeof *snapshot + snapshot->python_count * sizeof(struct python_frame) +
           snapshot->stack_size;
}

/* Where a process's CPython is. */
struct python {
    uint32_t minor;      /* of version 3; 0 if there is none */
    uint32_t tid_offset; /* within a pthread_t's target */
    uint64_t runtime;
    uint64_t code_type;
    uint64_t function; /* one of the interpreter's own */
};

/* Offsets in CPython's own structs, for 64 bits. 0 where a version has no such member. */
struct python_layout {
    uint16_t interpreters, threads; /* heads of lists, in the runtime and in an interpreter */
    uint16_t next_thread, thread_id, thread_frame, cframe_frame;
    uint16_t frame_code, frame_previous, frame_instruction, frame_owner;
    uint16_t code_name, code_file, code_line, code_lines, code_start;
    uint16_t ascii_text, other_text;
};

/* NULL for a version that cannot be read. */
const struct python_layout *python_layout(const struct python *python);

/* Returns how many bytes from the start could be read. */
size_t snapshot_read(pid_t pid, uint64_t address, void *to, size_t size);

/* These two fill a snapshot whose registers are set, in this order. `thread` is a PyThreadState. */
void snapshot_add_python(struct snapshot *snapshot, pid_t pid, const struct python *python,
                         uint64_t thread);
void snapshot_add_stack(struct snapshot *snapshot, pid_t pid, size_t most);

#endif
