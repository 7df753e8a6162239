/* The table of columns. */
#include "tui/columns.h"

#include "trace/comparison.h"
#include "trace/events.h"

#define ANYWHERE (IN_DATA | IN_LINE | IN_REPORT | IN_SCREEN)

#define ROW(member) .offset = offsetof(struct row, member)
#define SAMPLED(member) ROW(member), .estimate_offset = offsetof(struct row, estimated)
#define SELF(member) ROW(member), .estimate_offset = offsetof(struct row, self_estimated)
#define QUEUE(member) .offset = offsetof(struct queue_row, member)
#define ASSUMED(member) QUEUE(member), .estimate_offset = offsetof(struct queue_row, estimated)
#define BRIEF ROW(text), .name_offset = offsetof(struct row, name)
#define WORK(member) ROW(work.member), .optional = true
#define VERDICT(member) .offset = offsetof(struct verdict_row, member)
#define JUDGED(member) VERDICT(member), .estimate_offset = offsetof(struct verdict_row, estimated)
#define IDLE(member) .offset = offsetof(struct idle_row, member)
#define BLAMED(member) IDLE(member), .estimate_offset = offsetof(struct idle_row, estimated)
#define STALL(member) .offset = offsetof(struct stall_row, member)
#define COUNTER(member) .offset = offsetof(struct counter_row, member)
#define EVENT(member) .offset = offsetof(struct event, member)
#define BOARD(member) .offset = offsetof(struct board_row, member)
#define READING(name) BOARD(field[DEVICE_##name])
#define PROCESS(member) .offset = offsetof(struct process_row, member)
#define TEXT(member) .offset = offsetof(struct text_row, member)
#define FUNCTION(member) .offset = offsetof(struct function_row, member)
#define THREAD(member) .offset = offsetof(struct thread_row, member)
#define LOCK(member) .offset = offsetof(struct lock_row, member)
#define BLOCK(member) .offset = offsetof(struct block_row, member)
#define POOL(member) .offset = offsetof(struct pool_row, member)
#define POOLED(member) POOL(member), .estimate_offset = offsetof(struct pool_row, estimated)
#define HOARD(member) .offset = offsetof(struct hoard_row, member)
#define HOARDED(member) HOARD(member), .estimate_offset = offsetof(struct hoard_row, estimated)
#define BOTH(member) .offset = offsetof(struct comparison, member)
#define WEIGHED(member) BOTH(member), .estimate_offset = offsetof(struct comparison, estimated)
#define OPEN(member) .offset = offsetof(struct unfinished, member)

static const struct table_column zone_columns[] = {
    {"name", "NAME", VALUE_TEXT, ANYWHERE, 0, BRIEF},
    {"kind", "KIND", VALUE_TEXT, IN_DATA | IN_LINE | IN_REPORT, 0, ROW(kind)},
    {"count", "CALLS", VALUE_COUNT, ANYWHERE, 4, ROW(count)},
    {"rate", "CALLS/s", VALUE_RATE, IN_SCREEN, 2, ROW(rate)},
    {"self_share", "SELF", VALUE_SHARE, IN_SCREEN, 0, SELF(self_share)},
    {"total_share", "TOTAL", VALUE_SHARE, IN_SCREEN, 3, SAMPLED(total_share)},
    {"total_ns", "TIME", VALUE_TIME, ANYWHERE, 5, SAMPLED(total)},
    {"self_ns", "SELF TIME", VALUE_TIME, ANYWHERE, 8, SELF(self)},
    {"mean_ns", "MEAN", VALUE_TIME, IN_SCREEN, 9, SAMPLED(mean)},
    {"min_ns", "MIN", VALUE_TIME, IN_DATA | IN_SCREEN, 7, SAMPLED(least)},
    {"p50_ns", "P50", VALUE_TIME, ANYWHERE, 1, SAMPLED(median)},
    {"p99_ns", "P99", VALUE_TIME, ANYWHERE, 3, SAMPLED(p99)},
    {"max_ns", "MAX", VALUE_TIME, IN_DATA | IN_REPORT | IN_SCREEN, 6, SAMPLED(most)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, ROW(estimated)},
    {"self_estimated", "", VALUE_FLAG, IN_DATA, 0, ROW(self_estimated)},
    {"gpu_ns", "GPU TIME", VALUE_TIME, ANYWHERE, 3, ROW(gpu),
     .estimate_offset = offsetof(struct row, gpu_estimated), .optional = true},
    {"gpu_estimated", "", VALUE_FLAG, IN_DATA, 0, ROW(gpu_estimated)},
    {0},
};

