/* The shared objects in this process. */
#ifndef CG_BASE_LOADED_H
#define CG_BASE_LOADED_H

#include <stdbool.h>
#include <stddef.h>

/* Visits each path until `visit` returns false. The visitor may enter the loader. */
void cg_loaded_visit(bool (*visit)(const char *path, void *context), void *context);

/* How many bytes from here on are a read-only part of a loaded file; 0 if this one is not. */
size_t cg_loaded_constant_bytes(const void *address);

/* What follows the last slash. */
const char *cg_file_name(const char *path);

/* Whether this is one of NVIDIA's libraries, or a renamed copy such as libcudart-1a2b.so.12. */
bool cg_is_cuda_library(const char *path);

/* "torch/nn/init.py" for a file in site-packages; otherwise NULL. Accepts NULL. */
const char *cg_path_in_packages(const char *path);

#endif
