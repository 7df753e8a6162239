#include "trace/board.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "trace/tables.h"

void board_free(struct board *board)
{
    g_free(board->uuid);
    g_free(board->name);
    g_free(board->users);
    g_free(board);
}

void board_archive(struct archive *archive, struct board *board)
{
    ARCHIVE(archive, board->is);
    archive_string(archive, &board->uuid);
    archive_string(archive, &board->name);
    archive_string(archive, &board->users);
}

struct board *board_find(const struct trace *trace, const char *uuid)
{
    for (uint32_t index = 0; index < trace->boards->len; index++)
        if (strcmp(trace_board(trace, index)->uuid, uuid) == 0)
            return trace_board(trace, index);
    return NULL;
}

static void add_reading(struct board *board, const struct record *record)
{
    g_free(board->name);
    g_free(board->users);
    board->name = record_part(record, 1);
    board->users = record_part(record, 2);
    for (int field = 0; field < DEVICE_FIELDS; field++) {
        bool known = record->field[field];
        board->is.latest[field] = known ? (double)(record->field[field] - 1) : NAN;
        board->is.sum[field] += known ? board->is.latest[field] : 0;
        board->is.readings[field] += known;
    }
    board->is.most_memory = fmax(board->is.most_memory, board->is.latest[DEVICE_MEMORY_USED]);
    board->is.throttles |= record->field[DEVICE_THROTTLE] ? record->field[DEVICE_THROTTLE] - 1 : 0;
}

void board_add_record(struct trace *trace, const struct record *record, int64_t time)
{
    g_autofree char *uuid = record_text(record);
    struct board *board = board_find(trace, uuid);
    if (record->kind == RECORD_DEVICE && !board && trace->boards->len < BOARD_LIMIT) {
        g_ptr_array_add(trace->boards, board = g_new0(struct board, 1));
        board->uuid = g_steal_pointer(&uuid);
        board->is.most_memory = NAN;
    }
    if (board && record->kind == RECORD_DEVICE) {
        add_reading(board, record);
    } else if (board) {
        board->is.last_xid = record->field[DEVICE_ERROR_XID];
        board->is.xid_count++;
        trace_log(trace, LOG_NOTICE, time, NONE,
                  g_strdup_printf("GPU %.0f (%s) reported Xid error %" PRIu64,
                                  board->is.latest[DEVICE_INDEX], board->name, board->is.last_xid));
    }
}
