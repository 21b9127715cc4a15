/* The two forms of a report that are made of plain text: for the terminal, and Markdown. */
#include <string.h>

#include "render/calls.h"
#include "render/sections.h"
#include "render/view.h"

/* GitHub takes 65,536 characters. The rest is left for the reporter's own words. */
#define MARKDOWN_LIMIT 60000
#define VERDICT_SHARE 9000
#define SECTION_OVERHEAD 200

static void add_others(struct cg_text *text, const struct cg_view *view)
{
    cg_text_printf(text, "%s", cg_text_string(&view->others));
}

static void add_unreadable(struct cg_text *text, const struct cg_view *view)
{
    cg_text_printf(text, "%s", cg_text_string(&view->unreadable));
}

static const struct section {
    const char *title;
    void (*write)(struct cg_text *text, const struct cg_view *view);
    bool is_open; /* in Markdown, without a click */
} sections[] = {
    {"Findings", cg_section_findings, true},
    {"Arguments", cg_section_arguments, false},
    {"Stacks, innermost first", cg_section_stacks, true},
    {"Calls that failed", cg_section_errors, false},
    {"Recent calls, oldest first", cg_section_recent_calls, false},
    {"Process", cg_section_process, false},
    {"Other failures", add_others, false},
    {"Files that could not be read", add_unreadable, true},
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *colour_of(const char *line, const struct cg_colours *colours)
{
    if (starts_with(line, "cudaguard: no "))
        return colours->green;
    if (starts_with(line, "cudaguard: ") || starts_with(line, "error ") || line[0] == '>')
        return colours->red;
    if (starts_with(line, "warning "))
        return colours->yellow;
    if (starts_with(line, "  launched at ") || starts_with(line, "  captured at ") ||
        starts_with(line, "  caused by ") || starts_with(line, "  first "))
        return colours->bold;
    return starts_with(line, "    ... ") ? colours->dim : "";
}

static void append_coloured(struct cg_text *out, const struct cg_text *text,
                            const struct cg_colours *colours)
{
    for (const char *line = cg_text_string(text); *line;) {
        const char *colour = colour_of(line, colours);
        size_t length = strcspn(line, "\n");

        cg_text_printf(out, "%s%.*s%s\n", colour, (int)length, line, *colour ? colours->reset : "");
        line += length + (line[length] != '\0');
    }
}

void cg_view_as_terminal(struct cg_text *out, const struct cg_view *view,
                         const struct cg_colours *colours)
{
    append_coloured(out, &view->overview, colours);
    cg_text_printf(out, view->overview.length ? "\n" : "");
    append_coloured(out, &view->verdict, colours);
    for (size_t i = 0; i < CG_COUNT(sections); i++) {
        struct cg_text text = {0};

        /* The terminal has had those on stderr. */
        if (sections[i].write != add_unreadable)
            sections[i].write(&text, view);
        if (text.length)
            cg_text_printf(out, "\n%s%s%s\n", colours->bold, sections[i].title, colours->reset);
        append_coloured(out, &text, colours);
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
    if (view->overview.length) {
        append_block(out, &view->overview, VERDICT_SHARE);
        cg_text_printf(out, "\n");
    }
    append_block(out, &view->verdict, VERDICT_SHARE);
    for (size_t i = 0; i < CG_COUNT(sections); i++)
        sections[i].write(&texts[i], view);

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
