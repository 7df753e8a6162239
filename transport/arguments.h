/*
 * The arguments of a GPU command. A template is the command's name and then theirs, between spaces.
 * Each takes one of six 32-bit values. A name that begins with "-" is of a signed one, with "@" of
 * the site that names an object (0 for none), and with "#" of two values, the low half first.
 */
#ifndef TRANSPORT_ARGUMENTS_H
#define TRANSPORT_ARGUMENTS_H

#include <stddef.h>
#include <stdint.h>

#define ARGUMENT_LIMIT 6
#define ARGUMENTS_TEXT_SIZE 512

/* Writes them as "name=value, name=value". */
void arguments_format(const char *template, const uint32_t value[ARGUMENT_LIMIT],
                      const char *(*site_name)(const void *context, uint32_t site),
                      const void *context, char text[ARGUMENTS_TEXT_SIZE]);

#endif
