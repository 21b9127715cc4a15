#include "explain/writer/last_write.h"

#include <string.h>

#include "base/util.h"
#include "explain/code/user_line.h"

/* Each check of a copy's source takes questions and reads. */
#define MOST_CHECKS 6

enum reach {
    MISSES,
    FAINTLY, /* most likely another buffer, or padding */
    PERHAPS,
    PRESUMABLY,
    SURELY,
};

enum proof { UNPROVEN, CONFIRMED, REFUTED };

struct search {
    struct cg_past *past;
    const struct cg_spot *spot;
    int checks_left;
    struct cg_write doubtful; /* the newest that may have written it */
    const cJSON *faint;       /* the same, where that is unlikely */
    bool has_other_lines;     /* among the doubtful ones */
    bool has_doubt;           /* from anything else that was passed over */
};

/* The innermost line, or NULL. The caller deletes `*owner`. */
static const cJSON *line_of(const struct cg_life *life, const cJSON *use, cJSON **owner)
{
    *owner = cg_life_call_json(life, cg_maker_of(use));
    return cg_json_first(
        cg_json_get(cg_forward_of(*owner) ? cg_forward_of(*owner) : *owner, "python_stack"));
}

/* `frame` starts a Python stack. */
static bool is_from(const struct cg_life *life, const cJSON *use, const cJSON *frame)
{
    cJSON *owner;
    bool is_same = cg_are_same_lines(line_of(life, use, &owner), frame) && frame;

    cg_json_delete(owner);
    return is_same;
}

static bool share_a_line(const struct cg_life *life, const cJSON *a, const cJSON *b)
{
    cJSON *owner;
    bool is_same = is_from(life, a, line_of(life, b, &owner));

    cg_json_delete(owner);
    return is_same;
}

static bool is_library_work(const cJSON *use)
{
    return cg_json_get(cg_json_first(cg_json_get(use, "buffers")), "operand") != NULL;
}

/* One call of a library may launch several kernels. */
static bool is_first_use(const struct cg_life *life, const cJSON *use)
{
    for (const cJSON *older = use->next; life->is_block && older; older = older->next)
        CG_JSON_EACH (given, cg_json_get(older, "buffers"))
            if (cg_life_holds(life, cg_json_word(given, "address")) &&
                cg_access_of(older, given).direction != CG_UNUSED &&
                !(is_library_work(use) && is_library_work(older) && share_a_line(life, use, older)))
                return false;
    return life->is_block && life->is_complete;
}

/* An operator allocates its result and fills it. Inductor's code allocates on a line before. */
static bool fills_a_fresh_block(const struct cg_life *life, const cJSON *use)
{
    const char *name = cg_json_words(cg_json_get(use, "kernel"), "name");

    return is_first_use(life, use) &&
           ((strncmp(name, "triton_", 7) == 0 && strstr(name, "_fused")) ||
            is_from(life, use, cg_json_first(cg_json_get(life->range, "python_stack"))));
}

/* The kernel that took its value from here does so each time. */
static bool is_like_the_reader(const struct cg_spot *spot, const cJSON *use, const cJSON *given)
{
    const char *name = cg_json_text(cg_json_get(use, "kernel"), "name");

    if (!name || !cg_json_is(cg_json_get(spot->reader, "kernel"), "name", name))
        return false;
    CG_JSON_EACH (own, cg_json_get(spot->reader, "buffers"))
        if (cg_json_word(own, "address") == spot->start &&
            cg_json_word(own, "argument") == cg_json_word(given, "argument") &&
            cg_json_word(own, "field_offset") == cg_json_word(given, "field_offset"))
            return true;
    return false;
}

static uint64_t bytes_written(const struct cg_spot *spot, const struct cg_access *access)
{
    return access->bytes
               ? access->bytes
               : access->count * cg_element_size(access->type ? access->type : spot->type);
}

static enum reach reach_of(const struct cg_spot *spot, const struct cg_access *access)
{
    const struct cg_life *life = &spot->life;
    uint64_t extent = cg_access_extent(access, spot->type);
    uint64_t written = bytes_written(spot, access);