static const struct table_column frame_columns[] = {
    {"name", "FRAMES", VALUE_TEXT, ANYWHERE, 0, ROW(text)},
    {"count", "COUNT", VALUE_COUNT, ANYWHERE, 1, ROW(count)},
    {"rate", "FRAMES/s", VALUE_RATE, IN_SCREEN, 2, ROW(rate)},
    {"mean_ns", "MEAN", VALUE_TIME, IN_DATA | IN_REPORT | IN_SCREEN, 3, SAMPLED(mean)},
    {"min_ns", "MIN", VALUE_TIME, IN_DATA | IN_REPORT | IN_SCREEN, 4, SAMPLED(least)},
    {"p50_ns", "P50", VALUE_TIME, ANYWHERE, 0, SAMPLED(median)},
    {"p99_ns", "P99", VALUE_TIME, ANYWHERE, 0, SAMPLED(p99)},
    {"max_ns", "MAX", VALUE_TIME, ANYWHERE, 1, SAMPLED(most)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, ROW(estimated)},
    {0},
};

static const struct table_column plot_columns[] = {
    {"name", "PLOT", VALUE_TEXT, ANYWHERE, 0, ROW(text)},
    {"count", "POINTS", VALUE_COUNT, ANYWHERE, 0, ROW(count)},
    {"last", "LAST", VALUE_REAL, ANYWHERE, 0, ROW(last)},
    {"min", "MIN", VALUE_REAL, ANYWHERE, 0, ROW(least)},
    {"mean", "MEAN", VALUE_REAL, ANYWHERE, 0, ROW(mean)},
    {"max", "MAX", VALUE_REAL, ANYWHERE, 0, ROW(most)},
    {0},
};

static const struct table_column queue_columns[] = {
    {"name", "GPU QUEUE", VALUE_TEXT, ANYWHERE, 0, QUEUE(name)},
    {"device", "", VALUE_COUNT, IN_DATA, 0, QUEUE(device)},
    {"device_name", "", VALUE_TEXT, IN_DATA, 0, QUEUE(device_name)},
    {"queue", "", VALUE_COUNT, IN_DATA, 0, QUEUE(number)},
    {"count", "ITEMS", VALUE_COUNT, ANYWHERE, 0, QUEUE(items)},
    {"busy", "BUSY", VALUE_SHARE, ANYWHERE, 0, ASSUMED(busy_share)},
    {"depth_mean", "MEAN DEPTH", VALUE_RATE, ANYWHERE, 0, ASSUMED(depth_mean)},
    {"depth_max", "MAX DEPTH", VALUE_COUNT, ANYWHERE, 0, ASSUMED(depth_most)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, QUEUE(estimated)},
    {"latency_p50_ns", "WAIT P50", VALUE_TIME, ANYWHERE, 0, ASSUMED(wait_median)},
    {"latency_p99_ns", "WAIT P99", VALUE_TIME, ANYWHERE, 1, ASSUMED(wait_p99)},
    {0},
};

