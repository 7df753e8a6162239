#include "libclient/snapshot.h"

#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE 4096U
#define PIECES (SNAPSHOT_STACK_LIMIT / PAGE + 1)

/* Of a frame, as much as holds all that we need. */
#define FRAME_SIZE 104
#define WINDOW_SIZE 1536
#define PRINTS_AT_ONCE 32

/* From 3.12, the interpreter puts a frame of its own at each entry from C. */
#define OWNED_BY_C_STACK 3

/* NOLINTBEGIN(performance-no-int-to-ptr): the addresses may be another process's. */

const struct python_layout *python_layout(const struct python *python)
{
    /* clang-format off */
    static const struct python_layout layouts[] = {
        {32, 8, 8, 176, 24, 0, 32, 24, 96, 0, 112, 104, 40, 120, 0, 48, 72}, /* 3.10 */
        {40, 16, 8, 152, 56, 8, 32, 48, 56, 69, 128, 112, 72, 136, 184, 48, 72}, /* 3.11 */
        {40, 72, 8, 136, 56, 0, 0, 8, 56, 70, 128, 112, 68, 136, 192, 40, 56}, /* 3.12 */
        {632, 7344, 8, 152, 72, 0, 0, 8, 56, 70, 128, 112, 68, 136, 200, 40, 56}, /* 3.13 */
    };
    /* clang-format on */
    return python->minor - 10 < sizeof layouts / sizeof *layouts ? &layouts[python->minor - 10]
                                                                 : NULL;
}

/* A page a piece, as only whole pieces are sure to be read when a later one cannot be. */
size_t snapshot_read(pid_t pid, uint64_t address, void *to, size_t size)
{
    struct iovec pieces[PIECES];
    unsigned long count = 0;
    for (uint64_t at = address, end = address + size; at < end && count < PIECES; count++) {
        size_t length = PAGE - at % PAGE < end - at ? PAGE - at % PAGE : end - at;
        pieces[count] = (struct iovec){(void *)at, length};
        at += length;
    }
    long read =
        syscall(SYS_process_vm_readv, pid, &(struct iovec){to, size}, 1UL, pieces, count, 0UL);
    return read > 0 ? (size_t)read : 0;
}

/* NOLINTEND(performance-no-int-to-ptr) */

/* From 3.11 a caller's frame lies just below its callee's, so one read brings many. */
struct window {
    pid_t pid;
    uint64_t from;
    uint64_t to;
    uint8_t bytes[WINDOW_SIZE];
};

static const uint8_t *look(struct window *window, uint64_t frame)
{
    if (frame < window->from || frame + FRAME_SIZE > window->to) {
        uint64_t below =
            frame % PAGE < WINDOW_SIZE - FRAME_SIZE ? frame % PAGE : WINDOW_SIZE - FRAME_SIZE;
        window->from = frame - below;
        window->to = window->from +
                     snapshot_read(window->pid, window->from, window->bytes, below + FRAME_SIZE);
    }
    return frame < UINT64_MAX - FRAME_SIZE && frame + FRAME_SIZE <= window->to
               ? window->bytes + (frame - window->from)
               : NULL;
}

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* A code object's file comes first of the three parts, which lie within four words. */
static void add_prints(pid_t pid, const struct python_layout *layout, struct python_frame *frames,
                       uint32_t count)
{
    uint64_t parts[PRINTS_AT_ONCE][4];
    struct iovec pieces[PRINTS_AT_ONCE];
    for (uint32_t i = 0; i < count; i++) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        pieces[i] = (struct iovec){(void *)(frames[i].code + layout->code_file), sizeof *parts};
    long read = syscall(SYS_process_vm_readv, pid, &(struct iovec){parts, count * sizeof *parts},
                        1UL, pieces, (unsigned long)count, 0UL);
    for (long i = 0; i < read / (long)sizeof *parts; i++)
        frames[i].print =
            python_print(parts[i][(layout->code_name - layout->code_file) / 8], parts[i][0],
                         parts[i][(layout->code_lines - layout->code_file) / 8]);
}

void snapshot_add_python(struct snapshot *snapshot, pid_t pid, const struct python *python,
                         uint64_t thread)
{
    const struct python_layout *layout = python_layout(python);
    struct python_frame *frames = (struct python_frame *)snapshot->data;
    uint64_t frame = 0;
    if (layout && thread)
        snapshot_read(pid, thread + layout->thread_frame, &frame, sizeof frame);
    if (frame && (python->minor == 11 || python->minor == 12) &&
        !snapshot_read(pid, frame + layout->cframe_frame, &frame, sizeof frame))
        frame = 0;
    struct window window;
    window.pid = pid;
    window.from = window.to = 0;
    uint16_t count = 0;
    const uint8_t *bytes;
    for (int steps = 0; frame && count < PYTHON_DEPTH_LIMIT && steps < 2 * PYTHON_DEPTH_LIMIT &&
                        (bytes = look(&window, frame));
         steps++) {
        if (python->minor < 12 || bytes[layout->frame_owner] != OWNED_BY_C_STACK)
            frames[count++] = (struct python_frame){word_at(bytes + layout->frame_code),
                                                    word_at(bytes + layout->frame_instruction), 0};
        frame = word_at(bytes + layout->frame_previous);
    }
    for (uint32_t at = 0; at < count; at += PRINTS_AT_ONCE)
        add_prints(pid, layout, frames + at,
                   count - at < PRINTS_AT_ONCE ? count - at : PRINTS_AT_ONCE);
    snapshot->python_count = count;
    snapshot->python_cut = frame != 0;
    snapshot->stack_size = 0;
}

void snapshot_add_stack(struct snapshot *snapshot, pid_t pid, size_t most)
{
    void *stack = (struct python_frame *)snapshot->data + snapshot->python_count;
    snapshot->stack_size = (uint32_t)snapshot_read(pid, snapshot->registers.sp, stack, most);
}
