/* Done here and not in the profiled program. libiberty, because __cxa_demangle gives up on names
 * over 1 KiB, which templated kernels often have. */
#include "trace/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

/* Back-references let a short name expand without end. */
#define LENGTH_LIMIT (64U << 10)

struct output {
    GString *text;
    jmp_buf too_long;
};

static void append(const char *piece, size_t length, void *context)
{
    struct output *output = context;
    g_string_append_len(output->text, piece, (gssize)length);
    if (output->text->len > LENGTH_LIMIT)
        longjmp(output->too_long, 1); /* the demanglers keep their state on the stack */
}

static int expand(const char *symbol, struct output *output)
{
    if (setjmp(output->too_long))
        return 0;
    /* Rust's older names are valid in C++ too, so it goes first. */
    if (rust_demangle_callback(symbol, 0, append, output))
        return 1;
    g_string_truncate(output->text, 0);
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, append, output);
}

char *demangle(const char *symbol)
{
    struct output output = {.text = g_string_new(NULL)};
    if (!expand(symbol, &output))
        g_string_assign(output.text, symbol);
    return g_string_free(output.text, FALSE);
}

static void drop_qualifier(GString *brief)
{
    static const char anonymous[] = "(anonymous namespace)";
    size_t length = brief->len;
    if (g_str_has_suffix(brief->str, anonymous))
        length -= strlen(anonymous);
    while (length && (g_ascii_isalnum(brief->str[length - 1]) || brief->str[length - 1] == '_'))
        length--;
    if (length == brief->len)
        g_string_append(brief, "::");
    else
        g_string_truncate(brief, length);
}

char *demangle_brief(const char *name)
{
    GString *brief = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (!depth && *at == '(' && brief->len && !g_str_has_prefix(at, "(anonymous"))
            break;
        if (g_str_has_prefix(at, "::")) {
            drop_qualifier(brief);
            at++;
        } else if (!depth && *at == ' ' &&
                   (strcmp(brief->str, "void") == 0 || g_str_has_suffix(brief->str, "::type"))) {
            g_string_truncate(brief, 0); /* a return type */
        } else {
            g_string_append_c(brief, *at);
        }
    }
    return g_string_free(brief, false);
}
