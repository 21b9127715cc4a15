/* NVIDIA's libraries in this process, and their versions. Enters the loader; not for hot paths. */
#ifndef CG_STATE_LIBRARIES_H
#define CG_STATE_LIBRARIES_H

#include <stdbool.h>

struct cg_loaded_library {
    const char *name;     /* the file's, as it was loaded */
    const char *path;     /* with links resolved */
    char version[32];     /* such as "9.19.0"; empty if nothing tells */
    bool is_from_package; /* the version is that of the wheel that lists the file */
};

/* Visits those whose path `choose` accepts. The others are asked nothing. */
void cg_libraries_visit(bool (*choose)(const char *path),
                        void (*visit)(const struct cg_loaded_library *library, void *context),
                        void *context);

#endif
