#include "reader/reader.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/version.h"
#include "reader/encoding.h"
#include "reader/excerpt.h"
#include "reader/files.h"

/* A real trace has about 0.5 MiB, 20,000 values and 15 levels. */
#define MOST_MEBIBYTES 256
#define MOST_VALUES 16000000
#define MOST_LEVELS 200
#define PATH_LIMIT 1000
#define QUOTE_LIMIT 8
#define BLANKS " \t\r\n"

static bool refuse(struct cg_text *cause, const char *format, ...) CG_PRINTF(2, 3);

static bool refuse(struct cg_text *cause, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    cg_text_vprintf(cause, format, arguments);
    va_end(arguments);
    return false;
}

static bool read_file(const char *path, struct cg_text *content, struct cg_text *cause)
{
    const size_t limit = (size_t)MOST_MEBIBYTES << 20;
    struct stat status;
    bool is_too_large = stat(path, &status) == 0 && (size_t)status.st_size > limit;

    if (!is_too_large && !cg_file_read(path, limit, content, cause))
        return false;
    return (!is_too_large && content->length <= limit) ||
           refuse(cause, "too large: the limit is %d MiB", MOST_MEBIBYTES);
}

static void quote(struct cg_text *cause, const char *at)
{
    char line[4 * QUOTE_LIMIT + 2];

    snprintf(line, sizeof line, "%s", at);
    line[strcspn(line, "\r\n")] = '\0';
    cg_text_printf(cause, "'");
    cg_text_printable(cause, line, QUOTE_LIMIT);
    cg_text_printf(cause, "'");
}

static bool is_archive(const struct cg_text *content)
{
    static const char *const marks[] = {"PK\3\4", "BZh9", "\3757zXZ", "\x28\xb5\x2f\xfd", "7z\xbc"};
    const size_t tar_mark = 257;

    for (size_t i = 0; i < CG_COUNT(marks); i++)
        if (strncmp(cg_text_string(content), marks[i], strlen(marks[i])) == 0)
            return true;
    return content->length > tar_mark && strncmp(content->data + tar_mark, "ustar", 5) == 0;
}

/* Leaves only blanks before the JSON. */
static bool find_json(const struct cg_text *content, struct cg_text *cause)
{
    const char *text = cg_text_string(content);
    char *mark = strstr(text, CG_TRACE_MARK);

    if (strspn(text, BLANKS) == content->length)
        return refuse(cause, "empty");
    if (is_archive(content))
        return refuse(cause, "not a trace: it is an archive, or compressed; unpack it first");
    if (strncmp(text, CG_BUNDLE_MAGIC, strlen(CG_BUNDLE_MAGIC)) == 0)
        return refuse(cause, "not a trace: it is a bundle, for 'cudaguard replay'");
    if (strlen(text) != content->length)
        return refuse(cause, "not a trace: it holds binary data");
    if (mark && strstr(mark + 1, CG_TRACE_MARK))
        return refuse(cause, "holds several traces: save each to a file of its own");
    if (mark)
        cg_excerpt_blank_around(content->data, mark);
    text += strspn(text, BLANKS);
    if (*text == '{')
        return true;
    if (strstr(text, "cudaguard: "))
        return refuse(cause, "not a trace, but a log: its row 'trace' names the file to show");
    refuse(cause, "not a trace: it is not a JSON object, but starts with ");
    quote(cause, text);
    return false;
}

/* From an opening quote to the closing one, or to the end of the text. */
static char *end_of_string(char *at)
{
    for (at++; *(at += strcspn(at, "\"\\")) == '\\' && at[1];)
        at += 2;
    return *at == '\\' ? at + 1 : at;
}

static bool is_bulky(const char *key)
{
    static const char *const keys[] = {"\"recent_calls\"", "\"allocations\"", "\"stacks\"",
                                       "\"frames\""};

    for (size_t i = 0; key && i < CG_COUNT(keys); i++)
        if (strncmp(key, keys[i], strlen(keys[i])) == 0)
            return true;
    return false;
}

/* Applies the limits before the parser spends memory. Cuts off what follows the JSON, and, if
 * brief, blanks the bulky lists. */
