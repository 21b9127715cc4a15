/* The bundle's reader. An input is a file, which is tried as it is and with its header mended. */
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bundle/description.h"
#include "bundle/file.h"
#include "fuzz/fuzz.h"
#include "trace/image.h"

#define HEADER_BYTES 32

static bool read_from(int fd, struct cg_bundle *bundle)
{
    struct cg_text problem = {0};
    bool is_read = cg_bundle_read(fd, bundle, &problem);

    REQUIRE(is_read ? !problem.length : problem.length && !bundle->file.data);
    cg_text_free(&problem);
    close(fd);
    return is_read;
}

/* ASan does not watch a mapping. */
static void require_inside(const struct cg_bundle *bundle, struct cg_bytes bytes)
{
    REQUIRE(!bytes.size || cg_lies_within((uintptr_t)bytes.data, bytes.size,
                                          (uintptr_t)bundle->file.data, bundle->file.size));
}

static void require_name(const char *name, void *context)
{
    REQUIRE(strlen(name) && !context);
}

static void require_promises(const struct cg_bundle *bundle)
{
    require_inside(bundle, bundle->image);
    require_inside(bundle, bundle->param_bytes);
    REQUIRE(*bundle->kernel && bundle->grid[0] && bundle->block[2]);

    void *image = memcpy(malloc(bundle->image.size), bundle->image.data, bundle->image.size);
    REQUIRE(cg_image_size(image, bundle->image.size) - 1 < bundle->image.size);
    cg_image_visit_variables(image, bundle->image.size, require_name, NULL);
    free(image);

    for (size_t i = 0; i < bundle->param_count; i++)
        REQUIRE((uint64_t)bundle->params[i].offset + bundle->params[i].size <=
                bundle->param_bytes.size);
    for (size_t i = 0; i < bundle->range_count; i++)
        REQUIRE(cg_bundle_range_at(bundle, bundle->ranges[i].address) == &bundle->ranges[i]);
    for (size_t i = 0; i < bundle->block_count; i++) {
        const struct cg_bundle_block *block = &bundle->blocks[i];
        const struct cg_bundle_range *range = cg_bundle_range_at(bundle, block->address);

        require_inside(bundle, block->bytes);
        REQUIRE(range &&
                cg_lies_within(block->address, block->bytes.size, range->address, range->size));
        REQUIRE(cg_bundle_memory(bundle, block->address, block->bytes.size) == block->bytes.data);
        REQUIRE(block->param >= CG_NO_PARAM && block->param < (int)bundle->param_count);
    }
    for (size_t i = 0; i < bundle->variable_count; i++)
        require_inside(bundle, bundle->variables[i].bytes);
}

static void try_file(const uint8_t *data, size_t size)
{
    struct cg_bundle bundle;
    int fd = memfd_create("bundle", 0);

    REQUIRE(write(fd, data, size) == (ssize_t)size);
    if (!read_from(fd, &bundle))
        return;
    require_promises(&bundle);

    /* What is accepted can be written, and is then accepted again. */
    fd = memfd_create("again", 0);
    REQUIRE(cg_bundle_write(&bundle, fd));
    cg_bundle_free(&bundle);
    REQUIRE(read_from(fd, &bundle));
    cg_bundle_free(&bundle);
}

static void mend_header(uint8_t *file, uint64_t size)
{
    static unsigned long (*crc32)(unsigned long, const void *, unsigned);

    if (!crc32)
        crc32 = dlsym(dlopen("libz.so.1", RTLD_NOW), "crc32");

    const char *body = (const char *)file + HEADER_BYTES;
    uint32_t checksum = (uint32_t)crc32(0, body, (unsigned)(size - HEADER_BYTES));
    uint64_t text = CG_ROUND_UP(strnlen(body, size - HEADER_BYTES) + 1, CG_BUNDLE_PART_ALIGNMENT);
    memcpy(file + 12, &checksum, sizeof checksum);
    memcpy(file + 16, &text, sizeof text);
    memcpy(file + 24, &size, sizeof size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_file(data, size);
    if (size <= HEADER_BYTES)
        return 0;

    /* A description of another length is padded anew, and the parts follow it. */
    size_t text_end =
        HEADER_BYTES + strnlen((const char *)data + HEADER_BYTES, size - HEADER_BYTES);
    size_t parts = text_end;
    while (parts < size && !data[parts])
        parts++;

    size_t padded_end = CG_ROUND_UP(text_end + 1, CG_BUNDLE_PART_ALIGNMENT);
    uint8_t *file = calloc(padded_end + size - parts, 1);
    REQUIRE(file);
    memcpy(file, data, text_end);
    memcpy(file + padded_end, data + parts, size - parts);
    mend_header(file, padded_end + size - parts);
    try_file(file, padded_end + size - parts);
    free(file);
    return 0;
}
