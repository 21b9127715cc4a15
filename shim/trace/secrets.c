#include "trace/secrets.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MASK "***"
#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ALPHANUMERIC LOWER UPPER DIGITS
#define NAME ALPHANUMERIC "_-."
#define MOST_DIGITS 9
#define MOST_LETTERS 16
#define SHORT_WORD 4
#define SHORTEST_PART 3
#define SHORTEST_HEX_ID 32
#define SHOWN_OF_HEX_ID 6

/* By the ending, so that --max-tokens and --tokenizer stay readable. */
#define SECRET_NAMES                                                                               \
    "*token *secret *pass *passwd *password *passphrase *passcode *pw *pwd *pin *otp *key *keyid " \
    "*key_id *key-id *key.id *auth *authorization *sig *signature *cred *creds *credential "       \
    "*credentials *bearer *cookie *login"
#define KNOWN_WORDS                                                                                \
    "true false yes no on off none null auto cpu gpu cuda cuda:# nccl gloo sh bash env python "    \
    "python3 python3.# pytest torchrun float# bfloat# int# uint# complex# fp# bf# tf#"
#define SCRIPTS "*.py *.sh *.ipynb *.yaml *.yml *.json *.toml"

/*
 * Any of the words, in which a first '*' is any start, and a last '#' one or two digits. fnmatch
 * takes 20 KiB of stack for that, and this runs on whichever thread met the error.
 */
static bool matches(const char *words, const char *start, size_t length)
{
    size_t digits = 0;

    while (digits < CG_MIN(length, 2) && strchr(DIGITS, start[length - digits - 1]))
        digits++;
    for (size_t size; (size = strcspn(words, " ")); words += size + (words[size] == ' ')) {
        bool is_ending = words[0] == '*';
        bool is_numbered = words[size - 1] == '#' && digits;
        size_t fixed = size - is_ending - is_numbered;
        size_t end = length - (is_numbered ? digits : 0);

        if ((is_ending ? end >= fixed : end == fixed) &&
            strncasecmp(start + end - fixed, words + is_ending, fixed) == 0)
            return true;
    }
    return false;
}

/* As "Linear", "numRows" or "EmbeddingBag". Generated text changes case far more often. */
static bool is_joined_words(const char *run, size_t letters)
{
    for (size_t at = 0, length; at < letters; at += length) {
        length = 1 + strspn(run + at + 1, LOWER);
        if (length < SHORTEST_PART)
            return false;
    }
    return true;
}

/* A small number, a word such as "Linear" or "NCCL", or a short one with a digit, as "conv1". */
static bool is_ordinary(const char *run, size_t length)
{
    size_t letters = strspn(run, LOWER UPPER);
    size_t digits = strspn(run + letters, DIGITS);
    bool is_word =
        letters <= MOST_LETTERS && (strspn(run, UPPER) == letters || is_joined_words(run, letters));

    if (!letters)
        return digits <= MOST_DIGITS && length <= digits + 2;
    return length <= SHORT_WORD || (letters == length && is_word) ||
           (letters <= SHORT_WORD + 1 && digits == 1 && letters + digits == length) ||
           matches(KNOWN_WORDS, run, length);
}

static bool is_plain(const char *word, size_t length)
{
    for (size_t at = 0, run; at < length; at += CG_MAX(run, 1)) {
        run = strspn(word + at, ALPHANUMERIC);
        if (run ? !is_ordinary(word + at, run) : word[at] == '@' || !strncmp(word + at, "://", 3))
            return false;
    }
    return true;
}

/* A file that is there. Paths are all over a trace. */
static bool is_file(const char *word, size_t length)
{
    char path[PATH_MAX];

    return snprintf(path, sizeof path, "%.*s", (int)length, word) < PATH_MAX &&
           access(path, F_OK) == 0;
}

static bool is_harmless(const char *value)
{
    size_t length = strlen(value);

    return (!value[strspn(value, DIGITS "+-.,e_")] && is_plain(value, length)) ||
           (!value[strspn(value, NAME "/")] && matches(SCRIPTS, value, length)) ||
           matches(KNOWN_WORDS, value, length) || is_file(value, length);
}

static bool is_name(const char *word, size_t length)
{
    return length && strspn(word, NAME "+") >= length && is_plain(word, length);
}

void cg_secrets_mask_argument(struct cg_text *text, const char *argument, const char *previous)
{
    size_t name = strcspn(argument, "=");
    /* A key in base 64 may end in '='. */
    bool is_assignment = argument[name] && !strchr("=", argument[name + 1]);
    bool is_option = strncmp(argument, "--", 2) == 0;
    /* It may be a letter with its value, as in -pVALUE. */
    bool is_letter = argument[0] == '-' && name <= 3;
    bool is_secret = previous && !strchr(previous, '=') && !is_option &&
                     matches(SECRET_NAMES, previous, strlen(previous));
    bool is_program = !previous || strcmp(previous, "-m") == 0;
    const char *value = argument;

    if (!is_secret && is_name(argument, name) &&
        (is_option || is_letter || (argument[0] != '-' && (is_assignment || is_program)))) {
        value += name + (argument[name] == '=');
        is_secret = *value && matches(SECRET_NAMES, argument, name);
    }
    cg_text_printf(text, "%.*s%s", (int)(value - argument), argument,
                   !is_secret && is_harmless(value) ? value : MASK);
}