static const struct table_column verdict_columns[] = {
    {"name", "GPU", VALUE_TEXT, ANYWHERE, 0, VERDICT(name)},
    {"device", "", VALUE_COUNT, IN_DATA, 0, VERDICT(device)},
    {"device_name", "", VALUE_TEXT, IN_DATA, 0, VERDICT(device_name)},
    {"uuid", "", VALUE_TEXT, IN_DATA, 0, VERDICT(uuid)},
    {"bound", "", VALUE_TEXT, IN_DATA | IN_LINE, 0, VERDICT(bound)},
    {"covered_ns", "", VALUE_TIME, IN_DATA, 0, VERDICT(covered)},
    {"warm_up_ns", "", VALUE_TIME, IN_DATA, 0, VERDICT(warm_up)},
    {"busy", "", VALUE_SHARE, IN_DATA | IN_LINE, 0, JUDGED(busy)},
    {"compute", "", VALUE_SHARE, IN_DATA, 0, JUDGED(shares[TOPIC_COMPUTE])},
    {"copy", "", VALUE_SHARE, IN_DATA, 0, JUDGED(shares[TOPIC_COPY])},
    {"communication", "", VALUE_SHARE, IN_DATA, 0, JUDGED(shares[TOPIC_COMMUNICATION])},
    {"idle", "", VALUE_SHARE, IN_DATA, 0, JUDGED(idle)},
    {"idle_launch", "", VALUE_SHARE, IN_DATA, 0, JUDGED(shares[TOPIC_LAUNCH])},
    {"idle_sync", "", VALUE_SHARE, IN_DATA, 0, JUDGED(shares[TOPIC_SYNC])},
    {"idle_input", "", VALUE_SHARE, IN_DATA, 0, JUDGED(shares[TOPIC_INPUT])},
    {"idle_queued", "", VALUE_SHARE, IN_DATA, 0, JUDGED(shares[TOPIC_QUEUED])},
    {"verdict", "VERDICT", VALUE_TEXT, ANYWHERE, 0, VERDICT(verdict)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, VERDICT(estimated)},
    {0},
};

static const struct table_column idle_columns[] = {
    {"name", "IDLE GPU", VALUE_TEXT, IN_DATA | IN_LINE | IN_REPORT, 0, IDLE(name)},
    {"share", "IDLE", VALUE_SHARE, ANYWHERE, 0, BLAMED(share)},
    {"idle_ns", "TIME", VALUE_TIME, IN_DATA | IN_LINE | IN_REPORT, 0, BLAMED(time)},
    {"cause", "CAUSE", VALUE_TEXT, ANYWHERE, 0, IDLE(cause)},
    {"thread", "THREAD", VALUE_TEXT, ANYWHERE, 0, IDLE(thread)},
    {"where", "ZONE OR FUNCTION", VALUE_TEXT, IN_REPORT | IN_SCREEN, 0, IDLE(where)},
    {"zone", "", VALUE_TEXT, IN_DATA | IN_LINE, 0, IDLE(zone)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, IDLE(estimated)},
    {"function", "", VALUE_TEXT, IN_DATA | IN_LINE, 0, IDLE(function)},
    {0},
};

static const struct table_column kernel_columns[] = {
    {"name", "KERNEL", VALUE_TEXT, ANYWHERE, 0, BRIEF},
    {"class", "CLASS", VALUE_TEXT, IN_DATA | IN_LINE | IN_REPORT, 0, WORK(class)},
    {"count", "CALLS", VALUE_COUNT, IN_DATA | IN_LINE | IN_REPORT, 0, ROW(count)},
    {"rate", "CALLS/s", VALUE_RATE, IN_SCREEN, 1, ROW(rate)},
    {"share", "SHARE", VALUE_SHARE, IN_REPORT | IN_SCREEN, 0, SAMPLED(work.share)},
    {"total_ns", "TIME", VALUE_TIME, IN_DATA | IN_LINE | IN_REPORT, 0, SAMPLED(total)},
    {"mean_ns", "MEAN", VALUE_TIME, ANYWHERE, 0, SAMPLED(mean)},
    {"grid", "GRID", VALUE_TEXT, IN_DATA | IN_LINE | IN_REPORT, 0, WORK(grid)},
    {"block", "BLOCK", VALUE_TEXT, IN_DATA | IN_LINE | IN_REPORT, 0, WORK(block)},
    {"registers", "REGS", VALUE_COUNT, ANYWHERE, 4, WORK(registers)},
    {"shared_bytes", "SHARED", VALUE_BYTES, ANYWHERE, 5, WORK(shared)},
    {"occupancy", "OCCUP", VALUE_SHARE, ANYWHERE, 2, WORK(occupancy)},
    {"bytes", "BYTES", VALUE_BYTES, IN_DATA | IN_LINE | IN_REPORT, 0, WORK(bytes),
     .estimate_offset = offsetof(struct row, work.scaled)},
    {"bandwidth", "BANDWIDTH", VALUE_TRAFFIC, ANYWHERE, 3, WORK(bandwidth),
     .estimate_offset = offsetof(struct row, estimated)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, ROW(estimated)},
    {0},
};

