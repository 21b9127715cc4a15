/* Compares spans and overlaps with a walk over every addressed byte. Exits with 1 if they differ.
 */
#include <stdio.h>
#include <stdlib.h>

#include "preload/rules/blas_footprint.h"

#define ROUNDS 100000
#define ARENA 4096

struct walk {
    unsigned char batches[ARENA]; /* of each byte, one bit for each batch that has it */
    int64_t low;
    int64_t high;
};

static int64_t between(int64_t low, int64_t high)
{
    return low + lrand48() % (high - low + 1);
}

/* Half the time with the steps of `like`, since those take their own paths. */
static struct cg_footprint random_footprint(const struct cg_footprint *like)
{
    struct cg_footprint shape =
        cg_footprint_rectangle(ARENA / 2 + between(-24, 24), 8 << between(0, 2), between(0, 5),
                               between(0, 5), between(0, 14));

    if (between(0, 1)) {
        shape.lowest = between(-4, 1);
        shape.highest = between(-1, 4);
        shape.origin = between(0, 3);
    }
    shape.batches = between(0, 5);
    shape.stride = between(-40, 40);
    if (like && between(0, 1)) {
        shape.bits = like->bits;
        shape.step = like->step;
        shape.stride = between(0, 1) ? like->stride : shape.stride;
    }
    return shape;
}

static struct walk walk(const struct cg_footprint *shape)
{
    struct walk found = {.low = INT64_MAX, .high = INT64_MIN};
    int64_t size = shape->bits / 8;

    for (int64_t batch = 0; batch < shape->batches; batch++) {
        for (int64_t at = 0; at < shape->rows * shape->cols * size; at++) {
            int64_t i = at / size % shape->rows;
            int64_t j = at / size / shape->rows;
            int64_t offset =
                (shape->origin + i + j * shape->step + batch * shape->stride) * size + at % size;

            if (i - j < shape->lowest || i - j > shape->highest)
                continue;
            found.batches[(int64_t)shape->address + offset] |= 1 << batch;
            found.low = CG_MIN(found.low, offset);
            found.high = CG_MAX(found.high, offset + 1);
        }
    }
    if (found.low > found.high)
        found.low = found.high = 0;
    return found;
}

static int64_t extreme(int64_t least)
{
    static const int64_t values[] = {INT64_MIN, -1, 0, 1, 2, INT32_MAX, INT64_MAX / 2, INT64_MAX};
    int64_t value = values[between(0, CG_COUNT(values) - 1)];

    return CG_MAX(value, least);
}

static struct cg_footprint extreme_footprint(void)
{
    return (struct cg_footprint){
        .address = (uint64_t)extreme(INT64_MIN),
        .bits = 1 << between(0, 7),
        .rows = extreme(0),
        .cols = extreme(0),
        .step = extreme(0),
        .origin = extreme(0),
        .lowest = extreme(INT64_MIN),
        .highest = extreme(INT64_MIN),
        .batches = extreme(INT64_MIN),
        .stride = extreme(INT64_MIN),
    };
}

int main(void)
{
    int overlapping = 0;
    int interleaved = 0;

    srand48(1);
    for (int round = 0; round < ROUNDS; round++) {
        struct cg_footprint a = random_footprint(NULL);
        struct cg_footprint b = random_footprint(&a);
        struct walk of_a = walk(&a);
        struct walk of_b = walk(&b);
        struct cg_span span = cg_footprint_span(&a);
        bool overlap = false;
        bool batches_overlap = false;

        for (int64_t at = (int64_t)a.address + of_a.low; at < (int64_t)a.address + of_a.high;
             at++) {
            overlap |= of_a.batches[at] && of_b.batches[at];
            batches_overlap |= (of_a.batches[at] & (of_a.batches[at] - 1)) != 0;
        }
        if (span.low != of_a.low || span.high != of_a.high ||
            cg_footprints_overlap(&a, &b) != overlap ||
            cg_footprint_batches_overlap(&a) != batches_overlap) {
            printf("round %d differs\n", round);
            return 1;
        }
        overlapping += overlap;
        interleaved += !overlap && a.address + of_a.low < b.address + of_b.high &&
                       b.address + of_b.low < a.address + of_a.high && of_a.high && of_b.high;
    }

    /* These must end, and the sanitizer must have nothing to say. */
    for (int round = 0; round < ROUNDS / 20; round++) {
        struct cg_footprint a = extreme_footprint();
        struct cg_footprint b = extreme_footprint();

        cg_footprints_overlap(&a, &b);
        cg_footprint_batches_overlap(&a);
    }
    printf("%d %d\n", overlapping, interleaved);
    return 0;
}
