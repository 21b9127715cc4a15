/*
 * C++ methods that build their result in place, which C cannot promise to do. Here the result's
 * address is a first parameter, as it is on x86-64. aarch64 has it in a register of its own.
 */
#ifndef CG_FRAMEWORKS_IN_PLACE_H
#define CG_FRAMEWORKS_IN_PLACE_H

#if defined(__aarch64__)
#define CG_ADAPTER(name, parameters, body)                                                         \
    __asm__(".pushsection .text\n.p2align 2\n" #name ":\nhint 34\n" body "\n.popsection");         \
    __attribute__((visibility("hidden"))) void name parameters

/* Defines `name`, a method that takes one argument, as `function(result, self, argument)`. */
#define CG_IN_PLACE_METHOD(name, function)                                                         \
    CG_ADAPTER(name, (void), "mov x2, x1\nmov x1, x0\nmov x0, x8\nb " #function)

CG_ADAPTER(cg_call_in_place, (void *result, void *self, long argument, void *method),
           "mov x8, x0\nmov x0, x1\nmov x1, x2\nmov x16, x3\nbr x16");
#define CG_CALL_IN_PLACE(method, result, self, argument)                                           \
    cg_call_in_place(result, self, (long)(argument), method)
#else
#define CG_IN_PLACE_METHOD(name, function) static void *const name = function
#define CG_CALL_IN_PLACE(method, result, self, argument) (method)(result, self, argument)
#endif

#endif