static const struct table_column stall_columns[] = {
    {"name", "SAMPLED KERNEL", VALUE_TEXT, IN_DATA | IN_LINE | IN_REPORT, 0, STALL(text),
     .name_offset = offsetof(struct stall_row, kernel)},
    {"share", "SHARE", VALUE_SHARE, ANYWHERE, 0, STALL(share)},
    {"samples", "SAMPLES", VALUE_COUNT, ANYWHERE, 1, STALL(samples)},
    {"reason", "STALL REASON", VALUE_TEXT, ANYWHERE, 0, STALL(reason)},
    {"line", "SOURCE LINE", VALUE_TEXT, ANYWHERE, 0, STALL(place)},
    {0},
};

static const struct table_column command_columns[] = {
    {"name", "COMMAND", VALUE_TEXT, ANYWHERE, 0, ROW(text)},
    {"count", "COUNT", VALUE_COUNT, IN_DATA | IN_LINE | IN_REPORT, 0, ROW(count)},
    {"per_frame", "A FRAME", VALUE_RATE, ANYWHERE, 0, ROW(work.per_frame)},
    {"rate", "A SECOND", VALUE_RATE, IN_SCREEN, 1, ROW(rate)},
    {0},
};

static const struct table_column statistic_columns[] = {
    {"name", "MEASURED WORK", VALUE_TEXT, IN_DATA | IN_LINE | IN_REPORT, 0, COUNTER(text)},
    {"statistic", "STATISTIC", VALUE_TEXT, ANYWHERE, 0, COUNTER(counter)},
    {"mean", "A CALL", VALUE_RATE, ANYWHERE, 0, COUNTER(mean)},
    {"total", "TOTAL", VALUE_COUNT, ANYWHERE, 1, COUNTER(total)},
    {"count", "CALLS", VALUE_COUNT, ANYWHERE, 1, COUNTER(calls)},
    {0},
};

static const struct table_column comparison_columns[] = {
    {"name", "NAME", VALUE_TEXT, ANYWHERE, 0, BOTH(text),
     .name_offset = offsetof(struct comparison, name)},
    {"kind", "KIND", VALUE_TEXT, ANYWHERE, 0, BOTH(kind)},
    {"verdict", "VERDICT", VALUE_TEXT, ANYWHERE, 0, BOTH(verdict)},
    {"base_count", "CALLS", VALUE_COUNT, ANYWHERE, 0, BOTH(count[0])},
    {"new_count", "NEW", VALUE_COUNT, ANYWHERE, 0, BOTH(count[1])},
    {"base_p50_ns", "P50", VALUE_TIME, ANYWHERE, 0, WEIGHED(median[0])},
    {"new_p50_ns", "NEW", VALUE_TIME, ANYWHERE, 0, WEIGHED(median[1])},
    {"p50_change", "CHANGE", VALUE_SHARE, ANYWHERE, 0, WEIGHED(median_change)},
    {"base_p99_ns", "P99", VALUE_TIME, ANYWHERE, 0, WEIGHED(p99[0])},
    {"new_p99_ns", "NEW", VALUE_TIME, ANYWHERE, 0, WEIGHED(p99[1])},
    {"p99_change", "CHANGE", VALUE_SHARE, ANYWHERE, 0, WEIGHED(p99_change)},
    {"base_total_ns", "", VALUE_TIME, IN_DATA, 0, BOTH(total[0])},
    {"new_total_ns", "", VALUE_TIME, IN_DATA, 0, BOTH(total[1])},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, BOTH(estimated)},
    {0},
};

