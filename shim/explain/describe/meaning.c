#include "explain/describe/meaning.h"

#include "api/generated/driver.h"
#include "base/util.h"

static const struct cg_meaning meanings[] = {
    {CUDA_ERROR_ILLEGAL_ADDRESS, "illegal memory access",
     "GPU code used an address that is not its own. Usually an index or size is out of range, a "
     "buffer was freed, or a pointer belongs to the host or to another GPU."},
    {CUDA_ERROR_ASSERT, "device-side assert",
     "A check inside the kernel failed; its own message is on stderr. Usually an index, token id "
     "or class label is out of range."},
    {CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned address",
     "GPU code accessed memory at an address that is no multiple of the access's size. Usually a "
     "pointer was cast to a wider type, or a view starts at an odd offset."},
    {CUDA_ERROR_LAUNCH_FAILED, "kernel failure",
     "The kernel stopped with an exception. Usually it ran a trap instruction, went outside its "
     "shared memory, or used a bad pointer."},
    {CUDA_ERROR_ILLEGAL_INSTRUCTION, "illegal instruction",
     "The kernel ran an instruction that is not valid there. Usually that is a trap, a barrier or "
     "tensor copy with bad operands, or code built for another GPU."},
    {CUDA_ERROR_INVALID_ADDRESS_SPACE, "invalid address space",
     "An instruction got a pointer to the wrong kind of memory. Usually an atomic on a local "
     "variable, or a wild pointer that fell into the shared or local window."},
    {CUDA_ERROR_HARDWARE_STACK_ERROR, "GPU stack error",
     "The kernel's call stack overflowed or was overwritten. Usually recursion is too deep, or a "
     "local array was overrun."},
    {CUDA_ERROR_INVALID_PC, "invalid program counter",
     "The kernel jumped to an address with no code. Usually a bad function pointer, or a virtual "
     "call on an object that was made on the host."},
    {CUDA_ERROR_LAUNCH_TIMEOUT, "kernel timed out",
     "The kernel ran longer than the display's watchdog allows. Usually an endless loop, or a long "
     "kernel on a GPU that also drives a screen."},
    {CUDA_ERROR_TENSOR_MEMORY_LEAK, "tensor memory leak",
     "The kernel ended without giving back the tensor memory that it had allocated."},
    {CUDA_ERROR_ECC_UNCORRECTABLE, "uncorrectable ECC error",
     "The GPU's memory is damaged. Suspect the GPU, not the program: see `nvidia-smi -q -d ECC` "
     "and the Xid lines in `dmesg`."},
    {CUDA_ERROR_NVLINK_UNCORRECTABLE, "uncorrectable NVLink error",
     "A link between GPUs failed. Suspect the hardware, not the program: see `nvidia-smi nvlink "
     "-e` "
     "and the Xid lines in `dmesg`."},
    {CUDA_ERROR_CONTAINED, "contained GPU error",
     "The GPU stopped this process's work to contain an error. Usually a bad access to another "
     "GPU's memory over NVLink, or a hardware fault: see the Xid lines in `dmesg`."},
    {CUDA_ERROR_MPS_CLIENT_TERMINATED, "terminated by MPS",
     "The MPS server ended this process's GPU work. Its log says why."},
    {CUDA_ERROR_EXTERNAL_DEVICE, "external device error",
     "A device that the GPU was waiting for reported an error. The program's kernels are unlikely "
     "to be the cause."},
};

const struct cg_meaning *cg_meaning_of(int code)
{
    static const struct cg_meaning other = {0, "fatal GPU error",
                                            "The context is lost, and every later call will fail."};

    for (size_t i = 0; i < CG_COUNT(meanings); i++)
        if (meanings[i].code == code)
            return &meanings[i];
    return &other;
}
