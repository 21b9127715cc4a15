#include "explain/replay/core_dump.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "api/generated/driver.h"
#include "base/instruction.h"
#include "base/util.h"
#include "explain/code/libdw.h"

#define MOST_WARPS 512
#define MOST_MODULES 64

/* Section types, from SHT_LOUSER. A section's link and info name its parent's table and row. */
enum {
    REGISTERS = 5,
    ORIGINAL_IMAGE = 6,
    LOADED_IMAGE = 7,
    BACKTRACE = 8,
    SM_TABLE = 11,
    WARP_TABLE = 14,
    LANE_TABLE = 15,
    PREDICATES = 17,
    UNIFORM_REGISTERS = 19,
};

/* The starts of the tables' rows. Later drivers add to their ends. */
struct sm_row {
    uint32_t id, padding;
    uint32_t exception, has_pc; /* from driver 555 on */
    uint64_t pc;
};

struct block_row {
    uint64_t grid;
    uint32_t index[3];
};

struct warp_row {
    uint64_t pc;
    uint32_t id, valid_lanes, active_lanes, is_at_breakpoint, has_pc;
};

struct lane_row {
    uint64_t pc, offset;
    uint32_t id, thread[3], exception;
};

struct backtrace_row {
    uint64_t offset, address;
    uint32_t level, padding;
};

struct reading {
    const struct cg_libdw *dw;
    Elf *elf;
    struct cg_core_dump *dump;
    /* For each of the dump's warps and modules, the row that it is. */
    struct row_id {
        size_t table;
        size_t row;
    } warps[MOST_WARPS], modules[MOST_MODULES];
};

static GElf_Shdr header_of(const struct reading *reading, size_t section)
{
    GElf_Shdr header;
    uint64_t size = reading->dump->file.size;
    bool is_whole =
        reading->dw->gelf_getshdr(reading->dw->elf_getscn(reading->elf, section), &header) &&
        header.sh_offset <= size && header.sh_size <= size - header.sh_offset;

    return is_whole ? header : (GElf_Shdr){0};
}

static struct cg_bytes bytes_of(const struct reading *reading, const GElf_Shdr *section)
{
    return (struct cg_bytes){reading->dump->file.data + section->sh_offset, section->sh_size};
}

/* What an older driver's row lacks is zero. False past the last. */
static bool read_row(const struct reading *reading, const GElf_Shdr *table, size_t index, void *row,
                     size_t size)
{
    memset(row, 0, size);
    if (!table->sh_entsize || index >= table->sh_size / table->sh_entsize)
        return false;
    memcpy(row, bytes_of(reading, table).data + index * table->sh_entsize,
           CG_MIN(size, table->sh_entsize));
    return true;
}

static size_t find_parent(const struct row_id *rows, size_t count, const GElf_Shdr *child)
{
    size_t i = 0;

    while (i < count && (rows[i].table != child->sh_link || rows[i].row != child->sh_info))
        i++;
    return i;
}

/* NULL unless it is one that failed. */
static struct cg_warp *warp_of(const struct reading *reading, const GElf_Shdr *child)
{
    size_t i = find_parent(reading->warps, reading->dump->warp_count, child);

    return i < reading->dump->warp_count ? &reading->dump->warps[i] : NULL;
}

/* The index is a CUDBGException_t of the toolkit's cudadebugger.h. A trap has none. */
static int code_of(uint32_t exception)
{
    static const int codes[] = {
        [1] = CUDA_ERROR_ILLEGAL_ADDRESS,       [2] = CUDA_ERROR_ILLEGAL_ADDRESS,
        [3] = CUDA_ERROR_HARDWARE_STACK_ERROR,  [4] = CUDA_ERROR_ILLEGAL_INSTRUCTION,
        [5] = CUDA_ERROR_ILLEGAL_ADDRESS,       [6] = CUDA_ERROR_MISALIGNED_ADDRESS,
        [7] = CUDA_ERROR_INVALID_ADDRESS_SPACE, [8] = CUDA_ERROR_INVALID_PC,
        [9] = CUDA_ERROR_HARDWARE_STACK_ERROR,  [10] = CUDA_ERROR_ILLEGAL_ADDRESS,
        [11] = CUDA_ERROR_MISALIGNED_ADDRESS,   [12] = CUDA_ERROR_ASSERT,
        [14] = CUDA_ERROR_ILLEGAL_ADDRESS,
    };

    return exception < CG_COUNT(codes) && codes[exception] ? codes[exception]
                                                           : CUDA_ERROR_LAUNCH_FAILED;
}

static void note_fault(struct cg_core_dump *dump, uint32_t exception, uint64_t pc)
{
    dump->code = dump->code ? dump->code : code_of(exception);
    dump->pc = dump->pc ? dump->pc : pc;
}

static void read_sms(struct reading *reading, const GElf_Shdr *table)
{
    struct sm_row row;

    for (size_t i = 0; read_row(reading, table, i, &row, sizeof row); i++)
        if (row.exception)
            note_fault(reading->dump, row.exception, row.has_pc ? row.pc : 0);
}