static const struct table_column sample_columns[] = {
    {"function", "FUNCTION", VALUE_TEXT, ANYWHERE, 0, FUNCTION(text),
     .name_offset = offsetof(struct function_row, name)},
    {"self", "SAMPLES", VALUE_COUNT, ANYWHERE, 2, FUNCTION(self)},
    {"total", "", VALUE_COUNT, IN_DATA | IN_LINE, 0, FUNCTION(total)},
    {"self_share", "SELF", VALUE_SHARE, ANYWHERE, 0, FUNCTION(self_share)},
    {"total_share", "TOTAL", VALUE_SHARE, ANYWHERE, 0, FUNCTION(total_share)},
    {"self_ns", "", VALUE_TIME, IN_DATA, 0, FUNCTION(self_time)},
    {"total_ns", "", VALUE_TIME, IN_DATA, 0, FUNCTION(total_time)},
    {"where", "WHERE", VALUE_TEXT, IN_LINE | IN_REPORT | IN_SCREEN, 1, FUNCTION(where)},
    {"file", "", VALUE_TEXT, IN_DATA, 0, FUNCTION(file)},
    {"line", "", VALUE_TEXT, IN_DATA, 0, FUNCTION(place)},
    {"partial", "", VALUE_FLAG, IN_DATA, 0, FUNCTION(partial)},
    {0},
};

static const struct table_column thread_columns[] = {
    {"name", "THREAD", VALUE_TEXT, ANYWHERE, 0, THREAD(name)},
    {"tid", "TID", VALUE_COUNT, IN_DATA | IN_LINE | IN_REPORT, 0, THREAD(tid)},
    {"watched_ns", "", VALUE_TIME, IN_DATA, 0, THREAD(watched)},
    {"running_ns", "CPU TIME", VALUE_TIME, IN_DATA | IN_REPORT | IN_SCREEN, 4, THREAD(running)},
    {"running", "ON CPU", VALUE_SHARE, ANYWHERE, 0, THREAD(running_share)},
    {"ready", "READY", VALUE_SHARE, ANYWHERE, 2, THREAD(ready_share)},
    {"waiting", "WAITING", VALUE_SHARE, ANYWHERE, 0, THREAD(waiting_share)},
    {"switch_rate", "SWITCH/s", VALUE_RATE, ANYWHERE, 0, THREAD(switch_rate)},
    {"samples", "", VALUE_COUNT, IN_DATA, 0, THREAD(samples)},
    {"sample_hz", "SAMPLE Hz", VALUE_RATE, IN_DATA | IN_REPORT | IN_SCREEN, 3, THREAD(sample_rate)},
    {"waiting_in", "MOSTLY WAITING IN", VALUE_TEXT, ANYWHERE, 1, THREAD(waiting_in)},
    {0},
};

static const struct table_column lock_columns[] = {
    {"name", "LOCK", VALUE_TEXT, ANYWHERE, 0, LOCK(name)},
    {"count", "TAKEN", VALUE_COUNT, ANYWHERE, 0, LOCK(count)},
    {"contended", "", VALUE_COUNT, IN_DATA | IN_LINE, 0, LOCK(contended)},
    {"contended_share", "WAITED", VALUE_SHARE, IN_REPORT | IN_SCREEN, 0, LOCK(contended_share)},
    {"wait_ns", "WAIT", VALUE_TIME, ANYWHERE, 0, LOCK(wait)},
    {"wait_max_ns", "MAX WAIT", VALUE_TIME, ANYWHERE, 1, LOCK(wait_longest)},
    {"hold_ns", "HOLD", VALUE_TIME, ANYWHERE, 0, LOCK(hold)},
    {"hold_mean_ns", "MEAN HOLD", VALUE_TIME, IN_SCREEN, 3, LOCK(hold_mean)},
    {"hold_max_ns", "MAX HOLD", VALUE_TIME, ANYWHERE, 2, LOCK(hold_longest)},
    {"line", "", VALUE_TEXT, IN_DATA, 0, LOCK(place)},
    {0},
};

