#include "explain/replay/place.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "api/generated/driver.h"
#include "base/clock.h"
#include "base/instruction.h"
#include "base/output.h"
#include "explain/code/libdw.h"
#include "explain/replay/hold.h"
#include "explain/replay/sanitizer.h"
#include "explain/replay/thread.h"

#define MOST_CALLS 8

/* An instruction of the launch's own module. It points into a dump. */
struct site {
    struct cg_bytes image;
    char *symbol;
    uint64_t offset;
};

static struct cg_outcome_of_replay take_dump(struct cg_search *search, const char *image,
                                             struct cg_core_dump *dump)
{
    static char *const variables[] = {
        "CUDA_COREDUMP_GENERATION_FLAGS=skip_global_memory,skip_shared_memory,skip_local_memory,"
        "skip_constbank_memory,skip_abort",
        NULL};
    struct cg_replay_request request = *search->request;
    struct cg_replay replay;

    request.variables = variables;
    request.wants_core = true;
    request.shares_console = false;
    request.image = image ? image : request.image;
    /* A dump of a full GPU can take minutes, so time is kept for other ways. */
    request.time_limit = CG_MAX(search->runner->deadline - cg_now(), CG_SECOND) / 2;
    cg_replay_run(search->runner, &request, &replay);

    struct cg_outcome_of_replay outcome = replay.outcome;
    cg_core_dump_free(dump);
    if (cg_core_dump_read(dump, replay.core))
        outcome.code = dump->code;
    /* The driver may miss a lone write, and the launch then seems to pass. */
    search->is_futile = !dump->code && outcome.end != CG_REPLAY_PASSED;
    search->problem = dump->code ? "the core dump names no instruction of the kernel"
                      : outcome.end == CG_REPLAY_TIMED_OUT ? "the core dump took too long"
                      : outcome.end == CG_REPLAY_CAPPED    ? "enough replays had faulted"
                      : !cg_libdw()                        ? "libdw could not be loaded"
                                    : "the driver wrote no core dump of the fault";
    cg_replay_free(&replay);
    return outcome;
}

struct cg_outcome_of_replay cg_search_begin(struct cg_search *search)
{
    return take_dump(search, NULL, &search->dump);
}

static struct cg_code code_of(struct cg_bytes image, const char *symbol)
{
    return cg_cubin_code((char *)image.data, image.size, symbol);
}

/* Its symbol is NULL if the address is in the driver's own code, such as that behind assert. */
static struct site site_at(const struct cg_search *search, const struct cg_core_dump *dump,
                           uint64_t pc)
{
    const char *kernel = search->request->kernel ? search->request->kernel : search->bundle->kernel;
    struct site site = {0};

    for (size_t i = 0; i < dump->module_count && !site.symbol; i++) {
        struct cg_bytes loaded = dump->modules[i].loaded;

        site.image = dump->modules[i].original;
        if (code_of(site.image, kernel).bytes)
            site.symbol = cg_cubin_symbol_at((char *)loaded.data, loaded.size, pc, &site.offset);
    }
    return site;
}

/* The first becomes the place itself, and all later ones its callers. */
static void add_frames(cJSON *place, struct site site)
{
    static const char *const members[] = {"function", "offset", "file", "line"};
    cJSON *code = site.symbol ? cg_cubin_describe((char *)site.image.data, site.image.size,
                                                  site.symbol, site.offset)
                              : NULL;
    cJSON *inlined = cg_json_get(code, "callers");

    if (!code)
        return;
    cg_json_set(code, "offset", cg_json_hex(site.offset));

    cJSON *frame = cg_json_get(place, "function")
                       ? cg_json_push(cg_json_list(place, "callers"), cg_json_object())
                       : place;
    for (size_t i = 0; i < CG_COUNT(members); i++)
        cg_json_set(frame, members[i], cg_json_take(code, cg_json_get(code, members[i])));
    while (cg_json_first(inlined))
        cg_json_push(cg_json_list(place, "callers"), cg_json_take(inlined, inlined->child));
    cg_json_delete(code);
}