static void read_lanes(struct reading *reading, const GElf_Shdr *table)
{
    struct cg_core_dump *dump = reading->dump;
    GElf_Shdr warps = header_of(reading, table->sh_link);
    GElf_Shdr blocks = header_of(reading, warps.sh_link);
    struct block_row block;
    struct warp_row row;
    struct lane_row lane;
    struct cg_warp warp = {0};
    uint32_t exception = 0;

    if (dump->warp_count == MOST_WARPS ||
        !read_row(reading, &warps, table->sh_info, &row, sizeof row) ||
        !read_row(reading, &blocks, warps.sh_info, &block, sizeof block))
        return;
    warp.pc = row.has_pc ? row.pc : 0;
    memcpy(warp.block, block.index, sizeof warp.block);
    for (size_t i = 0; read_row(reading, table, i, &lane, sizeof lane); i++) {
        if (lane.id >= CG_WARP_LANES || !(row.valid_lanes >> lane.id & 1))
            continue;
        warp.lanes[lane.id] = (struct cg_lane){
            .is_active = row.active_lanes >> lane.id & 1,
            .thread = {lane.thread[0], lane.thread[1], lane.thread[2]},
        };
        exception = exception ? exception : lane.exception;
        /* An assertion or a trap has no address of its own, but stops the lane right behind it. */
        if (!warp.pc && warp.lanes[lane.id].is_active &&
            (row.is_at_breakpoint || code_of(lane.exception) == CUDA_ERROR_ASSERT))
            warp.pc = lane.pc - CG_INSTRUCTION_BYTES;
    }
    if (warp.pc) {
        reading->warps[dump->warp_count] = (struct row_id){table->sh_link, table->sh_info};
        dump->warps[dump->warp_count++] = warp;
    }
    if (warp.pc || exception)
        note_fault(dump, exception, warp.pc);
}

static void read_image(struct reading *reading, const GElf_Shdr *image, bool is_loaded)
{
    struct cg_core_dump *dump = reading->dump;
    size_t i = find_parent(reading->modules, dump->module_count, image);

    if (i == MOST_MODULES)
        return;
    reading->modules[i] = (struct row_id){image->sh_link, image->sh_info};
    dump->module_count = CG_MAX(dump->module_count, i + 1);
    *(is_loaded ? &dump->modules[i].loaded : &dump->modules[i].original) = bytes_of(reading, image);
}

static void read_table(struct reading *reading, const GElf_Shdr *section, uint32_t type)
{
    if (type == SM_TABLE)
        read_sms(reading, section);
    else if (type == LANE_TABLE)
        read_lanes(reading, section);
    else if (type == LOADED_IMAGE || type == ORIGINAL_IMAGE)
        read_image(reading, section, type == LOADED_IMAGE);
}

static void read_state(struct reading *reading, const GElf_Shdr *section, uint32_t type)
{
    bool is_of_lane = type == REGISTERS || type == PREDICATES || type == BACKTRACE;
    GElf_Shdr lanes = header_of(reading, section->sh_link);
    struct cg_warp *warp = is_of_lane                  ? warp_of(reading, &lanes)
                           : type == UNIFORM_REGISTERS ? warp_of(reading, section)
                                                       : NULL;
    struct lane_row row;

    if (warp && !is_of_lane) {
        warp->uniform_registers = bytes_of(reading, section);
    } else if (warp && read_row(reading, &lanes, section->sh_info, &row, sizeof row) &&
               row.id < CG_WARP_LANES) {
        struct cg_lane *lane = &warp->lanes[row.id];

        *(type == REGISTERS    ? &lane->registers
          : type == PREDICATES ? &lane->predicates
                               : &lane->backtrace) = bytes_of(reading, section);
    }
}

static void visit_sections(struct reading *reading,
                           void (*visit)(struct reading *, const GElf_Shdr *, uint32_t type))
{
    for (size_t i = 1; reading->dw->elf_getscn(reading->elf, i); i++) {
        GElf_Shdr section = header_of(reading, i);

        visit(reading, &section, section.sh_type - SHT_LOUSER);
    }
}

bool cg_core_dump_read(struct cg_core_dump *dump, int fd)
{
    struct reading reading = {.dw = cg_libdw(), .dump = dump};
    struct stat status;

    *dump = (struct cg_core_dump){0};
    if (!reading.dw || reading.dw->elf_version(EV_CURRENT) == EV_NONE || fstat(fd, &status) != 0)
        return false;

    size_t size = (size_t)status.st_size;
    void *file = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    if (file == MAP_FAILED)
        return false;
    dump->file = (struct cg_bytes){file, size};
    dump->warps = calloc(MOST_WARPS, sizeof *dump->warps);
    dump->modules = calloc(MOST_MODULES, sizeof *dump->modules);
    reading.elf = reading.dw->elf_memory(file, size);
    visit_sections(&reading, read_table);
    visit_sections(&reading, read_state);
    reading.dw->elf_end(reading.elf);
    return dump->code;
}

void cg_core_dump_free(struct cg_core_dump *dump)
{
    if (dump->file.data)
        munmap(dump->file.data, dump->file.size);
    free(dump->warps);
    free(dump->modules);
    *dump = (struct cg_core_dump){0};
}

uint32_t cg_word_at(struct cg_bytes words, size_t index)
{
    uint32_t word = 0;

    if (index < words.size / sizeof word)
        memcpy(&word, words.data + index * sizeof word, sizeof word);
    return word;
}

uint64_t cg_lane_return(const struct cg_lane *lane, size_t level)
{
    struct backtrace_row row = {0};

    if (level < lane->backtrace.size / sizeof row)
        memcpy(&row, lane->backtrace.data + level * sizeof row, sizeof row);
    return row.address;
}