static const struct table_column block_columns[] = {
    {"name", "CONTENDED LOCK", VALUE_TEXT, ANYWHERE, 0, BLOCK(name)},
    {"waiter", "WAITER", VALUE_TEXT, ANYWHERE, 0, BLOCK(waiter)},
    {"holder", "HOLDER", VALUE_TEXT, ANYWHERE, 0, BLOCK(holder)},
    {"count", "WAITS", VALUE_COUNT, ANYWHERE, 1, BLOCK(count)},
    {"wait_ns", "WAIT", VALUE_TIME, ANYWHERE, 0, BLOCK(wait)},
    {"wait_max_ns", "MAX WAIT", VALUE_TIME, ANYWHERE, 2, BLOCK(longest)},
    {"state", "STATE", VALUE_TEXT, ANYWHERE, 0, BLOCK(state)},
    {0},
};

static const struct table_column pool_columns[] = {
    {"name", "POOL", VALUE_TEXT, ANYWHERE, 0, POOL(name)},
    {"live_bytes", "LIVE", VALUE_BYTES, ANYWHERE, 0, POOLED(live)},
    {"live_count", "BLOCKS", VALUE_COUNT, ANYWHERE, 1, POOLED(live_count)},
    {"peak_bytes", "PEAK", VALUE_BYTES, ANYWHERE, 0, POOLED(peak)},
    {"bytes", "ALLOCATED", VALUE_BYTES, ANYWHERE, 2, POOLED(bytes)},
    {"count", "CALLS", VALUE_COUNT, ANYWHERE, 3, POOLED(count)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, POOL(estimated)},
    {"note", "NOTE", VALUE_TEXT, ANYWHERE, 1, POOL(note)},
    {0},
};

static const struct table_column allocation_columns[] = {
    {"site", "ALLOCATED AT", VALUE_TEXT, IN_DATA, 0, HOARD(site)},
    {"at", "ALLOCATED AT", VALUE_TEXT, IN_LINE | IN_REPORT | IN_SCREEN, 0, HOARD(brief)},
    {"pool", "POOL", VALUE_TEXT, IN_DATA | IN_LINE | IN_REPORT, 0, HOARD(name)},
    {"live_bytes", "NOT FREED", VALUE_BYTES, ANYWHERE, 0, HOARDED(live)},
    {"live_count", "BLOCKS", VALUE_COUNT, ANYWHERE, 1, HOARDED(live_count)},
    {"bytes", "ALLOCATED", VALUE_BYTES, ANYWHERE, 0, HOARDED(bytes)},
    {"count", "CALLS", VALUE_COUNT, ANYWHERE, 2, HOARDED(count)},
    {"zone", "ZONE", VALUE_TEXT, ANYWHERE, 1, HOARD(zone), .optional = true},
    {"stack", "", VALUE_TEXT, IN_DATA, 0, HOARD(stack)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, HOARD(estimated)},
    {0},
};

static const struct table_column event_columns[] = {
    {"id", "EVENT", VALUE_COUNT, IN_DATA | IN_REPORT, 0, EVENT(id)},
    {"depth", "", VALUE_COUNT, IN_DATA, 0, EVENT(depth)},
    {"queue", "", VALUE_TEXT, IN_DATA, 0, EVENT(queue)},
    {"start_ns", "", VALUE_TIME, IN_DATA, 0, EVENT(offset)},
    {"time_ns", "TIME", VALUE_TIME, IN_DATA | IN_REPORT, 0, EVENT(time),
     .estimate_offset = offsetof(struct event, estimated)},
    {"line", "ACTION", VALUE_TEXT, IN_REPORT, 0, EVENT(line)},
    {"class", "", VALUE_TEXT, IN_DATA, 0, EVENT(class)},
    {"name", "", VALUE_TEXT, IN_DATA, 0, EVENT(name)},
    {"command", "", VALUE_TEXT, IN_DATA, 0, EVENT(command)},
    {"arguments", "", VALUE_TEXT, IN_DATA, 0, EVENT(arguments)},
    {"pipeline", "", VALUE_TEXT, IN_DATA, 0, EVENT(pipeline)},
    {"shaders", "", VALUE_TEXT, IN_DATA, 0, EVENT(shaders)},
    {"attachments", "", VALUE_TEXT, IN_DATA, 0, EVENT(attachments)},
    {"statistics", "", VALUE_TEXT, IN_DATA, 0, EVENT(statistics)},
    {"bytes", "", VALUE_BYTES, IN_DATA, 0, EVENT(bytes)},
    {"continued", "", VALUE_FLAG, IN_DATA, 0, EVENT(continued)},
    {"abridged", "", VALUE_FLAG, IN_DATA, 0, EVENT(abridged)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, EVENT(estimated)},
    {0},
};

