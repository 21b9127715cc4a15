/* The code that the program has loaded, and the variables that it has looked up. Thread-safe. */
#ifndef CG_STATE_MODULES_H
#define CG_STATE_MODULES_H

#include <stdbool.h>
#include <stdint.h>

struct cg_load {
    uint64_t handle; /* a CUmodule or a CUlibrary; either is called a module here */
    uint64_t seq;    /* of the call that gave it out */
    bool is_library;
};

/* The driver has accepted the image or the file. */
void cg_module_loaded(struct cg_load load, const void *image);
void cg_module_loaded_file(struct cg_load load, const char *path);

/* The module is what a library became in one context. */
void cg_module_of_library(struct cg_load load, uint64_t library);

/* Another thread may have been given the handle since the call numbered `seq` began. */
void cg_module_unloaded(uint64_t handle, uint64_t seq);

/* True the first time that it is asked of a known module. */
bool cg_module_begin_use(uint64_t handle, bool *is_library);

struct cg_variable {
    uint64_t address;
    uint64_t size;
    int device; /* -1 if it is managed */
    const char *name;
};

void cg_module_note_variable(uint64_t handle, struct cg_variable variable);

struct cg_module_image {
    uint64_t address; /* in host memory, until the module is unloaded; 0 if it was not kept */
    uint64_t size;    /* known even so, unless nothing is */
    bool is_cubin;
};

/* These two speak of the module as of the call numbered `seq`. */
struct cg_module_image cg_module_image(uint64_t handle, uint64_t seq);

/* The lock is held: the visitor only copies. */
void cg_module_visit_variables(uint64_t handle, uint64_t seq,
                               void (*visit)(const struct cg_variable *variable, void *context),
                               void *context);

#endif
