#include "render/plain.h"

#include <string.h>

#include "reader/tidy.h"
#include "render/calls.h"
#include "render/history.h"
#include "render/sections.h"
#include "render/text.h"

/* GitHub takes 65,536 characters. The rest is left for the reporter's own words. */
#define MARKDOWN_LIMIT 60000
#define VERDICT_SHARE 9000
#define SECTION_OVERHEAD 200

static const struct section {
    const char *title;
    void (*fill)(struct cg_page *page, const struct cg_view *view);
    bool is_open; /* in Markdown, without a click */
} sections[] = {
    {"Findings", cg_section_findings, true},
    {"Arguments", cg_section_arguments, false},
    {"Stacks, innermost first", cg_section_stacks, true},
    {"Calls that failed", cg_section_errors, false},
    {"Recent calls, oldest first", cg_section_recent_calls, false},
    {"Process", cg_section_process, false},
    {"Other failures", NULL, false},
    {"Files that could not be read", NULL, true},
};

#define OTHERS (CG_COUNT(sections) - 2)
#define UNREADABLE (CG_COUNT(sections) - 1)

static void append_section(struct cg_text *out, const struct cg_view *view, size_t index,
                           const struct cg_colours *colours)
{
    struct cg_page page = {.folder = cg_trace_folder(view->trace)};

    if (sections[index].fill)
        sections[index].fill(&page, view);
    cg_page_as_text(out,
                    index == OTHERS       ? &view->others
                    : index == UNREADABLE ? &view->unreadable
                                          : &page,
                    colours);
    cg_page_free(&page);
}

void cg_view_as_terminal(struct cg_text *out, const struct cg_view *view,
                         const struct cg_colours *colours)
{
    cg_page_as_text(out, &view->overview, colours);
    cg_text_printf(out, view->overview.first ? "\n" : "");
    cg_page_as_text(out, &view->verdict, colours);
    /* The terminal has had the unreadable files on stderr. */
    for (size_t i = 0; i < UNREADABLE; i++) {
        struct cg_text text = {0};

        append_section(&text, view, i, colours);
        if (text.length)
            cg_text_printf(out, "\n%s%s%s\n%s", colours->bold, sections[i].title, colours->reset,
                           text.data);
        cg_text_free(&text);
    }
}

/* All that comes from a trace goes into code blocks, where nothing is markup, mention or link. */
static void append_block(struct cg_text *out, const struct cg_text *text, size_t share)
{
    size_t end = out->length + share;
    size_t left_out = 0;

    cg_text_printf(out, "```text\n");
    for (const char *line = cg_text_string(text); *line;) {
        size_t length = strcspn(line, "\n");
        size_t shown = CG_MIN(length, share / 4);
        /* Indented that far, backticks cannot end the block. */
        const char *indent = line[strspn(line, " ")] == '`' ? "    " : "";

        while (shown < length && shown && (line[shown] & 0xc0) == 0x80)
            shown--;
        if (left_out || out->length + shown > end)
            left_out++;
        else
            cg_text_printf(out, "%s%.*s%s\n", indent, (int)shown, line,
                           shown < length ? "..." : "");
        line += length + (line[length] != '\0');
    }
    if (left_out)
        cg_text_printf(out, "... %zu more lines are left out, for length\n", left_out);
    cg_text_printf(out, "```\n");
}

static void append_verdict(struct cg_text *out, const struct cg_page *page)
{
    struct cg_text text = {0};

    cg_page_as_text(&text, page, NULL);
    append_block(out, &text, VERDICT_SHARE);
    cg_text_free(&text);
}

/* The largest share under which all fit: short sections stay whole, and long ones are cut alike. */
static size_t share_of(const struct cg_text *texts, size_t room)
{
    size_t share = room;

    for (;; share -= share / 16) {
        size_t total = 0;

        for (size_t i = 0; i < CG_COUNT(sections); i++)
            total += CG_MIN(2 * texts[i].length, share) + SECTION_OVERHEAD;
        if (total <= room)
            return share;
    }
}

void cg_view_as_markdown(struct cg_text *out, const struct cg_view *view)
{
    struct cg_text texts[CG_COUNT(sections)] = {{0}};

    cg_text_printf(out, "### cudaguard report\n\n");
    if (view->overview.first) {
        append_verdict(out, &view->overview);
        cg_text_printf(out, "\n");
    }
    append_verdict(out, &view->verdict);
    for (size_t i = 0; i < CG_COUNT(sections); i++)
        append_section(&texts[i], view, i, NULL);

    size_t share = share_of(texts, MARKDOWN_LIMIT - out->length);
    for (size_t i = 0; i < CG_COUNT(sections); i++) {
        if (texts[i].length) {
            cg_text_printf(out, "\n<details%s><summary>%s</summary>\n\n",
                           sections[i].is_open ? " open" : "", sections[i].title);
            append_block(out, &texts[i], share);
            cg_text_printf(out, "\n</details>\n");
        }
        cg_text_free(&texts[i]);
    }
}
