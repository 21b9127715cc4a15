#include "fuzz/fuzz.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void __sanitizer_report_error_summary(const char *summary);

static int output = -1;

void fuzz_fail(const char *condition)
{
    __sanitizer_report_error_summary(condition);
    abort();
}

char *fuzz_string(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);

    REQUIRE(text);
    return text;
}

void fuzz_begin_listening(void)
{
    if (output < 0) {
        output = memfd_create("output", 0);
        REQUIRE(dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0);
    }
    REQUIRE(ftruncate(output, 0) == 0 && lseek(output, 0, SEEK_SET) == 0);
}

void fuzz_require_printable_output(void)
{
    fflush(stdout);

    size_t size = (size_t)lseek(output, 0, SEEK_CUR);
    char *text = calloc(size + 1, 1);
    char *rest;
    REQUIRE(text && pread(output, text, size, 0) == (ssize_t)size && strlen(text) == size);
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        struct cg_text printable = {0};

        cg_text_printable(&printable, line, SIZE_MAX);
        if (printable.length != strlen(line))
            fuzz_fail(cg_text_string(&printable));
        cg_text_free(&printable);
    }
    free(text);
}

size_t fuzz_replace(uint8_t *data, size_t size, size_t room, const char *text)
{
    size_t length = strlen(text);

    return length > room ? size : (size_t)((uint8_t *)mempcpy(data, text, length) - data);
}
