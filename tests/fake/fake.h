/*
 * What test programs need to drive the fake CUDA stack. The controls live in libcuda.so.1.
 *
 * Variables:
 *   FAKE_CUDA_DEVICES   number of GPUs, 0 to 8 (default 1), each with FAKE_DEVICE_BYTES of memory
 *   FAKE_CUDA_VERSION   the driver's version (default 13000); above 13000, cuGetProcAddress has one
 *                       more ABI of cuCtxSynchronize, of type fake_future_synchronize_fn
 *   FAKE_CUDA_BRANCH    the kernel driver's branch (default 580), whose layouts it then has
 *   FAKE_CUDA_REPLIES   how the kernel driver answers questions about a fault: "refused",
 *                       "forbidden" (as by a sandbox), "no-reads", "short", "nonsense"; or
 *                       "shifted", for calls that are not laid out as the branch promises
 *   FAKE_CUDA_COMPLETIONS how kernels' completion words mislead: written "early", "lower" or
 *                       "higher" than events say, or behind a "wild" pointer
 *   FAKE_CUDA_MAJOR     the major part of the GPUs' compute capability (default 9)
 *   FAKE_CUDA_PAGEABLE  1 makes the GPUs claim that they reach pageable memory
 *   FAKE_CUDA_MPS       1 makes them claim that they are shared through MPS
 *   FAKE_CUDA_EXCLUSIVE a file; of the processes that name it, one at a time gets a context
 *   FAKE_CUDA_CLEARS    if set, cuDNN and cuBLAS set the first byte of an output before its kernel
 *   FAKE_CUDA_WITHOUT   comma-separated driver functions that return CUDA_ERROR_NOT_SUPPORTED and
 *                       are absent from cuGetProcAddress; a name with no suffix covers every ABI
 *
 * cuLaunchFuture(function, stream, params) stands for a launch that is newer than any header.
 *
 * Any non-NULL image loads as a module or library. A kernel behaves as the first of these keywords
 * in its name, so mangled names work; a name with no keyword is not found.
 *   fake_nop()
 *   fake_store(float *p, int index, float value)       716 if misaligned, 700 if out of reach
 *   fake_delay(unsigned microseconds)
 *   fake_fault(int code, unsigned after_microseconds)
 *   fake_wait_flag(int *flag, unsigned limit_ms, int *timed_out)
 *                       runs until *flag is set, or sets *timed_out (may be NULL) at the limit
 *   fake_set_flag(int *flag)
 *   fake_struct(struct fake_struct_params)             stores 1 to p[n] and q[n]
 *   fake_gather(float *out, float *table, long *index, long count, long bound)
 *                       out[i] = table[index[i]]; asserts index[i] < bound, unless that is 0
 *   fake_assert(char *file, char *function, char *text, unsigned line, int threads, int code)
 *                       each thread prints it, from the host's strings; ends with `code`
 *   fake_exception(int code, unsigned warp_status, unsigned offset, void *address)
 *                       ends with `code`, at that offset into the kernel of its name in a cubin;
 *                       with a status and code 0, the exception stays for the next error
 *   fake_no_image()                                    the launch fails with 209
 *   fake_shaped_710_8_4(...)                           ends with 710; takes 8 bytes, then 4
 * With "unloadable" in its name as well, looking it up fails with 209.
 *
 * Each module has a variable of 64 bytes, named fake_variable.
 *
 * For the runtime, pass __cudaRegisterFunction any address as the host function, and the name.
 *
 * As on hardware, the host cannot dereference device memory and kernels cannot reach pageable
 * memory: keep flags in pinned or managed memory.
 */
#ifndef FAKE_H
#define FAKE_H

#define FAKE_DEVICE_BYTES (16ULL << 30)

struct fake_struct_params {
    float *p;
    long n;
    float *q;
};

/* Stores FAKE_FUTURE_PROOF to *proof, so that a test sees whether the new argument arrived. */
typedef int (*fake_future_synchronize_fn)(void *context, int *proof);
#define FAKE_FUTURE_PROOF 42

/* While held, no GPU makes progress: work queues up, and calls that wait keep waiting. */
void fake_hold_gpu(void);
void fake_release_gpu(void);

/* Gives the current context a sticky error that no kernel caused. */
void fake_kill_context(int code);

/* Makes the completion words unreadable. No kernel may finish afterwards. */
void fake_hide_completions(void);

/* Calls so far of one driver symbol, suffixes included, such as "cuLaunchKernel_ptsz". */
unsigned long fake_call_count(const char *symbol);

/* Lookups so far for a version beyond the driver's own. */
unsigned long fake_lookups_refused(void);

#endif
