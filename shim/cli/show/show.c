#include "cli/show/show.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/output.h"
#include "cli/show/gather.h"
#include "cli/usage.h"
#include "reader/files.h"
#include "reader/reader.h"
#include "render/html.h"
#include "render/plain.h"

#define DEFAULT_CALLS 16
#define DEFAULT_HTML_CALLS 1000
#define MOST_CALLS 1000000
#define GO_ON (-1)

enum format { TERMINAL, MARKDOWN, HTML };

struct command {
    struct cg_request request;
    struct cg_view view;
    enum format format;
    const char *output;
};

static const char help[] =
    "Usage: cudaguard show [OPTION...] PATH...\n"
    "Reports on traces, or on folders of them. Needs no GPU. The PATH - is standard input.\n"
    "Given several, it leads with the process that failed first.\n\n"
    "      --markdown     a report to paste into an issue\n"
    "      --html         one self-contained page\n"
    "  -o, --output FILE  write to FILE, not to standard output\n"
    "      --job ID       only the traces of this job\n"
    "      --calls N      list N recent calls (default 16; 1000 in HTML)\n"
    "      --all-frames   do not fold the frames of frameworks and libraries\n"
    "      --symbols DIR  look in DIR for unstripped copies of the program and its libraries\n"
    "      --sources      quote the files that a trace names, even if they may not be those that "
    "ran\n"
    "  -h, --help         print this help\n\n"
    "Markdown and HTML hide the home folder and the user name.\n"
    "Exits 0, or 2 if the command line is wrong or any trace cannot be read.\n";

static int take_option(struct command *command, int option)
{
    enum format format = option == 'm' ? MARKDOWN : HTML;
    struct stat status;
    char *end;

    switch (option) {
    case 'm':
    case 'H':
        if (command->format != TERMINAL && command->format != format)
            return cg_usage_error("show", "choose one of --markdown and --html");
        command->format = format;
        return GO_ON;
    case 'c': {
        long calls = strtol(optarg, &end, 10);

        if (end == optarg || *end || calls < 0)
            return cg_usage_error("show", "--calls takes a count, not '%s'", optarg);
        command->view.recent_calls = (int)CG_MIN(calls, MOST_CALLS);
        return GO_ON;
    }
    case 's':
        if (stat(optarg, &status) != 0 || !S_ISDIR(status.st_mode))
            return cg_usage_error("show", "--symbols takes a folder, not '%s'", optarg);
        command->request.symbols = optarg;
        return GO_ON;
    case 'o':
        command->output = optarg;
        return GO_ON;
    case 'j':
        command->request.job = optarg;
        return GO_ON;
    case 'S':
        command->request.reads_sources = true;
        return GO_ON;
    case 'a':
        command->view.shows_all_frames = true;
        return GO_ON;
    default:
        fputs(help, stdout);
        return 0;
    }
}

static int parse(struct command *command, int argc, char **argv)
{
    static const struct option options[] = {
        {"markdown", no_argument, NULL, 'm'},      {"html", no_argument, NULL, 'H'},
        {"output", required_argument, NULL, 'o'},  {"job", required_argument, NULL, 'j'},
        {"calls", required_argument, NULL, 'c'},   {"all-frames", no_argument, NULL, 'a'},
        {"symbols", required_argument, NULL, 's'}, {"sources", no_argument, NULL, 'S'},
        {"help", no_argument, NULL, 'h'},          {0},
    };

    for (int option; (option = cg_usage_option("show", argc, argv, ":ho:", options)) != -1;) {
        int status = option == '?' ? CG_EXIT_USAGE : take_option(command, option);

        if (status != GO_ON)
            return status;
    }
    if (optind == argc)
        return cg_usage_error("show", "name a trace, or a folder of traces");
    command->request.paths = argv + optind;
    command->request.path_count = argc - optind;
    command->request.is_public = command->format != TERMINAL;
    if (command->view.recent_calls < 0)
        command->view.recent_calls = command->format == HTML ? DEFAULT_HTML_CALLS : DEFAULT_CALLS;
    return GO_ON;
}

/* A slip such as `-o cudaguard-*` must not cost the only record of a fault. */
static const char *record_at(const char *path)
{
    struct cg_text start = {0};
    struct cg_text problem = {0};
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    cg_file_read(path, strlen(CG_BUNDLE_MAGIC), &start, &problem);

    bool is_bundle = strncmp(cg_text_string(&start), CG_BUNDLE_MAGIC, strlen(CG_BUNDLE_MAGIC)) == 0;
    cJSON *trace = is_bundle ? NULL : cg_trace_read_brief(path, &problem);
    const char *kind = is_bundle ? "bundle" : trace ? "trace" : NULL;

    cg_json_delete(trace);
    cg_text_free(&start);
    cg_text_free(&problem);
    return kind;
}

static bool write_report(const struct command *command)
{
    FILE *stream = command->output ? fopen(command->output, "we") : stdout;
    struct cg_text report = {0};
    bool is_written = stream != NULL;

    if (stream) {
        if (command->format == HTML)
            cg_view_as_html(&report, &command->view);
        else if (command->format == MARKDOWN)
            cg_view_as_markdown(&report, &command->view);
        else
            cg_view_as_terminal(&report, &command->view, cg_colours_for(stream));
        is_written = fputs(cg_text_string(&report), stream) >= 0;
        cg_text_free(&report);
    }
    /* main looks after standard output. */
    if (!command->output)
        return true;
    if (stream && fclose(stream) != 0)
        is_written = false;
    if (!is_written)
        cg_say("%s: cannot be written: %s", command->output, strerror(errno));
    return is_written;
}

int cg_show_main(int argc, char **argv)
{
    struct command command = {.view.recent_calls = -1};
    int status = parse(&command, argc, argv);

    if (status != GO_ON)
        return status;
    if (command.output && strcmp(command.output, "-") == 0)
        command.output = NULL;

    const char *record = command.output ? record_at(command.output) : NULL;
    if (record)
        return cg_usage_error("show", "%s is a %s, and is not overwritten", command.output, record);
    cg_gather(&command.view, &command.request);

    bool is_done = command.view.trace && write_report(&command) && !command.view.is_incomplete;
    cg_view_free(&command.view);
    return is_done ? 0 : CG_EXIT_USAGE;
}
