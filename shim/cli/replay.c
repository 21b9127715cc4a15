#include "cli/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/output.h"
#include "bundle/file.h"
#include "cli/home.h"
#include "cli/usage.h"
#include "explain/code/demangle.h"
#include "explain/code/sources.h"
#include "explain/describe/meaning.h"
#include "explain/replay/place.h"
#include "explain/replay/rows.h"
#include "render/text.h"
#include "replay/debugger.h"
#include "replay/runner.h"

#define GO_ON (-1)
#define DEFAULT_SECONDS 60
#define MOST_SECONDS 1e6
#define LOCATING_TIME (20 * CG_SECOND)
#define LONGEST_NAME 100

static const char help[] =
    "Usage: cudaguard replay [OPTION...] BUNDLE [-- TOOL [ARGUMENT...]]\n"
    "Runs a launch that CUDAGUARD_BUNDLE=1 has kept, on its saved memory, in a new process.\n"
    "A bundle runs GPU code: replay only one that you would trust as a program.\n\n"
    "      --image FILE      take the kernel from FILE, to test a fix: a cubin, PTX, a fat\n"
    "                        binary, or a program, library or object file\n"
    "      --kernel NAME     its mangled name there, if that has changed\n"
    "      --time-limit S    stop the kernel after S seconds; 0 never does. The default is 60,\n"
    "                        or 0 under a TOOL\n"
    "  -h, --help            print this help\n\n"
    "TOOL, such as compute-sanitizer or cuda-gdb, is given the program that replays.\n"
    "Exits 86 if the launch faults, 0 if it does not, 124 at the time limit, 125 if it cannot\n"
    "be run here, and 2 if the bundle is refused.\n";

struct command {
    const char *path;
    struct cg_replay_request request;
};

static int take_option(struct command *command, int option)
{
    char *end;

    switch (option) {
    case 'i':
        if (access(optarg, R_OK) != 0)
            return cg_usage_error("replay", "%s cannot be read: %s", optarg, strerror(errno));
        command->request.image = optarg;
        return GO_ON;
    case 'k':
        command->request.kernel = optarg;
        return GO_ON;
    case 't': {
        double seconds = strtod(optarg, &end);

        if (end == optarg || *end || !(seconds >= 0 && seconds <= MOST_SECONDS))
            return cg_usage_error("replay", "--time-limit takes seconds, not '%s'", optarg);
        command->request.time_limit = (int64_t)(seconds * CG_SECOND);
        return GO_ON;
    }
    default:
        fputs(help, stdout);
        return 0;
    }
}