static void add_calls(cJSON *place, const struct cg_search *search, const struct cg_core_dump *dump,
                      const struct cg_lane *lane)
{
    for (size_t level = 0; lane && level < MOST_CALLS && cg_lane_return(lane, level); level++) {
        struct site site =
            site_at(search, dump, cg_lane_return(lane, level) - CG_INSTRUCTION_BYTES);

        add_frames(place, site);
        free(site.symbol);
    }
}

static const struct cg_lane *first_active(const struct cg_warp *warp)
{
    for (int i = 0; warp && i < CG_WARP_LANES; i++)
        if (warp->lanes[i].is_active)
            return &warp->lanes[i];
    return NULL;
}

static void set_thread(cJSON *place, const struct cg_search *search, struct cg_failed_thread thread)
{
    const struct cg_lane *any = first_active(thread.warp);
    const uint32_t *size = search->bundle->block;

    if (!thread.warp || !any)
        return;
    cg_json_set(place, "block", cg_json_triple(thread.warp->block));
    cg_json_remove(place, "warp");
    if (thread.lane)
        cg_json_set(place, "thread", cg_json_triple(thread.lane->thread));
    else
        cg_json_set(place, "warp",
                    cg_json_unsigned(
                        (any->thread[0] + size[0] * (any->thread[1] + size[1] * any->thread[2])) /
                        CG_WARP_LANES));
}

/* False if the site has no whole instruction. */
static bool instruction_at(struct cg_failed_instruction *failed, const struct cg_search *search,
                           struct site site, uint64_t pc)
{
    struct cg_code code = site.symbol ? code_of(site.image, site.symbol) : (struct cg_code){0};

    if (code.size < CG_INSTRUCTION_BYTES || site.offset > code.size - CG_INSTRUCTION_BYTES)
        return false;
    code.bytes += site.offset;
    *failed = (struct cg_failed_instruction){pc, code, search->fault, search->bundle};
    return true;
}

static uint64_t failed_pc(const struct cg_core_dump *dump)
{
    return dump->warp_count ? dump->warps->pc : dump->pc;
}

/* Changes the site's image. */
static void hold_and_ask(cJSON *place, struct cg_search *search, struct site site)
{
    uint64_t moved = cg_hold_at(code_of(site.image, site.symbol), site.offset);
    int fd = moved ? memfd_create("cudaguard-held", MFD_CLOEXEC) : -1;
    struct cg_text path = {0};
    struct cg_core_dump dump = {0};

    cg_text_printf(&path, "/proc/%d/fd/%d", getpid(), fd);
    if (fd >= 0 && cg_write_all(fd, (char *)site.image.data, site.image.size) &&
        take_dump(search, path.data, &dump).end == CG_REPLAY_FAULTED) {
        /* Other instructions may fail as well. */
        for (size_t i = 0; i < dump.warp_count && !cg_json_get(place, "address"); i++) {
            uint64_t pc = dump.warps[i].pc;
            struct site held =
                i && pc == dump.warps[i - 1].pc ? (struct site){0} : site_at(search, &dump, pc);
            struct cg_failed_instruction failed;

            if (instruction_at(&failed, search, held, pc) && held.offset == moved &&
                strcmp(held.symbol, site.symbol) == 0) {
                struct cg_failed_thread thread = cg_failed_thread(&dump, &failed);

                if (thread.lane || !cg_json_get(place, "block"))
                    set_thread(place, search, thread);
                if (thread.has_address)
                    cg_json_set(place, "address", cg_json_hex(thread.address));
            }
            free(held.symbol);
        }
    }
    cg_core_dump_free(&dump);
    cg_text_free(&path);
    if (fd >= 0)
        close(fd);
}

