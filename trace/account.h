/* Adds spans to the current tally. */
#ifndef TRACE_ACCOUNT_H
#define TRACE_ACCOUNT_H

#include "trace/walk.h"

struct account *account_new(void);

/* `bias` is what timing adds to a sampled call's length. */
void account_span(struct trace *trace, const struct span *span, double bias);

/* A GPU item, which also counts towards the zones that it was launched in. */
void account_item(struct trace *trace, const struct walk *walk, const struct span *span);
void account_action(struct trace *trace, const struct walk *walk, const struct span *span);

/* Plain calls are summed apart, and reach the tally with account_settle(). */
void account_calls(struct trace *trace, const struct plain_call *calls, size_t count);
void account_settle(struct trace *trace);

#endif
