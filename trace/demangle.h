#ifndef TRACE_DEMANGLE_H
#define TRACE_DEMANGLE_H

/* A copy of `symbol`, as C++ source would spell it if it is a mangled name. */
char *demangle(const char *symbol);

/* A demangled name without its namespaces, return type and parameters. */
char *demangle_brief(const char *name);

#endif