static const struct table_column device_columns[] = {
    {"name", "DEVICE", VALUE_TEXT, ANYWHERE, 1, BOARD(name)},
    {"index", "INDEX", VALUE_COUNT, ANYWHERE, 0, READING(INDEX)},
    {"uuid", "", VALUE_TEXT, IN_DATA, 0, BOARD(uuid)},
    {"utilisation", "UTIL", VALUE_SHARE, ANYWHERE, 0, READING(UTILISATION)},
    {"memory_used", "MEMORY", VALUE_BYTES, ANYWHERE, 0, READING(MEMORY_USED)},
    {"memory_total", "OF", VALUE_BYTES, ANYWHERE, 1, READING(MEMORY_TOTAL)},
    {"temperature_c", "TEMP C", VALUE_COUNT, ANYWHERE, 0, READING(TEMPERATURE)},
    {"power_w", "WATTS", VALUE_COUNT, ANYWHERE, 0, READING(POWER)},
    {"power_limit_w", "LIMIT", VALUE_COUNT, IN_DATA | IN_SCREEN, 4, READING(POWER_LIMIT)},
    {"sm_clock_mhz", "SM MHz", VALUE_COUNT, ANYWHERE, 1, READING(SM_CLOCK)},
    {"memory_clock_mhz", "MEM MHz", VALUE_COUNT, IN_DATA | IN_SCREEN, 5, READING(MEMORY_CLOCK)},
    {"sm_active", "SM", VALUE_SHARE, ANYWHERE, 3, READING(SM_ACTIVE)},
    {"sm_occupancy", "OCCUP", VALUE_SHARE, ANYWHERE, 3, READING(SM_OCCUPANCY)},
    {"tensor_active", "TENSOR", VALUE_SHARE, ANYWHERE, 3, READING(TENSOR_ACTIVE)},
    {"dram_active", "DRAM", VALUE_SHARE, ANYWHERE, 3, READING(DRAM_ACTIVE)},
    {"pcie_sent", "PCIe OUT", VALUE_TRAFFIC, IN_DATA | IN_LINE | IN_SCREEN, 4, READING(PCIE_SENT)},
    {"pcie_received", "PCIe IN", VALUE_TRAFFIC, IN_DATA | IN_LINE | IN_SCREEN, 4,
     READING(PCIE_RECEIVED)},
    {"nvlink_sent", "NVLINK OUT", VALUE_TRAFFIC, IN_DATA | IN_LINE | IN_SCREEN, 6,
     READING(NVLINK_SENT)},
    {"nvlink_received", "NVLINK IN", VALUE_TRAFFIC, IN_DATA | IN_LINE | IN_SCREEN, 6,
     READING(NVLINK_RECEIVED)},
    {"throttle", "THROTTLE", VALUE_TEXT, ANYWHERE, 2, BOARD(throttle)},
    {"xid_errors", "XIDS", VALUE_COUNT, ANYWHERE, 5, BOARD(xid_errors)},
    {"last_xid", "", VALUE_COUNT, IN_DATA, 0, BOARD(last_xid)},
    {"users", "", VALUE_TEXT, IN_DATA | IN_LINE, 0, BOARD(users)},
    {0},
};

