#include "gpu/vulkan/commands.h"

#include "gpu/module.h"

const struct command_traits commands[COMMAND_NONE] = {
    [COMMAND_SUBMIT] = {"submission", "vkQueueSubmit draws dispatches barriers binds passes copies",
                        CLASS_SUBMISSION},
#define X(name, class, arguments)                                                                  \
    [COMMAND_##name] = {"vk" #name, "vk" #name " " arguments, CLASS_##class},
    COMMANDS(X)
#undef X
};

static uint16_t site(enum site_kind kind, enum command command, const char *name)
{
    static _Atomic uint16_t known[SITE_KIND_LIMIT][COMMAND_NONE];
    if (!RELAXED(known[kind][command]))
        SET_RELAXED(known[kind][command], (uint16_t)backend->site(kind, name, "", 0));
    return RELAXED(known[kind][command]);
}

uint16_t commands_site(enum command command)
{
    return site(SITE_GPU, command, commands[command].name);
}

uint16_t commands_template(enum command command)
{
    return command == COMMAND_NONE ? 0 : site(SITE_LABEL, command, commands[command].template);
}

void commands_count(enum command command, uint32_t times, struct summary *summary)
{
    static const uint8_t places[CLASS_LIMIT] = {
        [CLASS_DRAW] = SUMMARY_DRAWS,      [CLASS_DISPATCH] = SUMMARY_DISPATCHES,
        [CLASS_RAYS] = SUMMARY_DISPATCHES, [CLASS_BARRIER] = SUMMARY_BARRIERS,
        [CLASS_STATE] = SUMMARY_BINDS,     [CLASS_PASS] = SUMMARY_PASSES,
        [CLASS_COPY] = SUMMARY_COPIES};
    backend->count(site(SITE_COMMAND, command, commands[command].name), times);
    if (commands[command].class != CLASS_BUFFER && command != COMMAND_CmdNextSubpass &&
        command != COMMAND_CmdNextSubpass2)
        summary->count[places[commands[command].class]] += times;
}