/* Where the value of a secret starts, as in "token=" or "Bearer ". `end` if there is none. */
static const char *find_secret(const char *at, const char *end)
{
    for (size_t length; at < end; at += CG_MAX(length, 1)) {
        size_t gap = strspn(at + (length = strspn(at, NAME)), "\"'\\ =:");

        if (gap && matches(SECRET_NAMES, at, length) &&
            (strcspn(at + length, "=:") < gap || *at == '-' ||
             matches("bearer password", at, length)))
            return CG_MIN(at + length + gap, end);
    }
    return end;
}

static void mask_words(struct cg_text *text, const char *at, const char *end)
{
    const char *secret = find_secret(at, end);

    for (size_t length; at < secret; at += length) {
        length = CG_MIN(CG_MAX(strcspn(at, " \t"), 1), (size_t)(secret - at));
        if (is_plain(at, length) || is_file(at, length))
            cg_text_append(text, at, length);
        else
            cg_text_printf(text, MASK);
    }
    if (secret < end)
        cg_text_printf(text, MASK);
}

void cg_secrets_mask_text(struct cg_text *text, const char *words)
{
    mask_words(text, words, words + strlen(words));
}

void cg_secrets_mask_id(struct cg_text *text, const char *id)
{
    bool is_kept = !id[strspn(id, NAME "@[]")];
    uint32_t digest = 0;

    for (const char *at = id; *at; at++) {
        is_kept &= strspn(at, ALPHANUMERIC) <= MOST_LETTERS;
        digest = (uint32_t)((digest + (unsigned char)*at) * CG_HASH_MULTIPLIER >> 32);
    }
    if (is_kept)
        cg_text_printf(text, "%s", id);
    else
        cg_text_printf(text, MASK "%08x", digest);
}

/* As "LlamaForSequenceClassification". */
static bool is_long_name(const char *run, size_t length)
{
    for (size_t at = 0; at < length; at++)
        if (!strchr(LOWER UPPER, run[at]) || strspn(run + at, LOWER) > MOST_LETTERS)
            return false;
    return is_joined_words(run, length);
}

/* Appends the label up to `end`. A long id keeps its start, by which it can be found in a log. */
static void mask_long_runs(struct cg_text *text, const char *at, const char *end)
{
    for (size_t run; at < end; at += run) {
        size_t login = strncmp(at, "://", 3) == 0 ? 3 + strcspn(at + 3, "@/ ") : 0;
        bool is_id = strspn(at, DIGITS "abcdef") >= SHORTEST_HEX_ID;

        run = CG_MIN(CG_MAX(strspn(at, ALPHANUMERIC), 1), (size_t)(end - at));
        if (login && at[login] == '@') {
            cg_text_printf(text, "://" MASK);
            run = login;
        } else if (run > MOST_LETTERS && !is_long_name(at, run)) {
            cg_text_printf(text, "%.*s" MASK, is_id ? SHOWN_OF_HEX_ID : 0, at);
        } else {
            cg_text_append(text, at, run);
        }
    }
}

void cg_secrets_mask_label(struct cg_text *text, const char *name, const char *value)
{
    const char *end = value + strlen(value);
    /* A test's id is made of names from the code, up to its parameters. */
    size_t code = strcmp(name, "test") == 0 && strstr(value, "::") ? strcspn(value, "[") : 0;
    const char *secret =
        matches(SECRET_NAMES, name, strlen(name)) ? value : find_secret(value + code, end);

    cg_text_append(text, value, code);
    mask_long_runs(text, value + code, secret);
    if (secret < end)
        cg_text_printf(text, MASK);
}

void cg_secrets_mask_source(struct cg_text *text, const char *line, const char *comment)
{
    bool is_secret = false; /* whether the last name was a secret's */

    while (*line && strncmp(line, comment, strlen(comment)) != 0 && strncmp(line, "/*", 2) != 0) {
        size_t length = strspn(line, ALPHANUMERIC "_");
        const char *end = line + CG_MAX(length, 1);

        cg_text_append(text, line, (size_t)(end - line));
        if (strchr("\"'", *line)) {
            while (*end && *end != *line)
                end += 1 + (*end == '\\' && end[1]);
            length = (size_t)(end - ++line);
            if (is_secret && length)
                cg_text_printf(text, MASK);
            else
                mask_words(text, line, end);
            /* As in environ["TOKEN"] = "value". */
            is_secret |= matches(SECRET_NAMES, line, length);
            cg_text_printf(text, "%.1s", end);
            end += *end != '\0';
        } else if (strchr("&;)", *line)) {
            is_secret = false;
        } else if (length && !(*end && strchr("\"'", *end))) { /* not a string's prefix */
            is_secret = matches(SECRET_NAMES, line, length);
        }
        line = end;
    }
    cg_secrets_mask_text(text, line);
}
