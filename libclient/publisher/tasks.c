#include "libclient/publisher/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libclient/publisher/python.h"

#define SCAN_INTERVAL (100 * MILLISECOND)
#define TASK_LIMIT 4096

static bool read_times(const struct feed *feed, uint32_t tid, struct usage_times *times)
{
    char text[80];
    char *at = text;
    if (!feed_read_task(feed, tid, "schedstat", text, sizeof text))
        return false;
    times->running = strtoll(at, &at, 10);
    times->ready = strtoll(at, &at, 10);
    times->switches = strtoll(at, &at, 10);
    return true;
}

static void name_task(struct task *task, const struct feed *feed)
{
    char name[THREAD_NAME_SIZE];
    feed_name_thread(feed, task->tid, name);
    if (*name)
        memcpy(task->name, name, sizeof name);
    task->own = strncmp(task->name, "zonetop", strlen("zonetop")) == 0;
}

static struct task *new_task(const struct feed *feed, uint32_t tid, int64_t now)
{
    struct task *task = malloc(sizeof *task);
    if (!task)
        return NULL;
    *task = (struct task){.tid = tid, .looked.time = now, .active = now, .timer = -1};
    read_times(feed, tid, &task->looked);
    task->reported = task->looked;
    name_task(task, feed);
    return task;
}

/* The folder lists threads from the oldest on, as our list does. */
void tasks_scan(struct tasks *tasks, const struct feed *feed, int64_t now)
{
    char path[40];
    struct stat status = {0};
    snprintf(path, sizeof path, "/proc/%d/task", feed->card.pid);
    stat(path, &status);
    if (status.st_nlink == tasks->links && now - tasks->scanned < SCAN_INTERVAL)
        return;
    tasks->links = status.st_nlink;
    tasks->scanned = now;
    for (struct task *task = tasks->first; task; task = task->next)
        task->listed = false;
    DIR *folder = opendir(path);
    struct task **from = &tasks->first;
    const struct dirent *entry;
    for (int count = 0; folder && count < TASK_LIMIT && (entry = readdir(folder)); count++) {
        uint32_t tid = (uint32_t)strtoul(entry->d_name, NULL, 10);
        struct task **link = from;
        while (*link && (*link)->tid != tid)
            link = &(*link)->next;
        if (tid && (*link || (*link = new_task(feed, tid, now)))) {
            (*link)->listed = true;
            from = &(*link)->next;
        }
    }
    if (folder)
        closedir(folder);
}

static struct usage_times difference(struct usage_times now, struct usage_times before)
{
    return (struct usage_times){now.time - before.time, now.running - before.running,
                                now.ready - before.ready, now.switches - before.switches};
}

struct usage_times tasks_look(struct task *task, const struct feed *feed, int64_t now)
{
    struct usage_times before = task->looked;
    struct usage_times times = {.time = now};
    if (!read_times(feed, task->tid, &times) || times.running < before.running) {
        task->looked.time = task->reported.time += now - before.time;
        return (struct usage_times){0};
    }
    struct usage_times change = difference(task->looked = times, before);
    task->blocked += change.time - change.running - change.ready;
    if (change.running || change.switches) {
        task->active = now;
        free(task->parked);
        task->parked = NULL;
    }
    return change;
}

/* The file ends with the stack pointer and the program counter. */
static bool read_registers(const struct feed *feed, uint32_t tid, struct registers *registers,
                           bool *denied)
{
    char text[256];
    errno = 0;
    bool read = feed_read_task(feed, tid, "syscall", text, sizeof text);
    *denied = !read && (errno == EPERM || errno == EACCES);
    *registers = (struct registers){0};
    for (char *at = text; (at = strstr(at, "0x"));) {
        registers->sp = registers->pc;
        registers->pc = strtoull(at, &at, 16);
    }
    return registers->pc;
}

const struct stack *tasks_blocked_stack(struct task *task, struct feed *feed, bool *denied)
{
    static uint64_t room[WORDS(SNAPSHOT_SIZE(SNAPSHOT_STACK_LIMIT))];
    struct snapshot *snapshot = (struct snapshot *)room;
    if (task->parked || !read_registers(feed, task->tid, &snapshot->registers, denied))
        return task->parked;
    task->python = python_find_thread(feed, task->tid, task->python);
    snapshot_add_python(snapshot, feed->card.pid, &feed->header->sampling.python, task->python);
    snapshot_add_stack(snapshot, feed->card.pid, SNAPSHOT_STACK_LIMIT);

    /* If it has run meanwhile, the copy may be of two stacks. */
    struct usage_times after;
    if (!read_times(feed, task->tid, &after) || after.switches != task->looked.switches ||
        !(task->parked = malloc(sizeof *task->parked)))
        return NULL;
    struct sight sight = stacks_sight(snapshot, sizeof room);
    stacks_unwind(feed, &sight, task->parked);
    return task->parked;
}

struct usage_times tasks_report(struct task *task, struct feed *feed)
{
    struct usage_times change = difference(task->looked, task->reported);
    task->reported = task->looked;
    if (change.switches)
        name_task(task, feed);
    if (!task->own)
        feed_write(feed, &(struct record){.kind = RECORD_THREAD,
                                          .fields = THREAD_FIELDS,
                                          .field = {[THREAD_TID] = task->tid,
                                                    [THREAD_ELAPSED] = (uint64_t)change.time,
                                                    [THREAD_RUNNING] = (uint64_t)change.running,
                                                    [THREAD_READY] = (uint64_t)change.ready,
                                                    [THREAD_SWITCHES] = (uint64_t)change.switches},
                                          .text = task->name,
                                          .length = strlen(task->name)});
    return change;
}
