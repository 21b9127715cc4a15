#include "replay/bundles.h"

#include <unistd.h>

int cg_bundles_get(struct cg_bundles *bundles, const cJSON *call, const char **problem)
{
    uint64_t suspect = cg_json_word(call, "suspect");
    struct cg_saved_call *item = bundles->items;

    while (item < bundles->items + bundles->count && item->suspect != suspect)
        item++;
    if (item == bundles->items + bundles->count) {
        if (!bundles->make || bundles->count == CG_MOST_BUNDLES) {
            *problem = "it was not saved";
            return -1;
        }
        *item = (struct cg_saved_call){.suspect = suspect};
        item->fd = bundles->make(call, bundles->context, &item->problem);
        bundles->count++;
    }
    *problem = item->problem;
    return item->fd;
}

void cg_bundles_free(struct cg_bundles *bundles)
{
    while (bundles->count)
        close(bundles->items[--bundles->count].fd);
}
