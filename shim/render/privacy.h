/* Hides home folders and user names in a report that is made to be posted. */
#ifndef CG_RENDER_PRIVACY_H
#define CG_RENDER_PRIVACY_H

#include "base/text.h"
#include "trace/json.h"

/* Starts as {0}. Each list is a run of strings with their terminators. */
struct cg_privacy {
    struct cg_text homes;
    struct cg_text users;
};

/* Learns the names of whoever runs this command. */
void cg_privacy_learn_own(struct cg_privacy *privacy);

/* Learns from paths such as /home/NAME: the trace may be someone else's. */
void cg_privacy_learn_text(struct cg_privacy *privacy, const char *text);
void cg_privacy_learn(struct cg_privacy *privacy, const cJSON *item);

/* These turn a home folder into ~ and a user name into <user>. `*string` is from malloc. */
void cg_privacy_hide_text(const struct cg_privacy *privacy, char **string);
void cg_privacy_hide(const struct cg_privacy *privacy, cJSON *item);

void cg_privacy_free(struct cg_privacy *privacy);

#endif
