#include "preload/stack/addr2line.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

#define MAX_OUTPUT (4 << 20)
#define ADDRESS_TEXT_SIZE sizeof "0x0123456789abcdef"

/* One block: the vector, and behind it the addresses as text. */
static char **make_arguments(const char *path, const uint64_t *addresses, size_t count)
{
    const char *const head[] = {"addr2line", "-a", "-f", "-i", "-C", "-e", path};
    size_t slots = CG_COUNT(head) + count + 1;
    char **arguments = calloc(1, slots * sizeof *arguments + count * ADDRESS_TEXT_SIZE);

    if (!arguments)
        return NULL;
    memcpy(arguments, head, sizeof head);
    for (size_t i = 0; i < count; i++) {
        char *text = (char *)(arguments + slots) + i * ADDRESS_TEXT_SIZE;

        snprintf(text, ADDRESS_TEXT_SIZE, "0x%" PRIx64, addresses[i]);
        arguments[CG_COUNT(head) + i] = text;
    }
    return arguments;
}

/* Only what it takes to start: no preload, no translated output, no debuginfod downloads. */
static void choose_environment(char *chosen[3])
{
    static const char *const kept[] = {"PATH=", "LD_LIBRARY_PATH="};
    size_t count = 0;

    for (char **entry = environ; entry && *entry; entry++)
        for (size_t i = 0; i < CG_COUNT(kept) && count < CG_COUNT(kept); i++)
            if (strncmp(*entry, kept[i], strlen(kept[i])) == 0)
                chosen[count++] = *entry;
    chosen[count] = NULL;
}

static bool spawn(char **arguments, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    char *environment[3];

    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;
    choose_environment(environment);

    bool started =
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawnp(child, arguments[0], &actions, NULL, arguments, environment) == 0;
    posix_spawn_file_actions_destroy(&actions);
    return started;
}

static bool read_to_end(int input, char text[MAX_OUTPUT], int64_t deadline)
{
    struct pollfd readable = {.fd = input, .events = POLLIN};
    size_t size = 0;
    int64_t left;

    while (size < MAX_OUTPUT - 1 && (left = deadline - cg_now()) > 0) {
        if (poll(&readable, 1, (int)(left / CG_MILLISECOND) + 1) <= 0)
            continue;

        ssize_t got = read(input, text + size, MAX_OUTPUT - 1 - size);
        if (got == 0) {
            text[size] = '\0';
            return true;
        }
        if (got > 0)
            size += (size_t)got;
        else if (errno != EINTR)
            break;
    }
    return false;
}

/* The program may ignore SIGCHLD or reap the child itself; its pid is then no longer ours. */
static void reap(pid_t child)
{
    if (waitpid(child, NULL, WNOHANG) != 0)
        return;
    kill(child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static bool run(char **arguments, char output[MAX_OUTPUT], int64_t deadline)
{
    int ends[2];
    pid_t child;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;

    bool started = spawn(arguments, ends[1], &child);
    close(ends[1]);
    bool finished = started && read_to_end(ends[0], output, deadline);
    close(ends[0]);
    if (started)
        reap(child);
    return finished;
}

static const char *unless_unknown(const char *text)
{
    return text[0] && strcmp(text, "??") != 0 ? text : NULL;
}

/* `place` is "file:line", where either may be question marks, and then perhaps a remark. */
static struct cg_source_line parse_call(const char *function, char *place)
{
    char *colon = strrchr(place, ':');
    struct cg_source_line call = {.function = unless_unknown(function)};

    if (colon) {
        *colon = '\0';
        call.line = (int)strtol(colon + 1, NULL, 10);
        call.file = call.line ? unless_unknown(place) : NULL;
    }
    return call;
}

/* For an inlined C++ function without a linkage name, addr2line prints the enclosing symbol. */
static void forget_borrowed_name(struct cg_source_lines *answer)
{
    if (answer->count < 2)
        return;

    const char *innermost = answer->calls[0].function;
    const char *outermost = answer->calls[answer->count - 1].function;
    if (!innermost || !outermost)
        return;

    /* The symbol may go on with " [clone .isra.0]". */
    size_t length = strlen(outermost);
    if (strncmp(innermost, outermost, length) == 0 &&
        (innermost[length] == '\0' || innermost[length] == ' '))
        answer->calls[0].function = NULL;
}

/* An answer is the address on one line, then two lines for each call. Advances `output`. */
static struct cg_source_lines *parse_answer(const char **output)
{
    const char *start = strchr(*output, '\n');

    if (strncmp(*output, "0x", 2) != 0 || !start)
        return NULL;

    const char *next = strstr(start++, "\n0x");
    size_t size = next ? (size_t)(next + 1 - start) : strlen(start);
    size_t line_count = 0;
    for (size_t i = 0; i < size; i++)
        line_count += start[i] == '\n';
    *output = start + size;

    size_t count = line_count / 2;
    struct cg_source_lines *answer =
        calloc(1, sizeof *answer + count * sizeof answer->calls[0] + size + 1);
    if (!answer)
        return NULL;

    char *text = memcpy(&answer->calls[count], start, size);
    for (; answer->count < count; answer->count++) {
        const char *function = strsep(&text, "\n");

        answer->calls[answer->count] = parse_call(function, strsep(&text, "\n"));
    }
    forget_borrowed_name(answer);
    return answer;
}

static bool parse(const char *output, size_t count, struct cg_source_lines **answers)
{
    for (size_t i = 0; i < count; i++) {
        answers[i] = parse_answer(&output);
        if (!answers[i]) {
            while (i > 0)
                free(answers[--i]);
            return false;
        }
    }
    return true;
}

bool cg_addr2line(const char *path, const uint64_t *addresses, size_t count, int64_t deadline,
                  struct cg_source_lines **answers)
{
    char **arguments = make_arguments(path, addresses, count);
    char *output = malloc(MAX_OUTPUT);
    bool answered =
        arguments && output && run(arguments, output, deadline) && parse(output, count, answers);

    free(arguments);
    free(output);
    return answered;
}