static const struct table_column status_columns[] = {
    {"name", "PROCESS", VALUE_TEXT, ANYWHERE, 0, PROCESS(name)},
    {"state", "STATE", VALUE_TEXT, ANYWHERE, 0, PROCESS(state)},
    {"events", "EVENTS", VALUE_COUNT, ANYWHERE, 0, PROCESS(events)},
    {"overhead", "OVERHEAD", VALUE_SHARE, ANYWHERE, 0, PROCESS(overhead),
     .estimate_offset = offsetof(struct process_row, estimated)},
    {"ring_fill", "RING", VALUE_SHARE, ANYWHERE, 0, PROCESS(fill)},
    {"lag_ns", "LAG", VALUE_TIME, ANYWHERE, 0, PROCESS(lag)},
    {"lost", "LOST", VALUE_COUNT, ANYWHERE, 0, PROCESS(lost)},
    {"overhead_estimated", "", VALUE_FLAG, IN_DATA, 0, PROCESS(estimated)},
    {0},
};

static const struct table_column message_columns[] = {
    {"thread", "THREAD", VALUE_TEXT, ANYWHERE, 0, TEXT(thread)},
    {"text", "TEXT", VALUE_TEXT, ANYWHERE, 0, TEXT(text)},
    {0},
};

static const struct table_column open_columns[] = {
    {"thread", "STILL OPEN ON", VALUE_TEXT, ANYWHERE, 0, OPEN(thread)},
    {"name", "NAME", VALUE_TEXT, ANYWHERE, 0, OPEN(name),
     .name_offset = offsetof(struct unfinished, named)},
    {"kind", "", VALUE_TEXT, IN_DATA, 0, OPEN(kind)},
    {"launched_by", "LAUNCHED BY", VALUE_TEXT, ANYWHERE, 0, OPEN(launcher), .optional = true},
    {"launched_in", "IN", VALUE_TEXT, ANYWHERE, 0, OPEN(zone), .optional = true},
    {0},
};

#define ROWS(member) #member, offsetof(struct stats, member)

const struct table tables[TYPE_COUNT] = {
    [TYPE_STATUS] = {"status", status_columns, ROWS(processes), 0},
    [TYPE_ZONE] = {"zone", zone_columns, ROWS(zones), 10},
    [TYPE_GPU] = {"gpu", queue_columns, ROWS(queues), 0},
    [TYPE_FRAME] = {"frame", frame_columns, ROWS(frames), 0},
    [TYPE_PLOT] = {"plot", plot_columns, ROWS(plots), 0},
    [TYPE_VERDICT] = {"verdict", verdict_columns, ROWS(verdicts), 0},
    [TYPE_IDLE] = {"idle", idle_columns, "idle", offsetof(struct stats, idles), 5},
    [TYPE_KERNEL] = {"kernel", kernel_columns, ROWS(kernels), 10},
    [TYPE_STALL] = {"stall", stall_columns, ROWS(stalls), 10},
    [TYPE_DEVICE] = {"device", device_columns, "devices", offsetof(struct stats, boards), 0},
    [TYPE_COMMAND] = {"command", command_columns, ROWS(commands), 0},
    [TYPE_STATISTIC] = {"statistic", statistic_columns, "statistics",
                        offsetof(struct stats, counters), 0},
    [TYPE_SAMPLE] = {"sample", sample_columns, "samples", offsetof(struct stats, functions), 10},
    [TYPE_THREAD] = {"thread", thread_columns, ROWS(threads), 10},
    [TYPE_LOCK] = {"lock", lock_columns, ROWS(locks), 10},
    [TYPE_BLOCK] = {"block", block_columns, ROWS(blocks), 10},
    [TYPE_POOL] = {"pool", pool_columns, ROWS(pools), 0},
    [TYPE_ALLOCATION] = {"allocation", allocation_columns, "allocations",
                         offsetof(struct stats, hoards), 10},
    [TYPE_MESSAGE] = {.type = "message", .columns = message_columns, .report_key = "messages"},
    [TYPE_ALERT] = {.type = "alert", .columns = message_columns + 1},
};

const struct table open_table = {.type = "open", .columns = open_columns};
const struct table event_table = {.type = "event", .columns = event_columns};
const struct table comparison_table = {.type = "change", .columns = comparison_columns};
