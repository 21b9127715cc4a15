#include "cli/doctor/checks.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>

#include "base/text.h"
#include "render/colour.h"

bool cg_doctor_row(enum cg_health health, const char *subject, const char *format, ...)
{
    static const char *const words[] = {"ok", "note", "PROBLEM"};
    const struct cg_colours *colours = cg_colours_for(stdout);
    const char *const tints[] = {colours->green, colours->yellow, colours->red};
    struct cg_text printable = {0};
    va_list arguments;

    va_start(arguments, format);
    cg_text_printable_vprintf(&printable, format, arguments);
    va_end(arguments);
    printf("%s%-7s%s  %-9s  %s\n", tints[health], words[health], colours->reset, subject,
           cg_text_string(&printable));
    /* The next check may crash or hang. */
    fflush(stdout);
    cg_text_free(&printable);
    return health != CG_HEALTH_PROBLEM;
}

const char *cg_doctor_path_of(void *handle)
{
    static char path[PATH_MAX];
    struct link_map *map;

    if (dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) != 0)
        return "an unknown path";
    return realpath(map->l_name, path) ? path : map->l_name;
}
