#include "preload/driver/assertion.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "preload/driver/imports.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "trace/secrets.h"

/* The driver prints it by the time a call fails, or else not until the context is destroyed. */
#define LONGEST_WAIT (20 * CG_MILLISECOND)
/* A function's name comes with all its template arguments. */
#define LONGEST_MESSAGE 65536

/* FILE:LINE: FUNCTION: block: [X,Y,Z], thread: [X,Y,Z] Assertion `TEXT` failed. */
static const char before_block[] = ": block: [";
static const char before_text[] = "] Assertion `";
static const char ending[] = "` failed.\n";

enum state { LISTENING, HEARD, TAKEN };

static CG_PROCESS_STATE struct {
    struct cg_lock_ASSERTION lock; /* guards the message */
    _Atomic enum state state;
    struct cg_text message;
} heard;

static struct {
    __typeof__(fprintf) *fprintf;
    __typeof__(vfprintf) *vfprintf;
    __typeof__(fwrite) *fwrite;
    __typeof__(fputs) *fputs;
    __typeof__(fputc) *fputc;
} onward;

/* An assertion's text may have several lines. Any other line is dropped. */
static void end_line(void)
{
    const char *line = cg_text_string(&heard.message);
    const char *block = strstr(line, before_block);
    const char *text = block ? strstr(block, before_text) : NULL;

    if (text && strstr(text + strlen(before_text), ending))
        heard.state = HEARD;
    else if (!text || heard.message.length > LONGEST_MESSAGE)
        cg_text_free(&heard.message);
}

/* libcuda prints a message in many pieces. */
static void hear(FILE *stream, const char *bytes, size_t length)
{
    if (stream != stderr || heard.state != LISTENING)
        return;

    int saved_errno = errno;
    cg_lock(&heard.lock);
    while (length && heard.state == LISTENING) {
        const char *end = memchr(bytes, '\n', length);
        size_t part = end ? (size_t)(end + 1 - bytes) : length;

        cg_text_append(&heard.message, bytes, part);
        if (end || heard.message.length > LONGEST_MESSAGE)
            end_line();
        bytes += part, length -= part;
    }
    cg_unlock(&heard.lock);
    errno = saved_errno;
}

CG_PRINTF(2, 0) static int heard_vfprintf(FILE *stream, const char *format, va_list arguments)
{
    struct cg_text text = {0};
    va_list again;

    va_copy(again, arguments);
    int result = onward.vfprintf(stream, format, arguments);
    int saved_errno = errno;
    if (stream == stderr && heard.state == LISTENING)
        cg_text_vprintf(&text, format, again);
    va_end(again);
    hear(stream, text.data, text.length);
    cg_text_free(&text);
    errno = saved_errno;
    return result;
}

CG_PRINTF(2, 3) static int heard_fprintf(FILE *stream, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int result = heard_vfprintf(stream, format, arguments);
    va_end(arguments);
    return result;
}

static size_t heard_fwrite(const void *items, size_t size, size_t count, FILE *stream)
{
    size_t result = onward.fwrite(items, size, count, stream);

    hear(stream, items, size * count);
    return result;
}

static int heard_fputs(const char *text, FILE *stream)
{
    int result = onward.fputs(text, stream);

    hear(stream, text, strlen(text));
    return result;
}

static int heard_fputc(int character, FILE *stream)
{
    int result = onward.fputc(character, stream);

    hear(stream, &(char){(char)character}, 1);
    return result;
}

void cg_assertion_watch(void)
{
    onward.vfprintf = vfprintf;
    cg_imports_replace("vfprintf", (void *)heard_vfprintf, &onward.vfprintf);
    cg_imports_replace("fprintf", (void *)heard_fprintf, &onward.fprintf);
    cg_imports_replace("fwrite", (void *)heard_fwrite, &onward.fwrite);
    cg_imports_replace("fputs", (void *)heard_fputs, &onward.fputs);
    cg_imports_replace("_IO_putc", (void *)heard_fputc, &onward.fputc);
    cg_imports_replace("fputc", (void *)heard_fputc, &onward.fputc);
}

/* Three numbers, from just after a bracket. */
static cJSON *position_json(const char *at)
{
    cJSON *list = cg_json_array();
    char *end;

    for (int i = 0; i < 3 && *at; i++, at = end + (*end == ','))
        cg_json_push(list, cg_json_signed(strtol(at, &end, 10)));
    return list;
}

/* FILE:LINE, perhaps followed by ": FUNCTION". A file's name may have colons too. */
static void set_place(cJSON *json, char *place)
{
    for (char *colon = strchr(place, ':'); colon; colon = strchr(colon + 1, ':')) {
        char *end = colon + 1 + strspn(colon + 1, "0123456789");

        if (end == colon + 1 || (*end && strncmp(end, ": ", 2) != 0))
            continue;
        *colon = '\0';
        cg_json_set(json, "file", cg_json_string(place));
        cg_json_set(json, "line", cg_json_signed(strtol(colon + 1, NULL, 10)));
        if (*end && end[2])
            cg_json_set(json, "function", cg_json_string(end + 2));
        return;
    }
}

/* Cuts up a message that end_line has accepted. */
static cJSON *parse(char *line)
{
    cJSON *json = cg_json_object();
    struct cg_text masked = {0};
    char *block = strstr(line, before_block);
    char *text = strstr(block, before_text) + strlen(before_text);
    const char *thread = strchr(block + strlen(before_block), '[');

    *strstr(text, ending) = '\0';
    *block = '\0';
    cg_secrets_mask_source(&masked, text, "/*");
    cg_json_set(json, "text", cg_json_string(cg_text_string(&masked)));
    cg_text_free(&masked);
    set_place(json, line);
    cg_json_set(json, "block", position_json(block + strlen(before_block)));
    if (thread)
        cg_json_set(json, "thread", position_json(thread + 1));
    return json;
}

cJSON *cg_assertion_take(void)
{
    for (int64_t deadline = cg_now() + LONGEST_WAIT;
         heard.state == LISTENING && cg_now() < deadline;)
        cg_sleep(CG_MILLISECOND);

    cg_lock(&heard.lock);
    struct cg_text taken = heard.message;
    bool is_whole = heard.state == HEARD;
    heard.message = (struct cg_text){0};
    heard.state = TAKEN;
    cg_unlock(&heard.lock);

    cJSON *json = is_whole ? parse(taken.data) : NULL;
    cg_text_free(&taken);
    return json;
}

void cg_assertion_expect_another(void)
{
    enum state taken = TAKEN;

    atomic_compare_exchange_strong(&heard.state, &taken, LISTENING);
}
