#include "explain/program/cells.h"

#include "base/loaded.h"
#include "base/text.h"
#include "explain/code/sources.h"

/* Frames lie in stacks, in the table of frames and on their own. */
static void visit_frames(cJSON *item, void (*visit)(cJSON *frame, cJSON *context), cJSON *context)
{
    static const char *const marks[] = {"/ipykernel_", "<ipython-input-"};

    if (CG_CONTAINS_ANY(cg_json_text(item, "file"), marks) &&
        !cg_path_in_packages(cg_json_text(item, "file")))
        visit(item, context);
    CG_JSON_EACH (child, item)
        visit_frames(child, visit, context);
}

static void list_file(cJSON *frame, cJSON *files)
{
    cg_json_flag(files, cg_json_text(frame, "file"), true);
}

static void number(cJSON *frame, cJSON *cells)
{
    uint64_t cell = cg_json_word(cg_json_get(cells, cg_json_text(frame, "file")), "cell");

    if (cell)
        cg_json_set(frame, "cell", cg_json_unsigned(cell));
}

cJSON *cg_cells_learn(cJSON *trace, struct cg_process *process)
{
    cJSON *question = cg_json_object();

    visit_frames(trace, list_file, cg_json_member(question, "files"));
    if (!cg_json_first(cg_json_get(question, "files"))) {
        cg_json_delete(question);
        return NULL;
    }

    cJSON *cells = cg_process_ask(process, "cells", question);
    visit_frames(trace, number, cells);
    return cells;
}

void cg_cells_quote(const cJSON *cells, cJSON *frame)
{
    const cJSON *lines = cg_json_get(cg_json_get(cells, cg_json_words(frame, "file")), "lines");
    const cJSON *line = cg_json_at(lines, cg_json_word(frame, "line") - 1);

    if (line && line->valuestring && *line->valuestring)
        cg_source_set(frame, line->valuestring, "#");
}
