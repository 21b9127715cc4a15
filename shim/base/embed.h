/* Files that become strings at build time. The Makefile names each as a prerequisite. */
#ifndef CG_BASE_EMBED_H
#define CG_BASE_EMBED_H

/* `name` is declared, so it cannot take parentheses. NOLINTBEGIN(bugprone-macro-parentheses) */
#define CG_EMBED(name, path)                                                                       \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection\n");     \
    extern const char name[] __attribute__((visibility("hidden")))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
