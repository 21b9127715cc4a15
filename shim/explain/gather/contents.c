#include "explain/gather/contents.h"

#include <string.h>

#include "base/array.h"
#include "trace/message.h"

#define MOST_SAVED_BYTES (UINT64_C(256) << 20)
/* Of a buffer that is too large to be saved whole. */
#define LONGEST_START (UINT64_C(16) << 20)
/* What an overrun reads from the neighbours may be what makes it fault. */
#define MARGIN_BYTES (UINT64_C(16) << 10)
#define MOST_DEPTH 8
/* A table of many small buffers is read sooner by whole mappings. */
#define MOST_QUESTIONS 512
#define MOST_TARGETS 65536
#define MOST_BLOCKS (CG_BUNDLE_MOST_ITEMS / 2)

struct piece {
    uint64_t start;
    uint64_t end;
    int param;
    bool is_before_pointer;
};

bool cg_contents_read(const struct cg_contents *contents, uint64_t address, struct cg_bytes to)
{
    for (uint64_t at = 0; at < to.size; at += CG_LARGEST_READ)
        if (cg_now() > contents->deadline ||
            !contents->process->read(address + at, to.data + at,
                                     CG_MIN(to.size - at, CG_LARGEST_READ)))
            return false;
    return true;
}

void cg_contents_scan(struct cg_contents *contents, struct cg_bytes bytes, int param)
{
    for (uint64_t at = 0, word; at + sizeof word <= bytes.size; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);

        struct cg_region *region = cg_space_at(contents->space, word);
        if (!region)
            continue;
        contents->farthest = CG_MAX(contents->farthest, region->owner);
        region->range.is_reached = true;
        if (contents->target_count == MOST_TARGETS || cg_bundle_block_at(contents->bundle, word))
            continue;
        contents->targets =
            cg_array_with_room(contents->targets, contents->target_count,
                               &contents->target_capacity, sizeof *contents->targets);
        contents->targets[contents->target_count++] = (struct cg_target){word, param};
    }
}

/* The index of the first block that ends after `address`. */
static size_t block_after(const struct cg_bundle *bundle, uint64_t address)
{
    size_t low = 0;

    for (size_t high = bundle->block_count; low < high;) {
        const struct cg_bundle_block *middle = &bundle->blocks[(low + high) / 2];

        if (middle->address + middle->bytes.size > address)
            high = (low + high) / 2;
        else
            low = (low + high) / 2 + 1;
    }
    return low;
}

static bool add_block(struct cg_contents *contents, size_t index, struct cg_bundle_block block)
{
    struct cg_bundle *bundle = contents->bundle;

    block.bytes.data = malloc(block.bytes.size);
    if (bundle->block_count == MOST_BLOCKS ||
        !cg_contents_read(contents, block.address, block.bytes)) {
        free(block.bytes.data);
        return false;
    }
    bundle->blocks = cg_array_with_room(bundle->blocks, bundle->block_count,
                                        &contents->block_capacity, sizeof block);
    memmove(bundle->blocks + index + 1, bundle->blocks + index,
            (bundle->block_count++ - index) * sizeof block);
    bundle->blocks[index] = block;
    contents->saved_bytes += block.bytes.size;
    return true;
}

/* How far, up to `end`, the program's memory of this kind goes on without a gap. */
static uint64_t mapped_until(const struct cg_space *space, const struct cg_region *region,
                             uint64_t end)
{
    const struct cg_region *last = &space->regions[space->count - 1];

    for (;; region++) {
        uint64_t its_end = region->range.address + region->range.size;

        if (its_end >= end || region == last || region[1].range.address != its_end ||
            region[1].range.kind != region->range.kind || region[1].owner != region->owner)
            return CG_MIN(its_end, end);
    }
}

/* Saves the parts that no block has yet. Returns how many bytes of them could not be. */
static uint64_t save(struct cg_contents *contents, struct piece piece, int depth)
{
    const struct cg_bundle *bundle = contents->bundle;
    uint64_t missed = 0;

    for (uint64_t at = piece.start, end; at < piece.end; at = end) {
        size_t index = block_after(bundle, at);
        const struct cg_bundle_block *next =
            index < bundle->block_count ? &bundle->blocks[index] : NULL;
        struct cg_region *region = cg_space_at(contents->space, at);

        if (next && next->address <= at) {
            end = next->address + next->bytes.size;
        } else if (!region || region->owner > CG_OWNER_PROGRAM) {
            end = at - at % CG_BUNDLE_PAGE + CG_BUNDLE_PAGE;
        } else {
            end = mapped_until(contents->space, region,
                               next ? CG_MIN(piece.end, next->address) : piece.end);
            if (add_block(contents, index,
                          (struct cg_bundle_block){at, {NULL, end - at}, piece.param, depth}))
                region->has_contents = true;
            else
                missed += end - at;
        }
    }
    return missed;
}

static cJSON *ask_extent(struct cg_contents *contents, uint64_t address)
{
    cJSON *question = cg_json_object();

    cg_json_set(question, "address", cg_json_hex(address));
    cg_json_set(question, "seq", cg_json_unsigned(contents->seq));
    contents->questions++;
    return cg_process_ask(contents->process, "extent", question);
}

/* The buffer that holds an address. Where none is known, it is all that is mapped there. */
static struct piece buffer_at(struct cg_contents *contents, uint64_t address)
{
    struct cg_bundle_range range = cg_space_at(contents->space, address)->range;
    cJSON *extent = contents->questions < MOST_QUESTIONS && cg_now() < contents->deadline
                        ? ask_extent(contents, address)
                        : NULL;