static bool scan(char *text, bool is_brief, struct cg_text *cause)
{
    const char *key = NULL;
    char *list = NULL;
    size_t values = 0;
    int depth = 0;

    for (char *at = text; *at; at++) {
        if (*at == '"') {
            key = at;
            if (!*(at = end_of_string(at)))
                break;
        } else if (*at == '{' || *at == '[') {
            if (depth == 1)
                list = is_brief && is_bulky(key) ? at + 1 : NULL;
            if (++depth > MOST_LEVELS)
                return refuse(cause, "nested too deeply: the limit is %d levels", MOST_LEVELS);
            values++;
        } else if (*at == '}' || *at == ']') {
            if (--depth == 0) {
                at[1] = '\0';
                return true;
            }
            for (; depth == 1 && list && list < at; list++)
                *list = *list == '\n' ? '\n' : ' ';
        } else if (*at == ',' && ++values > MOST_VALUES) {
            return refuse(cause, "too large: the limit is %d values", MOST_VALUES);
        }
    }
    return refuse(cause, "cut short: it ends in the middle of the JSON");
}

bool cg_json_load(void)
{
    /* The programs' search path leads to cudaguard-libs/. */
    if (!cg_json_is_available())
        cg_json_start(dlopen(CG_JSON_LIBRARY, RTLD_NOW), dlsym);
    return cg_json_is_available();
}

static cJSON *parse(const char *text, struct cg_text *cause)
{
    const char *stop = text;
    size_t line = 1;

    if (!cg_json_load()) {
        refuse(cause, "cannot be read: " CG_JSON_LIBRARY " was not found, or memory is short");
        return NULL;
    }

    cJSON *json = cg_json_parse(text, &stop);
    for (const char *at = text; !json && at < stop; at++)
        line += *at == '\n';
    if (!json)
        refuse(cause, "not a trace: invalid JSON on line %zu", line);
    if (!json && !strchr("\r\n", *stop)) {
        refuse(cause, ", at ");
        quote(cause, stop);
    }
    return json;
}

static bool has(const cJSON *object, const char *key, int type, struct cg_text *cause)
{
    const cJSON *member = cg_json_get(object, key);

    return (member && (member->type & type)) ||
           refuse(cause, "not a trace: \"%s\" %s", key,
                  member ? "has the wrong type" : "is missing");
}

/* Only what says which kind of trace it is. The rest is read as far as it makes sense. */
static bool is_trace(const cJSON *json, struct cg_text *cause)
{
    double version = cg_json_number(json, "schema_version", 0);

    if (!has(json, "schema_version", cJSON_Number, cause))
        return false;
    if (version > CG_SCHEMA_VERSION)
        return refuse(cause, "newer format: version %g, and this cudaguard reads up to %d; upgrade",
                      version, CG_SCHEMA_VERSION);
    if (version < 1)
        return refuse(cause, "not a trace: there is no format version %g", version);
    return has(json, "reason", cJSON_String, cause) && has(json, "process", cJSON_Object, cause) &&
           has(json, "culprit", cJSON_Object, cause) &&
           (!cg_json_is(json, "reason", "sticky-error") ||
            (has(json, "error", cJSON_Object, cause) &&
             has(cg_json_get(json, "error"), "code", cJSON_Number, cause)));
}

static cJSON *read_trace(const char *path, bool is_brief, struct cg_text *problem)
{
    struct cg_text content = {0};
    struct cg_text cause = {0};
    cJSON *json = NULL;

    if (read_file(path, &content, &cause) && cg_encoding_normalize(&content, &cause) &&
        find_json(&content, &cause) && scan(content.data, is_brief, &cause))
        json = parse(content.data, &cause);
    if (!json || !is_trace(json, &cause)) {
        cg_text_printable(problem, path, PATH_LIMIT);
        cg_text_printf(problem, ": %s", cg_text_string(&cause));
        cg_json_delete(json);
        json = NULL;
    }
    cg_text_free(&content);
    cg_text_free(&cause);
    return json;
}

cJSON *cg_trace_read(const char *path, struct cg_text *problem)
{
    return read_trace(path, false, problem);
}

cJSON *cg_trace_read_brief(const char *path, struct cg_text *problem)
{
    return read_trace(path, true, problem);
}
