/* The pieces that show GPUs, in whichever view. */
#ifndef SCREEN_GPU_PANELS_H
#define SCREEN_GPU_PANELS_H

#include "tui/screen/app.h"

/* The rows of a device's queues, or of all with NONE; those with the most work first. */
GPtrArray *gpu_queues(const struct app *app, uint32_t device);

/* NULL if there has been no reading. */
const struct board_row *gpu_board(const struct app *app, const char *uuid);

void gpu_draw_depth(struct rect chart, const struct queue *queue);
void gpu_draw_verdict(const struct app *app, struct rect line, const struct verdict_row *row,
                      bool chosen);

/* A bar of what the GPU's time went on. */
void gpu_draw_shares(struct rect line, const struct verdict_row *row);

/* As many of the readings as fit, the most wanted first. Returns the lines that it used. */
int gpu_draw_readings(struct rect area, const struct board_row *row);

/* A line on a kernel's latest launch, or on copies. Takes it off the rect. */
void gpu_draw_work(struct rect *area, const struct row *row);

#endif
