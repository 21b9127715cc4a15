#include "replay/bundles.h"

#include <unistd.h>

int cg_bundles_get(struct cg_bundles *bundles, const cJSON *call, const char **problem)
{
    const cJSON *each = cg_json_first(cg_json_get(cg_json_get(bundles->event, "culprit"), "calls"));
    size_t index = 0;

    for (; each && each != call; each = each->next)
        index++;
    if (!each || index >= CG_MOST_BUNDLES || (!bundles->items[index].is_tried && !bundles->make)) {
        *problem = "it was not saved";
        return -1;
    }
    if (!bundles->items[index].is_tried)
        bundles->items[index].fd =
            bundles->make(call, bundles->context, &bundles->items[index].problem);
    bundles->items[index].is_tried = true;
    *problem = bundles->items[index].problem;
    return bundles->items[index].fd;
}

void cg_bundles_free(struct cg_bundles *bundles)
{
    for (size_t i = 0; i < CG_MOST_BUNDLES; i++) {
        if (bundles->items[i].is_tried && bundles->items[i].fd >= 0)
            close(bundles->items[i].fd);
        bundles->items[i].is_tried = false;
    }
}
