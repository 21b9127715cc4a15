/* Finds a trace inside other text, such as an issue's comment or a job's log. */
#ifndef CG_READER_EXCERPT_H
#define CG_READER_EXCERPT_H

/* How a trace is known. */
#define CG_TRACE_MARK "\"schema_version\":"

/*
 * Blanks what comes before the trace, the prefix of each of its lines, and lines with another
 * prefix. Lines keep their numbers. `mark` is the first in `text`.
 */
void cg_excerpt_blank_around(char *text, char *mark);

#endif
