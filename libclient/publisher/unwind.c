/* libdw's own unwinder parses the rules again at every frame. This keeps them (images.c), and
 * follows only the registers that compilers base a frame on. */
#include "libclient/publisher/unwind.h"

#include <dwarf.h>
#include <string.h>

/* DWARF's numbers. A return address may carry a signature in its upper bits. */
#ifdef __aarch64__
enum {
    REGISTER_FP = 29,
    REGISTER_LINK = 30,
    REGISTER_SP = 31,
    REGISTER_PC = 32
};
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#else
enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_LINK = -1
};
#define ADDRESS_MASK UINT64_MAX
#endif

#define OPERANDS 8

/* As a register's value, 0 is unknown. So it is here. */
static uint64_t load(const struct unwinder *unwinder, uint64_t address)
{
    uint64_t word = 0;
    if (unwinder->size >= sizeof word && address - unwinder->base <= unwinder->size - sizeof word)
        memcpy(&word, unwinder->stack + (address - unwinder->base), sizeof word);
    return word;
}

static uint64_t register_plus(const struct registers *all, int64_t number, uint64_t offset)
{
    uint64_t value = number == REGISTER_SP     ? all->sp
                     : number == REGISTER_FP   ? all->fp
                     : number == REGISTER_PC   ? all->pc
                     : number == REGISTER_LINK ? all->link
                                               : 0;
    return value ? value + offset : 0;
}

/* What the rules for PLT entries use. */
static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    if (atom == DW_OP_plus)
        *left += right;
    else if (atom == DW_OP_and)
        *left &= right;
    else if (atom == DW_OP_ge)
        *left = *left >= right;
    else if (atom == DW_OP_shl)
        *left <<= right % 64;
    else
        return false;
    return true;
}

static uint64_t evaluate(const struct unwinder *unwinder, const Dwarf_Op *op, size_t count,
                         uint64_t frame)
{
    uint64_t operands[OPERANDS] = {0};
    uint64_t *top = operands;
    for (const Dwarf_Op *end = op + count; op < end; op++) {
        uint8_t atom = op->atom;
        bool known = true;
        if (top == operands + OPERANDS - 1)
            return 0;
        if (atom == DW_OP_call_frame_cfa)
            *++top = frame;
        else if (atom == DW_OP_bregx)
            known = (*++top = register_plus(&unwinder->registers, (int64_t)op->number,
                                            op->number2)) != 0;
        else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
            known =
                (*++top = register_plus(&unwinder->registers, atom - DW_OP_breg0, op->number)) != 0;
        else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
            *++top = atom - DW_OP_lit0;
        else if (atom == DW_OP_plus_uconst)
            *top += op->number;
        else if (atom == DW_OP_deref)
            known = (*top = load(unwinder, *top)) != 0;
        else if (atom != DW_OP_stack_value &&
                 (known = top > operands && combine(atom, top - 1, *top)))
            top--;
        if (!known)
            return 0;
    }
    return *top;
}

/* The caller's value of a register that is `now`. */
static uint64_t recover(const struct unwinder *unwinder, Dwarf_Frame *rules, int number,
                        uint64_t frame, uint64_t now, bool *undefined)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops;
    size_t count;
    if (libraries.dwarf_frame_register(rules, number, room, &ops, &count))
        return 0;
    *undefined = !count && ops;
    if (!count)
        return ops ? 0 : now;
    uint64_t result = evaluate(unwinder, ops, count, frame);
    if (ops[count - 1].atom == DW_OP_stack_value)
        return result;
    /* In an epilogue, the rules still give the place that the register was popped from. */
    return result && result < unwinder->registers.sp && number == REGISTER_FP
               ? now
               : load(unwinder, result);
}

enum unwound unwind_step(struct unwinder *unwinder, Dwarf_Frame *rules)
{
    const struct registers *now = &unwinder->registers;
    bool handler = false;
    bool undefined = false;
    Dwarf_Op *ops;
    size_t count;
    int returns = rules ? libraries.dwarf_frame_info(rules, NULL, NULL, &handler) : -1;
    if (returns < 0 || libraries.dwarf_frame_cfa(rules, &ops, &count))
        return UNWOUND_FAILED;
    uint64_t frame = evaluate(unwinder, ops, count, 0);
    struct registers caller = {
        .sp = frame, .fp = recover(unwinder, rules, REGISTER_FP, frame, now->fp, &undefined)};
    caller.pc = recover(unwinder, rules, returns, frame, now->link, &undefined) & ADDRESS_MASK;
    if (undefined)
        return UNWOUND_OUTERMOST;
    if (!caller.pc || frame < now->sp + !now->link)
        return UNWOUND_FAILED;
    unwinder->registers = caller;
    unwinder->exact = handler;
    return UNWOUND_CALLER;
}