    if (address - cg_json_word(extent, "address") < cg_json_word(extent, "size")) {
        range.address = cg_json_word(extent, "address");
        range.size = cg_json_word(extent, "size");
    }
    cg_json_delete(extent);
    return (struct piece){range.address, range.address + range.size, CG_NO_PARAM, false};
}

static int by_address(const void *left, const void *right)
{
    const struct cg_target *a = left;
    const struct cg_target *b = right;

    if (a->address != b->address)
        return a->address > b->address ? 1 : -1;
    return (unsigned)a->param > (unsigned)b->param ? 1 : -(a->param != b->param);
}

/*
 * Cuts each buffer at the parameters that point into it, since a pool whose blocks are unknown
 * is one buffer. Stored pointers can be thousands, and cut nothing.
 */
static size_t cut_into_pieces(struct cg_contents *contents, int depth, struct piece *pieces)
{
    size_t count = 0;

    qsort(contents->targets, contents->target_count, sizeof *contents->targets, by_address);
    for (size_t i = 0; i < contents->target_count; i++) {
        struct cg_target target = contents->targets[i];
        struct piece *last = count ? &pieces[count - 1] : &(struct piece){0};

        if (target.address < last->end &&
            target.address - last->start <= (depth ? LONGEST_START : 0))
            continue;

        struct piece buffer = buffer_at(contents, target.address);
        last->end = CG_MIN(last->end, buffer.start > last->start ? buffer.start : target.address);
        buffer.start = CG_MAX(buffer.start, last->end);
        if (buffer.start < target.address)
            pieces[count++] = (struct piece){buffer.start, target.address, CG_NO_PARAM, true};
        pieces[count++] = (struct piece){target.address, buffer.end, target.param, false};
    }
    return count;
}

/* Indices, sizes and pointers, on which faults depend, are in the small buffers. */
static int by_urgency(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;

    if (a->is_before_pointer != b->is_before_pointer)
        return a->is_before_pointer - b->is_before_pointer;
    return (a->end - a->start > b->end - b->start) - (a->end - a->start < b->end - b->start);
}

/* The part of it that there is room for, with some left for what it may point to. */
static struct piece affordable(const struct cg_contents *contents, struct piece piece,
                               size_t waiting)
{
    uint64_t room = (MOST_SAVED_BYTES - CG_MIN(contents->saved_bytes, MOST_SAVED_BYTES)) / 4 * 3;
    uint64_t share = CG_MIN(room / waiting, LONGEST_START) / sizeof(uint64_t) * sizeof(uint64_t);

    if (piece.is_before_pointer && piece.end - piece.start > share)
        piece.start = piece.end - CG_MIN(share, MARGIN_BYTES);
    else if (piece.end - piece.start > room)
        piece.end = piece.start + share;
    return piece;
}

static void save_targets(struct cg_contents *contents, int depth)
{
    struct piece *pieces = calloc(contents->target_count * 2, sizeof *pieces);
    size_t count = cut_into_pieces(contents, depth, pieces);

    contents->target_count = 0;
    qsort(pieces, count, sizeof *pieces, by_urgency);
    for (size_t i = 0; i < count; i++) {
        struct piece part = affordable(contents, pieces[i], count - i);

        contents->bundle->unsaved_bytes += save(contents, part, depth) +
                                           (pieces[i].end - pieces[i].start) -
                                           (part.end - part.start);
    }
    free(pieces);
}

void cg_contents_surround(struct cg_contents *contents, uint64_t address, int param)
{
    uint64_t start = address - CG_MIN(address, MARGIN_BYTES);

    save(contents, (struct piece){start, address + MARGIN_BYTES, param, false}, 0);
}

/* Of the buffers that parameters point to. No pointer is followed out of these. */
static void save_margins(struct cg_contents *contents)
{
    const struct cg_bundle *bundle = contents->bundle;
    uint64_t *edges = calloc(bundle->block_count * 2 + 1, sizeof *edges);
    size_t count = 0;

    for (size_t i = 0; i < bundle->block_count; i++) {
        if (bundle->blocks[i].depth || bundle->blocks[i].param == CG_NO_PARAM)
            continue;
        edges[count++] = bundle->blocks[i].address;
        edges[count++] = bundle->blocks[i].address + bundle->blocks[i].bytes.size;
    }
    for (size_t i = 0; i < count; i++)
        cg_contents_surround(contents, edges[i], CG_NO_PARAM);
    free(edges);
}

void cg_contents_follow(struct cg_contents *contents)
{
    const struct cg_bundle *bundle = contents->bundle;

    for (int depth = 0;
         depth < MOST_DEPTH && contents->target_count && contents->farthest <= CG_OWNER_PROGRAM;
         depth++) {
        save_targets(contents, depth);
        for (size_t i = 0; i < bundle->block_count; i++) {
            const struct cg_bundle_block *block = &bundle->blocks[i];
            uint64_t skipped = CG_MIN(-block->address % sizeof(uint64_t), block->bytes.size);

            if (block->depth == depth)
                cg_contents_scan(
                    contents,
                    (struct cg_bytes){block->bytes.data + skipped, block->bytes.size - skipped},
                    block->param);
        }
    }
    if (contents->farthest <= CG_OWNER_PROGRAM)
        save_margins(contents);
    free(contents->targets);
    contents->targets = NULL;
    contents->target_count = contents->target_capacity = 0;
}
