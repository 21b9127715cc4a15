/* Forks while another thread sets labels and asks for verdicts, before any use of CUDA. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

static int (*label)(const char *name, const char *value);
static size_t (*verdict)(uint64_t number, char *to, size_t size);

static void use_both(void)
{
    label("step", "1");
    verdict(1, NULL, 0);
}

static void *keep_using(void *unused)
{
    for (;;)
        use_both();
    return unused;
}

int main(void)
{
    pthread_t thread;
    int status = 0;

    label = dlsym(RTLD_DEFAULT, "cudaguard_label");
    verdict = dlsym(RTLD_DEFAULT, "cudaguard_verdict");
    use_both();
    if (pthread_create(&thread, NULL, keep_using, NULL))
        return 2;
    for (int i = 0; i < 200 && !status; i++) {
        if (fork() == 0) {
            alarm(5);
            use_both();
            _exit(0);
        }
        wait(&status);
    }
    return status != 0;
}