static int parse(struct command *command, int argc, char **argv)
{
    static const struct option options[] = {
        {"image", required_argument, NULL, 'i'},
        {"kernel", required_argument, NULL, 'k'},
        {"time-limit", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    int own = 1;

    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    command->request.tool = own + 1 < argc ? argv + own + 1 : NULL;
    for (int option; (option = cg_usage_option("replay", own, argv, ":h", options)) != -1;) {
        int status = option == '?' ? CG_EXIT_USAGE : take_option(command, option);

        if (status != GO_ON)
            return status;
    }
    command->path = argv[optind];
    return optind == own - 1
               ? GO_ON
               : cg_usage_error("replay", "name one bundle, and put '--' before a tool");
}

static bool open_bundle(struct command *command, struct cg_bundle *bundle)
{
    struct cg_text problem = {0};
    /* A pipe must not keep it waiting. */
    int fd = open(command->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        cg_text_printf(&problem, "cannot be read: %s", strerror(errno));

    bool is_read = fd >= 0 && cg_bundle_read(fd, bundle, &problem);
    if (!is_read)
        cg_say("%s %s", command->path, cg_text_string(&problem));
    cg_text_free(&problem);
    command->request.bundle = fd;
    return is_read;
}

/* As in `compute-sanitizer cudaguard replay ...`. */
static bool is_inside_tool(void)
{
    return getenv("CUDA_INJECTION64_PATH") || getenv("NV_SANITIZER_INJECTION_PORT_BASE");
}

static bool is_same_error(const struct cg_outcome_of_replay *outcome,
                          const struct cg_bundle *bundle)
{
    return cg_faults_compare(cg_fault_of_replay(outcome),
                             (struct cg_fault){.code = bundle->fault.code}) != CG_OTHER_ERROR;
}

static void add_heading(struct cg_page *page, const struct cg_outcome_of_replay *outcome,
                        const struct cg_bundle *bundle, bool has_tool)
{
    cg_page_add(page, outcome->end == CG_REPLAY_PASSED ? CG_ALL_CLEAR : CG_FAILURE,
                CG_PRODUCT_LABEL);
    if (outcome->end == CG_REPLAY_PASSED)
        cg_text_printf(page->text, "the launch ran without a fault");
    else if (is_same_error(outcome, bundle))
        cg_text_printf(page->text, "the fault came back: %s (CUDA error %d)",
                       cg_meaning_of(outcome->code)->title, outcome->code);
    /* A tool that stops a kernel gives it an error of its own. */
    else if (has_tool)
        cg_text_printf(page->text, "the launch faulted");
    else
        cg_text_printf(page->text, "the launch faulted in another way: %s (CUDA error %d)",
                       cg_meaning_of(outcome->code)->title, outcome->code);
}

static void add_kernel(struct cg_page *page, const struct command *command,
                       const struct cg_bundle *bundle)
{
    const char *mangled = command->request.kernel ? command->request.kernel : bundle->kernel;
    char *name = cg_demangle(mangled);

    cg_page_row(page, "kernel");
    cg_text_printable(page->text, name ? name : mangled, LONGEST_NAME);
    if (command->request.image) {
        cg_text_printf(page->text, " from ");
        cg_text_printable(page->text, command->request.image, LONGEST_NAME);
    }
    free(name);
}

static void add_comparison(struct cg_page *page, const struct cg_outcome_of_replay *outcome,
                           const struct cg_bundle *bundle)
{
    uint64_t old_page = bundle->fault.address - bundle->fault.address % CG_BUNDLE_PAGE;

    if (outcome->has_page) {
        cg_page_row(page, "page");
        cg_text_printf(page->text, "%#" PRIx64, outcome->page);
        if (bundle->fault.has_address)
            cg_text_printf(page->text,
                           outcome->page == old_page ? ", as before" : ", not %#" PRIx64, old_page);
    }
    if (outcome->code != bundle->fault.code) {
        cg_page_row(page, "first run");
        cg_text_printf(page->text, "%s (CUDA error %d)", cg_meaning_of(bundle->fault.code)->title,
                       bundle->fault.code);
    }
    if (bundle->unsaved_bytes) {
        cg_page_row(page, "not saved");
        cg_text_size(page->text, (double)bundle->unsaved_bytes);
        cg_text_printf(page->text, " of the memory that it can reach; zeros stood in");
    }
}

static void print(struct cg_page *page)
{
    struct cg_text text = {0};

    cg_page_as_text(&text, page, cg_colours_for(stdout));
    fputs(cg_text_string(&text), stdout);
    cg_text_free(&text);
    cg_page_free(page);
}

/* By further replays. The bundle names the source file, which is quoted if it is on this machine.
 */
static cJSON *find_place(struct cg_runner *runner, const struct command *command,
                         const struct cg_replay *replay, const struct cg_bundle *bundle)
{
    runner->deadline = cg_now() + LOCATING_TIME + 4 * replay->duration;

    struct cg_search search = {.runner = runner,
                               .request = &command->request,
                               .bundle = bundle,
                               .fault = cg_fault_of_replay(&replay->outcome)};
    cJSON *place = cg_search_place(&search);
    cg_search_free(&search);
    cg_source_attach(place, NULL);
    return place;
}

static void report(struct cg_runner *runner, const struct command *command,
                   const struct cg_replay *replay, const struct cg_bundle *bundle, bool has_tool)
{
    bool has_place = replay->outcome.end == CG_REPLAY_FAULTED && !has_tool;
    cJSON *place = has_place ? find_place(runner, command, replay, bundle) : NULL;
    struct cg_page page = {0};

    add_heading(&page, &replay->outcome, bundle, has_tool);
    cg_replay_place_rows(&page, place);
    add_kernel(&page, command, bundle);
    add_comparison(&page, &replay->outcome, bundle);
    if (replay->outcome.end == CG_REPLAY_PASSED)
        cg_page_prose(&page, "note",
                      command->request.image
                          ? "This shows a fix only if the bundle faults without --image."
                          : "This clears nothing: the fault may need a race, or memory that the "
                            "launch itself had changed before it was saved.");
    print(&page);
    cg_json_delete(place);
}

static int replay_bundle(struct command *command, const struct cg_bundle *bundle)
{
    struct cg_runner runner = {.program = cg_home_program(CG_REPLAY_PROGRAM),
                               .environment = environ,
                               .uses_internals = cg_options.internals && !is_inside_tool(),
                               .faults_left = CG_MOST_FAULTING_REPLAYS};
    struct cg_replay_request *request = &command->request;
    bool is_debugged = !request->tool && cg_is_debugged();
    bool has_tool = request->tool || is_debugged || is_inside_tool();
    struct cg_replay replay;

    if (!runner.program)
        return CG_EXIT_OWN_FAILURE;
    if (request->time_limit < 0)
        request->time_limit = has_tool ? 0 : DEFAULT_SECONDS * CG_SECOND;
    if (is_debugged) {
        cg_replay_become(&runner, request);
        cg_say("%s could not be started: %s", runner.program, strerror(errno));
        return CG_EXIT_OWN_FAILURE;
    }
    /* Ctrl-C is how a debugger is told to stop its program. */
    if (request->tool)
        signal(SIGINT, SIG_IGN);
    cg_replay_run(&runner, request, &replay);
    if (replay.outcome.end == CG_REPLAY_PASSED || replay.outcome.end == CG_REPLAY_FAULTED)
        report(&runner, command, &replay, bundle, has_tool);
    else
        cg_say("%s %s: %s", command->path,
               replay.outcome.was_launched ? "gave no result" : "was not replayed",
               replay.outcome.problem);
    cg_replay_free(&replay);
    return cg_replay_exit_status(replay.outcome.end);
}

int cg_replay_main(int argc, char **argv)
{
    struct command command = {.path = "", .request = {.time_limit = -1, .shares_console = true}};
    struct cg_bundle bundle = {0};
    int status = parse(&command, argc, argv);

    if (status != GO_ON)
        return status;
    if (!open_bundle(&command, &bundle))
        return CG_EXIT_USAGE;
    cg_options_load();
    status = replay_bundle(&command, &bundle);
    cg_bundle_free(&bundle);
    return status;
}