    if (access->address > spot->address || (extent && spot->address - access->address >= extent))
        return MISSES;
    if (!extent && !life->is_block && access->address < spot->start)
        return access->address == life->base && !life->is_pool ? PERHAPS : FAINTLY;
    if (access->direction == CG_PERHAPS_UNUSED)
        return FAINTLY;
    if (access->is_partial || access->direction != CG_WRITES)
        return PERHAPS;
    if (extent || (life->is_block && written == life->size))
        return SURELY;
    /* With strides, a count that falls short of the block says only that some were written. */
    if (written && life->is_block)
        return PERHAPS;
    return access->address == spot->start || access->address == life->base ? PRESUMABLY : PERHAPS;
}

static enum proof check_fill(const struct cg_spot *spot, const struct cg_access *access)
{
    for (unsigned i = 0; i < cg_element_size(spot->type); i++) {
        uint64_t place = (spot->address - access->address + i) % access->fill_size;

        if ((uint8_t)(spot->bits >> 8 * i) != (uint8_t)(access->fill >> 8 * place))
            return REFUTED;
    }
    return CONFIRMED;
}

static enum proof check(struct search *search, const cJSON *use, const struct cg_access *access)
{
    const struct cg_spot *spot = search->spot;
    uint64_t extent = cg_access_extent(access, spot->type);
    struct cg_spot source;

    /* It wrote part of the element, or what the reader takes for another type. */
    if (search->checks_left < 0 ||
        (extent && spot->address + cg_element_size(spot->type) > access->address + extent))
        return UNPROVEN;
    if (access->action == CG_FILLS && access->fill_size && access->fill_size <= sizeof access->fill)
        return check_fill(spot, access);
    if (access->action != CG_COPIES || !search->checks_left ||
        (access->type && access->type != spot->type))
        return UNPROVEN;
    search->checks_left--;

    enum cg_finding finding = cg_inputs_search(search->past, use, access, spot,
                                               cg_element_number(spot->type, spot->bits), &source);
    if (finding == CG_FOUND)
        return CONFIRMED;
    /* A cast may have made the value out of another. */
    return finding == CG_ABSENT && !access->may_cast ? REFUTED : UNPROVEN;
}

/* The access by which a use is likeliest to have written the spot. */
static enum reach best_access(struct search *search, const cJSON *use, struct cg_access *best)
{
    const struct cg_spot *spot = search->spot;
    enum reach most = MISSES;

    CG_JSON_EACH (given, cg_json_get(use, "buffers")) {
        uint64_t address = cg_json_word(given, "address");

        if (!cg_life_holds(&spot->life, address) && !cg_json_get(given, "bytes"))
            continue;

        struct cg_access access = cg_access_of(use, given);
        if (access.direction == CG_READS || access.direction == CG_UNUSED)
            continue;
        if (access.direction != CG_WRITES && address == spot->life.base &&
            fills_a_fresh_block(&spot->life, use))
            access.direction = CG_WRITES;

        enum reach reach = reach_of(spot, &access);
        if (reach == PERHAPS && access.direction == CG_UNTOLD &&
            is_like_the_reader(spot, use, given))
            reach = FAINTLY;
        /* Its forgotten turns may have covered the spot, with any value. */
        if (reach == MISSES && cg_json_get(given, "has_others")) {
            access = (struct cg_access){
                .address = address, .action = access.action, .direction = access.direction};
            reach = PERHAPS;
        }
        if (reach > most || (reach && reach == most && address > best->address)) {
            most = reach;
            *best = access;
        }
    }
    return most;
}

static void pass_over(struct search *search, const cJSON *use, const struct cg_access *access)
{
    if (!search->doubtful.use)
        search->doubtful = (struct cg_write){.use = use, .access = *access};
    else if (!search->has_other_lines)
        search->has_other_lines = !share_a_line(&search->spot->life, use, search->doubtful.use);
}

