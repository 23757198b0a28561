/* On x86-64 a type of more than 16 bytes comes back in memory. A smaller one comes back in halves of 8 bytes: one that
 * holds only reals in the next of xmm0 and xmm1, and any other in the next of rax and rdx. Without the components'
 * types the layout has to be inferred, from which registers the function sets and what the values look like. */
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

enum look { ZERO, SMALL, LARGE };

/* As a real(4), or as the upper half of a real(8), a SMALL word would be subnormal or a NaN with a payload. */
static enum look look_of(uint32_t word)
{
    return word == 0 ? ZERO : word < 1 << 20 || word > 0xfff80000 ? SMALL : LARGE;
}

static bool holds_integer(const struct value *value, size_t half)
{
    enum look low = look_of(value->words[2 * half]), high = look_of(value->words[2 * half + 1]);
    return high == SMALL || (low == SMALL && high == ZERO);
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

/* How many words of the result in this layout look like the arguments'; -1 if the layout is impossible. */
static int try_layout(const struct evidence *evidence, const int layout[2], struct value *result)
{
    uint64_t halves[2] = {evidence->registers[layout[0]], evidence->registers[layout[1]]};
    *result = (struct value){{0}};
    memcpy(result, halves, evidence->size);
    for (size_t half = 0; 8 * half < evidence->size; half++)
        if (!evidence->set[layout[half]] ||
            (layout[half] >= XMM0 && (evidence->size % 4 != 0 || holds_integer(&evidence->a, half) ||
                                      holds_integer(&evidence->b, half) || holds_integer(result, half))))
            return -1;
    int score = 0;
    for (size_t i = 0; 4 * i < evidence->size; i++) {
        enum look look = look_of(result->words[i]);
        bool low_bits = i % 2 == 0 && look_of(result->words[i + 1]) == LARGE && look != SMALL; /* Of a real(8). */
        score += low_bits || look == look_of(evidence->a.words[i]) || look == look_of(evidence->b.words[i]);
    }
    return score;
}

static farspan_status call_in_registers(void (*function)(void), const void *a, const void *b, size_t size, void *result)
{
    static const int layouts[][2] = {{RAX, RDX}, {XMM0, XMM1}, {RAX, XMM0}, {XMM0, RAX}};
    enum { LAYOUTS = sizeof layouts / sizeof *layouts };
    struct evidence evidence = {.size = size};
    memcpy(&evidence.a, a, size);
    memcpy(&evidence.b, b, size);
    collect(function, &evidence);
    struct value results[LAYOUTS];
    int scores[LAYOUTS], best = 0;
    for (int i = 0; i < LAYOUTS; i++) {
        scores[i] = try_layout(&evidence, layouts[i], &results[i]);
        best = scores[i] > scores[best] ? i : best;
    }
    bool certain = scores[best] >= 0;
    for (int i = 0; i < LAYOUTS; i++)
        certain = certain && (scores[i] < scores[best] || memcmp(&results[i], &results[best], size) == 0);
    /* Unoptimised code moves a result through both kinds of register. */
    if (scores[0] >= 0 && scores[1] >= 0 && memcmp(&results[0], &results[1], size) == 0) {
        best = 0;
        certain = true;
    }
    if (!certain)
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED,
                            "gfortran does not say in which registers the operation returns its %zu bytes; add "
                            "components until the type has more than 16",
                            size);
    memcpy(result, &results[best], size);
    return FARSPAN_OK;
}

farspan_status fsp_caf_call_returning(void (*function)(void), const void *a, const void *b, size_t size, void *result)
{
    if (size <= sizeof(struct value))
        return call_in_registers(function, a, b, size, result);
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
