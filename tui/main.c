#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "transport/libraries.h"
#include "tui/commands.h"
#include "tui/progress.h"

#define WATCHING (TAKES_RECORDS | TAKES_FORMAT | TAKES_ROWS | TAKES_SETTINGS | TAKES_MEMORY)

enum operands {
    OPERANDS_NONE,
    OPERANDS_ANY,
    OPERANDS_SOME
};

static const struct command {
    const char *name;
    const char *usage;
    const char *summary;
    unsigned takes;
    enum operands operands;
    int (*run)(const struct options *options);
} commands[] = {
    {"", "[TARGET...]", "watch running processes; with no target, all of yours", WATCHING,
     OPERANDS_ANY, command_watch},
    {"run", "-- COMMAND...", "start a program and watch it and its children",
     WATCHING | TAKES_PROGRAM | TAKES_PROGRAM_OUTPUT, OPERANDS_SOME, command_watch},
    {"exec", "-- COMMAND...", "become a program, ready to be watched later",
     TAKES_SETTINGS | TAKES_PROGRAM, OPERANDS_SOME, command_exec},
    {"record", "-o FILE (-- COMMAND... | TARGET...)", "write a capture",
     TAKES_CAPTURE | TAKES_SETTINGS | TAKES_MEMORY, OPERANDS_SOME, command_record},
    {"view", "FILE...", "explore captures", TAKES_MEMORY, OPERANDS_SOME, command_view},
    {"report", "FILE...", "print summary tables of captures",
     TAKES_FORMAT | TAKES_ROWS | TAKES_FRAME | TAKES_MEMORY, OPERANDS_SOME, command_report},
    {"export", "FILE... --format FORMAT -o OUT", "convert captures for other tools",
     TAKES_EXPORT | TAKES_MEMORY, OPERANDS_SOME, command_export},
    {"ls", "", "list profiled processes", TAKES_FORMAT, OPERANDS_NONE, command_ls},
    {"diff", "BASE NEW", "compare two captures", TAKES_FORMAT | TAKES_COMPARISON | TAKES_MEMORY,
     OPERANDS_SOME, command_diff},
    {"set", "TARGET [KEY=VALUE...]", "change settings, and print those in force", 0, OPERANDS_SOME,
     command_set},
};

static void print_usage(FILE *stream, const struct command *command)
{
    fprintf(stream, "Usage: zonetop %s%s[OPTION...] %s\n", command->name, *command->name ? " " : "",
            command->usage);
}

static void print_help(const struct command *command)
{
    print_usage(stdout, command);
    printf("%c%s.\n", g_ascii_toupper(*command->summary), command->summary + 1);
    if (command == commands) {
        printf("A TARGET is a pid or a process name.\n\nCommands:\n");
        for (size_t i = 1; i < G_N_ELEMENTS(commands); i++)
            printf("  %-7s %-36s %s\n", commands[i].name, commands[i].usage, commands[i].summary);
    }
    printf("\nOptions:\n");
    options_print_help(command->takes);
    if (command->takes & TAKES_SETTINGS || command->run == command_set) {
        printf("\nSettings, which ZONETOP_<KEY> in a program's environment also gives:\n");
        for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
            const struct setting *setting = &setting_table[id];
            char initial[SETTING_TEXT_SIZE];
            setting_format(id, setting->initial, initial);
            printf("  %-9s %s\n  %9s %s (default %s)\n", setting->key, setting->help, "",
                   setting->accepts, initial);
        }
    }
    printf("\nSee zonetop(1).\n");
}

static bool operands_fit(const struct command *command, const struct options *options)
{
    bool program = options->program && *options->program;
    if (command->operands == OPERANDS_NONE && *options->operands)
        complain("unexpected argument '%s'", *options->operands);
    else if (program && *options->operands)
        complain("give either a command or targets, not both");
    else if (command->operands == OPERANDS_SOME && !program && !*options->operands)
        complain("%s needs more arguments", command->name);
    else
        return true;
    return false;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    const struct command *command = commands;
    for (size_t i = 1; argc > 1 && i < G_N_ELEMENTS(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            command = &commands[i];
    int skip = command != commands;

    struct options options;
    if (!options_parse(&options, command->takes, argc - skip, argv + skip) ||
        (!options.help && !options.version && !operands_fit(command, &options))) {
        print_usage(stderr, command);
        return EXIT_USAGE;
    }
    progress_watch_imports();
    int status = EXIT_SUCCESS;
    const char *error = NULL;
    if (options.help)
        print_help(command);
    else if (options.version)
        puts("zonetop " VERSION);
    else if (command->run == command_exec || !(error = libraries_load_lz4()))
        status = command->run(&options);
    if (!error && (fflush(stdout) || ferror(stdout)))
        error = g_strconcat("cannot write the output: ", g_strerror(errno), NULL);
    if (error)
        complain("%s", error);
    return error ? EXIT_FAILURE : status;
}