/* No older work can have written it: there is none, or `refuted` put another value there. */
static struct cg_write settle_without(const struct search *search, const cJSON *refuted)
{
    const struct cg_life *life = &search->spot->life;
    struct cg_write write = search->doubtful;

    if (!write.use)
        return (struct cg_write){.passed_to = search->faint,
                                 .superseded = search->faint ? NULL : refuted,
                                 .is_inferred = search->has_doubt};
    if (write.access.direction != CG_WRITES || search->has_other_lines)
        return (struct cg_write){.passed_to = write.use};
    write.is_inferred = search->has_doubt || search->faint || write.access.is_guess ||
                        life->is_shared || !(refuted || fills_a_fresh_block(life, write.use));
    return write;
}

static struct cg_write settle(const struct search *search, struct cg_write write, enum reach reach,
                              enum proof proof)
{
    const struct cg_life *life = &search->spot->life;
    const cJSON *doubtful = search->doubtful.use;
    bool is_one_line =
        doubtful && !search->has_other_lines && share_a_line(life, doubtful, write.use);

    /* It put that very value there, so whatever came after most likely left it alone. */
    if (proof == CONFIRMED) {
        write.is_inferred |= doubtful && !is_one_line;
        return write;
    }
    if (is_one_line && search->doubtful.access.direction == CG_WRITES)
        write = search->doubtful;
    else if (!is_one_line)
        write.passed_to = doubtful;
    if (!fills_a_fresh_block(life, write.use))
        write.is_inferred |= write.access.is_guess || (reach != SURELY && !is_one_line);
    write.is_inferred |= search->has_doubt || search->faint || life->is_shared;
    return write;
}

/* A write with strides is whole after all if it has as many elements as an earlier one that was. */
static bool is_written_over(const struct search *search, const struct cg_access *whole)
{
    const struct cg_access *later = &search->doubtful.access;

    return later->direction == CG_WRITES && !later->is_partial && later->count &&
           later->address == whole->address &&
           bytes_written(search->spot, later) == bytes_written(search->spot, whole);
}

static struct cg_write search_uses(struct cg_past *past, const struct cg_spot *spot, bool has_bits)
{
    struct search search = {.past = past, .spot = spot, .checks_left = has_bits ? MOST_CHECKS : -1};

    CG_JSON_EACH (use, spot->life.uses) {
        enum cg_order order = cg_past_order(past, use, spot->reader);
        struct cg_access access;

        if (order != CG_BEFORE && order != CG_UNORDERED)
            continue;
        search.has_doubt |= cg_json_get(use, "opaque") != NULL;

        enum reach reach = best_access(&search, use, &access);
        if (reach == FAINTLY && !search.faint)
            search.faint = use;
        if (reach <= FAINTLY)
            continue;
        if (reach == SURELY && is_written_over(&search, &access)) {
            search.doubtful.is_inferred = search.has_doubt || search.faint;
            return search.doubtful;
        }

        enum proof proof = access.direction == CG_WRITES ? check(&search, use, &access) : UNPROVEN;
        /* What it left alone this time, it may have written before. */
        if (proof == REFUTED && reach != SURELY && cg_json_get(use, "repeated"))
            proof = UNPROVEN;
        if (proof == REFUTED && reach == SURELY && order == CG_BEFORE)
            return settle_without(&search, use);
        if (proof == CONFIRMED || (proof == UNPROVEN && reach >= PRESUMABLY && order == CG_BEFORE))
            return settle(&search,
                          (struct cg_write){use, access, .is_inferred = order != CG_BEFORE}, reach,
                          proof);
        if (proof == UNPROVEN)
            pass_over(&search, use, &access);
        search.has_doubt |= order == CG_UNORDERED;
    }
    return settle_without(&search, NULL);
}

struct cg_write cg_last_write(struct cg_past *past, const struct cg_spot *spot, bool has_bits)
{
    struct cg_write write = search_uses(past, spot, has_bits);

    write.access.is_first = write.use && is_first_use(&spot->life, write.use);
    return write;
}
