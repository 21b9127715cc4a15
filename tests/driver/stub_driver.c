/* A libcuda that calls the C library as the real one does, linked in whichever way a test likes. */
#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>

int cuInit(unsigned flags)
{
    int waiting = 0;

    for (int i = 0; i < 2; i++) {
        errno = 0;
        int result = ioctl(-1, FIONREAD, &waiting);
        fprintf(stdout, "%d %d\n", result, errno);
    }
    return (int)flags;
}
