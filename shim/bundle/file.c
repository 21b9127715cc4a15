#include "bundle/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "bundle/description.h"
#include "reader/reader.h"

#define LONGEST_DESCRIPTION (16 << 20)

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the header is written as it lies");

struct header {
    char magic[sizeof CG_BUNDLE_MAGIC - 1];
    uint32_t format;
    uint32_t checksum; /* of all that follows the header */
    uint64_t description_size;
    uint64_t file_size;
};

static unsigned long (*crc32)(unsigned long sum, const void *bytes, unsigned size);

static bool load_libraries(void)
{
    void *zlib = crc32 ? NULL : dlopen("libz.so.1", RTLD_NOW);

    if (zlib)
        crc32 = dlsym(zlib, "crc32");
    return crc32 && cg_json_load();
}

static bool append(int fd, struct header *header, const void *bytes, uint64_t size)
{
    header->file_size += size;
    if (header->file_size > CG_BUNDLE_LARGEST_FILE)
        return errno = EFBIG, false;
    if (size)
        header->checksum = (uint32_t)crc32(header->checksum, bytes, (unsigned)size);
    return cg_write_all(fd, bytes, size);
}

static bool append_part(int fd, struct header *header, struct cg_bytes part)
{
    static const char zeros[CG_BUNDLE_PART_ALIGNMENT];

    return append(fd, header, part.data, part.size) &&
           append(fd, header, zeros, -part.size % CG_BUNDLE_PART_ALIGNMENT);
}

static bool append_description(int fd, struct header *header, const struct cg_bundle *bundle)
{
    cJSON *json = cg_bundle_describe(bundle);
    char *text = cg_json_print(json, false);
    bool is_written =
        text && append_part(fd, header, (struct cg_bytes){(unsigned char *)text, strlen(text) + 1});

    header->description_size = header->file_size - sizeof *header;
    cg_json_free_text(text);
    cg_json_delete(json);
    return is_written;
}

bool cg_bundle_write(const struct cg_bundle *bundle, int fd)
{
    struct header header = {.format = CG_BUNDLE_FORMAT, .file_size = sizeof header};

    if (!load_libraries())
        return errno = ELIBACC, false;
    memcpy(header.magic, CG_BUNDLE_MAGIC, sizeof header.magic);

    bool is_written =
        lseek(fd, sizeof header, SEEK_SET) > 0 && append_description(fd, &header, bundle) &&
        append_part(fd, &header, bundle->image) && append_part(fd, &header, bundle->param_bytes);
    for (size_t i = 0; is_written && i < bundle->block_count; i++)
        is_written = append_part(fd, &header, bundle->blocks[i].bytes);
    for (size_t i = 0; is_written && i < bundle->variable_count; i++)
        is_written = append_part(fd, &header, bundle->variables[i].bytes);
    /* Last, so that what a killed writer leaves is not taken for a bundle. */
    return is_written && lseek(fd, 0, SEEK_SET) == 0 &&
           cg_write_all(fd, (const char *)&header, sizeof header);
}

#define REFUSE(...) (cg_text_printf(problem, __VA_ARGS__), false)

/* All that can be told without reading the rest. */
static bool read_header(int fd, struct header *header, struct cg_text *problem)
{
    struct stat status;

    if (fstat(fd, &status) == 0 && !S_ISREG(status.st_mode))
        return REFUSE("is not a regular file");

    ssize_t length = pread(fd, header, sizeof *header, 0);
    if (length < 0)
        return REFUSE("cannot be read: %s", strerror(errno));
    if (!length)
        return REFUSE("is empty");
    if (memcmp(header->magic, CG_BUNDLE_MAGIC, CG_MIN((size_t)length, sizeof header->magic)) != 0)
        return REFUSE(
            "is not a bundle; %s",
            header->magic[0] == '{'
                ? "it may be a trace. 'cudaguard run --bundle' keeps a bundle beside the trace"
                : "if it is compressed or an archive, unpack it first");
    if ((size_t)length < sizeof *header)
        return REFUSE("is cut short: it ends within its header");
    if (header->format != CG_BUNDLE_FORMAT)
        return REFUSE("has format %u, and this cudaguard knows only format %d", header->format,
                      CG_BUNDLE_FORMAT);

    uint64_t size = (uint64_t)status.st_size;
    if (CG_MAX(size, header->file_size) > CG_BUNDLE_LARGEST_FILE)
        return REFUSE("is too large: a bundle has at most %lu GiB", CG_BUNDLE_LARGEST_FILE >> 30);
    if (size < header->file_size)
        return REFUSE("is cut short: it has %lu of %lu bytes", size, header->file_size);
    if (size > header->file_size)
        return REFUSE("has been altered: %lu bytes follow its end", size - header->file_size);
    if (!header->description_size || header->description_size % CG_BUNDLE_PART_ALIGNMENT ||
        header->description_size > CG_MIN(size - sizeof *header, LONGEST_DESCRIPTION))
        return REFUSE("has been altered: its description cannot have %lu bytes",
                      header->description_size);
    return true;
}

static bool read_rest(const struct header *header, struct cg_bundle *bundle,
                      struct cg_text *problem)
{
    unsigned char *text = bundle->file.data + sizeof *header;
    uint64_t size = header->file_size - sizeof *header;

    if (crc32(0, text, (unsigned)size) != header->checksum)
        return REFUSE("has been altered or damaged: its checksum does not match");

    cJSON *json = text[header->description_size - 1] ? NULL : cg_json_parse((char *)text, NULL);
    if (!json)
        return REFUSE("is not valid: its description is not JSON");

    struct cg_bytes parts = {text + header->description_size, size - header->description_size};
    const char *wrong = cg_bundle_take_description(bundle, json, parts);
    cg_json_delete(json);
    return !wrong || REFUSE("is not valid: '%s' is missing or impossible", wrong);
}

bool cg_bundle_read(int fd, struct cg_bundle *bundle, struct cg_text *problem)
{
    struct header header = {0};

    *bundle = (struct cg_bundle){0};
    if (!load_libraries())
        return REFUSE("cannot be read without libz.so.1 and " CG_JSON_LIBRARY);
    if (!read_header(fd, &header, problem))
        return false;

    void *mapping = mmap(NULL, header.file_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    if (mapping == MAP_FAILED)
        return REFUSE("cannot be read: %s", strerror(errno));
    bundle->file = (struct cg_bytes){mapping, header.file_size};
    if (read_rest(&header, bundle, problem))
        return true;
    cg_bundle_free(bundle);
    return false;
}
