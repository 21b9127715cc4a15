/* Another interposer. For the descriptor -1, it says who called it and gives an error of its own.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int ioctl(int fd, unsigned long request, ...)
{
    Dl_info caller;
    va_list arguments;

    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (fd != -1 || !dladdr(__builtin_return_address(0), &caller))
        return (int)syscall(SYS_ioctl, fd, request, argument);
    printf("%s\n", caller.dli_fname);
    errno = EXDEV;
    return -1;
}