static void read_access(cJSON *place, struct cg_search *search, const struct cg_core_dump *dump,
                        struct site site, const struct cg_failed_instruction *failed)
{
    struct cg_instruction instruction = cg_instruction_decode(failed->code.bytes);
    struct cg_failed_thread thread = cg_failed_thread(dump, failed);

    add_calls(place, search, dump, thread.lane ? thread.lane : first_active(thread.warp));
    cg_json_set(place, "operation", cg_json_string(instruction.operation));
    cg_json_set(place, "space", cg_json_string(instruction.space));
    if (instruction.bytes)
        cg_json_set(place, "bytes", cg_json_unsigned(instruction.bytes));
    /* The registers may have changed since, so only the driver's own address vouches for them. */
    if (thread.has_address && !thread.is_at_fault)
        thread.lane = NULL;
    set_thread(place, search, thread);
    if (thread.lane && thread.has_address && search->fault.span == 1)
        cg_json_set(place, "address", cg_json_hex(search->fault.start));
    else if (instruction.operation)
        hold_and_ask(place, search, site);
}

static void read_dump(cJSON *place, struct cg_search *search)
{
    const struct cg_core_dump *dump = &search->dump;
    struct site site = site_at(search, dump, failed_pc(dump));
    struct cg_failed_instruction failed;

    add_frames(place, site);
    if (instruction_at(&failed, search, site, failed_pc(dump))) {
        read_access(place, search, dump, site, &failed);
    } else if (dump->warp_count) {
        add_calls(place, search, dump, first_active(dump->warps));
        set_thread(place, search, (struct cg_failed_thread){.warp = dump->warps});
    }
    free(site.symbol);
}

/* NULL if it reports nothing. */
static cJSON *ask_sanitizer(struct cg_search *search, char *program)
{
    char *const tool[] = {program, CG_SANITIZER_OPTIONS, NULL};
    struct cg_replay_request request = *search->request;
    struct cg_replay replay;

    request.tool = tool;
    request.shares_console = false;
    cg_replay_run(search->runner, &request, &replay);

    cJSON *place = cg_sanitizer_place(cg_text_string(&replay.output));
    cg_replay_free(&replay);
    return place;
}

static bool is_partial(const cJSON *place)
{
    return !cg_json_get(place, "function") || !cg_json_get(place, "thread") ||
           (cg_json_get(place, "operation") && !cg_json_get(place, "address"));
}

/* It stops at the first access that it dislikes, which need not be the one that faults. */
static bool says_more(const cJSON *checked, const cJSON *dumped, struct cg_fault fault)
{
    return checked && (!cg_json_get(dumped, "function") ||
                       cg_json_word(checked, "offset") == cg_json_word(dumped, "offset") ||
                       cg_fault_holds(fault, cg_json_word(checked, "address")));
}

cJSON *cg_search_place(struct cg_search *search)
{
    /* Of an assertion it names only the driver's own code. */
    char *sanitizer = search->fault.code == CUDA_ERROR_ASSERT
                          ? NULL
                          : cg_runner_find_tool(search->runner, CG_SANITIZER);
    cJSON *place = cg_json_object();
    const char *told_by = "core-dump";

    if (!search->dump.code && !search->is_futile)
        cg_search_begin(search);
    if (search->dump.pc)
        read_dump(place, search);

    cJSON *checked = sanitizer && is_partial(place) ? ask_sanitizer(search, sanitizer) : NULL;
    if (says_more(checked, place, search->fault)) {
        cg_json_delete(place);
        place = checked;
        told_by = CG_SANITIZER;
    } else {
        cg_json_delete(checked);
    }
    cg_pass_over_toolkit(place);
    if (cg_json_get(place, "function"))
        cg_json_set(place, "told_by", cg_json_string(told_by));
    else
        cg_json_set(place, "problem", cg_json_string(search->problem));
    free(sanitizer);
    return place;
}

void cg_search_free(struct cg_search *search)
{
    cg_core_dump_free(&search->dump);
}
