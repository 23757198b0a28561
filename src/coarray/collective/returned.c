/* On x86-64 a type of more than 16 bytes comes back in memory, and so does any with -fpcc-struct-return. Otherwise it
 * comes back in halves of 8 bytes: one that holds only reals in the next of xmm0 and xmm1, and any other in the next of
 * rax and rdx. Without the components' types, that layout is found by ruling out the others. Nothing is guessed. */
#include "returned.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __x86_64__

enum { RAX, RDX, XMM0, XMM1, REGISTERS };

/* Loads the four registers from `registers`, calls function(a, b), and stores them back. */
void fsp_caf_probe(const void *a, const void *b, void (*function)(void), uint64_t registers[REGISTERS]);
__asm__(".pushsection .text\n"
        ".globl fsp_caf_probe\n"
        ".hidden fsp_caf_probe\n"
        ".type fsp_caf_probe, @function\n"
        "fsp_caf_probe:\n"
        ".cfi_startproc\n"
        "    push %rcx\n"
        ".cfi_adjust_cfa_offset 8\n"
        "    mov %rdx, %r11\n"
        "    mov (%rcx), %rax\n"
        "    mov 8(%rcx), %rdx\n"
        "    movq 16(%rcx), %xmm0\n"
        "    movq 24(%rcx), %xmm1\n"
        "    call *%r11\n"
        "    pop %rcx\n"
        ".cfi_adjust_cfa_offset -8\n"
        "    mov %rax, (%rcx)\n"
        "    mov %rdx, 8(%rcx)\n"
        "    movq %xmm0, 16(%rcx)\n"
        "    movq %xmm1, 24(%rcx)\n"
        "    ret\n"
        ".cfi_endproc\n"
        ".size fsp_caf_probe, . - fsp_caf_probe\n"
        ".popsection");

struct value {
    _Alignas(16) uint32_t words[4];
};

/* Read as reals of either kind, the half would hold one far into the subnormal range. */
static bool holds_integer(const struct value *value, size_t half)
{
    uint32_t low = value->words[2 * half], high = value->words[2 * half + 1];
    return high ? high < 1 << 20 || high > 0xfff80000 : low > 0 && low < 1 << 20;
}

struct evidence {
    struct value a, b;
    size_t size;
    uint64_t registers[REGISTERS];
    bool set[REGISTERS]; /* It depends on neither its earlier content nor the arguments' addresses. */
};

static void collect(void (*function)(void), struct evidence *evidence)
{
    struct value elsewhere[3] = {evidence->a, evidence->b};
    const struct value *a = elsewhere, *b = elsewhere + 1;
    if ((uint8_t)((uintptr_t)a ^ (uintptr_t)&evidence->a) == 0) {
        elsewhere[2] = evidence->a;
        a = elsewhere + 2;
        b = memcpy(elsewhere, &evidence->b, sizeof *b);
    }
    uint64_t again[REGISTERS];
    memset(evidence->registers, 0x11, sizeof again);
    memset(again, 0x22, sizeof again);
    fsp_caf_probe(&evidence->a, &evidence->b, function, evidence->registers);
    fsp_caf_probe(a, b, function, again);
    /* Only a half's first component is sure not to be padding. */
    for (int r = 0; r < REGISTERS; r++)
        evidence->set[r] = ((evidence->registers[r] ^ again[r]) & (r < XMM0 ? UINT8_MAX : UINT32_MAX)) == 0;
}

static bool fits_layout(const struct evidence *evidence, const int layout[2], struct value *result)
{
    uint64_t halves[2] = {evidence->registers[layout[0]], evidence->registers[layout[1]]};
    *result = (struct value){{0}};
    memcpy(result, halves, evidence->size);
    for (size_t half = 0; 8 * half < evidence->size; half++)
        if (!evidence->set[layout[half]] ||
            (layout[half] >= XMM0 &&
             (evidence->size % 4 != 0 || holds_integer(&evidence->a, half) || holds_integer(&evidence->b, half))))
            return false;
    return true;
}

/* A function that takes no place for its result reads that place as its first argument, and leaves it alone. */
static bool returns_in_memory(void (*function)(void), const struct evidence *evidence, struct value *result)
{
    for (uint32_t flip = 0; flip <= 1; flip++) {
        struct value before = evidence->a;
        before.words[0] ^= flip;
        *result = before;
        uint64_t registers[REGISTERS] = {[RDX] = (uintptr_t)&evidence->b};
        fsp_caf_probe(result, &evidence->a, function, registers);
        if (registers[RAX] != (uintptr_t)result)
            return false;
        if (memcmp(result, &before, evidence->size) != 0)
            return true;
    }
    return false;
}

static bool find_in_registers(void (*function)(void), struct evidence *evidence, struct value *result)
{
    static const int layouts[][2] = {{RAX, RDX}, {XMM0, XMM1}, {RAX, XMM0}, {XMM0, RAX}};
    collect(function, evidence);
    bool found = false;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        struct value candidate;
        if (!fits_layout(evidence, layouts[i], &candidate))
            continue;
        if (found && memcmp(&candidate, result, evidence->size) != 0)
            return false;
        *result = candidate;
        found = true;
    }
    return found;
}

static farspan_status call_for_small(void (*function)(void), const void *a, const void *b, size_t size, void *result)
{
    struct evidence evidence = {.size = size};
    struct value value;
    memcpy(&evidence.a, a, size);
    memcpy(&evidence.b, b, size);
    if (!returns_in_memory(function, &evidence, &value) && !find_in_registers(function, &evidence, &value))
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED,
                            "gfortran does not say in which registers the operation returns a type of %zu bytes; "
                            "compile with -fpcc-struct-return, or add components until the type has more than 16",
                            size);
    memcpy(result, &value, size);
    return FARSPAN_OK;
}

farspan_status fsp_caf_call_returning(void (*function)(void), const void *a, const void *b, size_t size, void *result)
{
    if (size <= sizeof(struct value))
        return call_for_small(function, a, b, size, result);
    ((void (*)(void *, const void *, const void *))function)(result, a, b);
    return FARSPAN_OK;
}

#else

farspan_status fsp_caf_call_returning(void (*function)(void), const void *a, const void *b, size_t size, void *result)
{
    (void)function, (void)a, (void)b, (void)size, (void)result;
    return farspan_fail(FARSPAN_ERR_UNSUPPORTED, "a derived type can be reduced only on x86-64");
}

#endif
