/* Undoes what Windows shells and editors do to a text file. */
#ifndef CG_READER_ENCODING_H
#define CG_READER_ENCODING_H

#include "base/text.h"

/* Turns UTF-16 and UTF-32 into UTF-8, and blanks byte order marks and padding at the end. */
bool cg_encoding_normalize(struct cg_text *text, struct cg_text *cause);

#endif
