/* The cudaguard command. A subcommand gets the arguments from its own name on. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/output.h"
#include "base/shortage.h"
#include "base/version.h"
#include "cli/doctor/doctor.h"
#include "cli/replay.h"
#include "cli/rules.h"
#include "cli/run/result.h"
#include "cli/run/run.h"
#include "cli/show/show.h"
#include "cli/usage.h"

static const struct subcommand {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *summary;
} subcommands[] = {
    {"run", cg_run_main, "run a command under the library; exit 86 on a GPU error"},
    {"show", cg_show_main, "report on traces, for the terminal, an issue or a browser"},
    {"replay", cg_replay_main, "run a saved launch again; exit 86 if it faults"},
    {"doctor", cg_doctor_main, "check the preload, the driver, the GPUs and the CUDA libraries"},
    {"rules", cg_rules_main, "list the rules, or explain some"},
    {NULL, NULL, NULL},
};

static bool is_running;

static void print_help(FILE *stream)
{
    fputs("Usage: cudaguard SUBCOMMAND [ARGUMENT...]\n"
          "Names the CUDA call, the line of code and the buffer behind a GPU fault.\n\n",
          stream);
    for (const struct subcommand *each = subcommands; each->name; each++)
        fprintf(stream, "  %-8s %s\n", each->name, each->summary);
    fputs("\n  -h, --help     print this help; each subcommand has its own\n"
          "      --version  print the version\n",
          stream);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return CG_EXIT_USAGE;
    }
    if (cg_usage_asks_for_help(argv[1])) {
        print_help(stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("cudaguard " CG_VERSION);
        return 0;
    }
    for (const struct subcommand *each = subcommands; each->name; each++)
        if (strcmp(argv[1], each->name) == 0)
            return each->main(argc - 1, argv + 1);
    if (strcmp(argv[1], "install-kernel") == 0)
        return cg_usage_error(NULL, "the Python package does that: 'python -m cudaguard %s'",
                              argv[1]);
    return cg_usage_error(NULL, "'%s' is not %s; to guard a program, start with 'cudaguard run'",
                          argv[1], argv[1][0] == '-' ? "an option" : "a subcommand");
}

/* Half a report must not pass for a whole one. */
static void give_up(bool is_first)
{
    static const char message[] = "cudaguard: out of memory\n";

    (void)is_first;
    cg_stderr_write(message, sizeof message - 1);
    _exit(is_running ? CG_EXIT_OWN_FAILURE : CG_EXIT_USAGE);
}

int main(int argc, char **argv)
{
    is_running = argc > 1 && strcmp(argv[1], "run") == 0;
    cg_shortage_set_hook(give_up);

    int status = dispatch(argc, argv);

    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    /* The reader has had enough, as `head` does. */
    if (errno != EPIPE)
        cg_say("cannot write the output: %s", strerror(errno));
    return CG_EXIT_USAGE;
}
