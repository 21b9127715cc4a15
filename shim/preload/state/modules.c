#include "preload/state/modules.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/loaded.h"
#include "base/map.h"
#include "preload/host/lock.h"
#include "preload/host/peek.h"
#include "preload/host/process.h"
#include "preload/stack/fork_gate.h"
#include "trace/image.h"

/* Beyond these, a bundle depends on the driver's own copy being found. */
#define MOST_COPIED_BYTES (6 << 20)
#define LARGEST_COPY (2 << 20)
/* Modules that end with their context are never unloaded. Further ones are not kept. */
#define MOST_MODULES 32768
#define MOST_VARIABLES 4096

struct module {
    struct cg_load load;
    uint64_t library;     /* if it stands for one, it has nothing of its own */
    const void *constant; /* an image in a loaded file outlives the load */
    void *copy;
    uint64_t size;
    bool is_cubin;
    bool is_used;
    struct cg_map variables; /* by address; each is followed by its name */
};

/* The lock guards the table and all that is in it. */
static CG_PROCESS_STATE struct {
    struct cg_lock_MODULES lock;
    struct cg_map by_handle;
    _Atomic uint64_t copied_bytes;
} modules;

/* NULL once too much has been copied. */
static void *take_room(uint64_t size)
{
    if (!size || size > LARGEST_COPY || modules.copied_bytes + size > MOST_COPIED_BYTES)
        return NULL;
    modules.copied_bytes += size;
    return calloc(1, size);
}

static void drop_copy(struct module *module)
{
    if (module->copy)
        modules.copied_bytes -= module->size;
    free(module->copy);
    module->copy = NULL;
}

static void release(void *pointer)
{
    struct module *module = pointer;

    if (!module)
        return;
    drop_copy(module);
    cg_map_clear(&module->variables, free);
    free(module);
}

static void add(struct module module)
{
    uint64_t handle = module.load.handle;
    struct module *kept = malloc(sizeof *kept);

    if (!kept) {
        drop_copy(&module);
        return;
    }
    *kept = module;
    CG_HOLD(&modules.lock);
    release(cg_map_take(&modules.by_handle, handle));
    /* Making room could free an image that another thread's launch is reading. */
    if (modules.by_handle.count >= MOST_MODULES || !cg_map_put(&modules.by_handle, handle, kept))
        release(kept);
}

static size_t constant_bytes(const void *image)
{
    if (!image || !cg_fork_gate_enter())
        return 0;

    size_t bytes = cg_loaded_constant_bytes(image);
    cg_fork_gate_leave();
    return bytes;
}

void cg_module_loaded(struct cg_load load, const void *image)
{
    struct module module = {.load = load};
    struct cg_image_wrapper wrapper;

    if (cg_peek(&wrapper, (uintptr_t)image, sizeof wrapper) &&
        wrapper.magic == CG_IMAGE_WRAPPER_MAGIC)
        image = wrapper.image;
    if (constant_bytes(image)) {
        module.constant = image;
    } else if (cg_peek(&wrapper, (uintptr_t)image, 1)) {
        module.size = cg_image_size(image, INT64_MAX);
        module.is_cubin = cg_image_is_cubin(image, module.size);
        module.copy = take_room(module.size);
        /* The driver need not have read all that the headers speak of. */
        if (module.copy && !cg_peek(module.copy, (uintptr_t)image, module.size))
            drop_copy(&module);
    }
    add(module);
}

/* Compilers write such files into temporary folders, so a path would not do. */
void cg_module_loaded_file(struct cg_load load, const char *path)
{
    struct module module = {.load = load};
    struct stat status;
    int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (fd >= 0) {
        /* PTX needs a terminator. */
        module.size = (uint64_t)status.st_size + 1;
        module.copy = take_room(module.size);
        if (module.copy && read(fd, module.copy, module.size - 1) != status.st_size)
            drop_copy(&module);
        module.is_cubin = module.copy && cg_image_is_cubin(module.copy, module.size);
        close(fd);
    }
    add(module);
}

void cg_module_of_library(struct cg_load load, uint64_t library)
{
    add((struct module){.load = load, .library = library});
}

void cg_module_unloaded(uint64_t handle, uint64_t seq)
{
    CG_HOLD(&modules.lock);
    const struct module *module = cg_map_get(&modules.by_handle, handle);
    if (module && module->load.seq < seq)
        release(cg_map_take(&modules.by_handle, handle));
}

/* A handle that was made after `seq` has been given out again. */
static struct module *find(uint64_t handle, uint64_t seq)
{
    struct module *module = cg_map_get(&modules.by_handle, handle);

    if (module && module->library)
        module = cg_map_get(&modules.by_handle, module->library);
    return module && module->load.seq < seq ? module : NULL;
}

bool cg_module_begin_use(uint64_t handle, bool *is_library)
{
    CG_HOLD(&modules.lock);
    struct module *module = find(handle, UINT64_MAX);
    if (!module || module->is_used)
        return false;
    module->is_used = true;
    *is_library = module->load.is_library && module->load.handle == handle;
    return true;
}

void cg_module_note_variable(uint64_t handle, struct cg_variable variable)
{
    CG_HOLD(&modules.lock);
    struct module *module = find(handle, UINT64_MAX);
    if (!module || module->variables.count == MOST_VARIABLES ||
        cg_map_get(&module->variables, variable.address))
        return;

    size_t name_size = strlen(variable.name) + 1;
    struct cg_variable *kept = malloc(sizeof *kept + name_size);
    if (!kept)
        return;
    *kept = variable;
    kept->name = memcpy(kept + 1, variable.name, name_size);
    if (!cg_map_put(&module->variables, variable.address, kept))
        free(kept);
}

struct cg_module_image cg_module_image(uint64_t handle, uint64_t seq)
{
    cg_lock(&modules.lock);
    const struct module *found = find(handle, seq);
    struct module module = found ? *found : (struct module){0};
    cg_unlock(&modules.lock);

    /* Asked again, since its file may have been unloaded. */
    uint64_t room = constant_bytes(module.constant);
    if (!room)
        return (struct cg_module_image){(uintptr_t)module.copy, module.size, module.is_cubin};
    return (struct cg_module_image){(uintptr_t)module.constant,
                                    cg_image_size(module.constant, room),
                                    cg_image_is_cubin(module.constant, room)};
}

void cg_module_visit_variables(uint64_t handle, uint64_t seq,
                               void (*visit)(const struct cg_variable *variable, void *context),
                               void *context)
{
    CG_HOLD(&modules.lock);
    const struct module *module = find(handle, seq);
    for (size_t i = 0; module && i < module->variables.capacity; i++)
        if (module->variables.slots[i].key)
            visit(module->variables.slots[i].value, context);
}
