/* Parses the text of a Chrome trace, piece by piece, into a store. */
#ifndef TRACE_IMPORT_JSON_H
#define TRACE_IMPORT_JSON_H

#include "trace/import_store.h"

struct parser;

struct parser *parser_new(struct store *store);
void parser_free(struct parser *parser);

/* Both return NULL, or why nothing more can be read, which lasts as long as the parser. */
const char *parser_feed(struct parser *parser, const char *text, size_t size);
const char *parser_finish(const struct parser *parser);

/* How many bytes have been read, or where the reading failed. */
uint64_t parser_offset(const struct parser *parser);

#endif
