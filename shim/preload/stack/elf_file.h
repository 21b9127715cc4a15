/* Function names from an ELF file on disk. An open file is read-only, so threads may share it. */
#ifndef CG_STACK_ELF_FILE_H
#define CG_STACK_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cg_file_stamp {
    uint64_t inode;
    int64_t size;
    int64_t modified;
};

/* Tells the file that was loaded from one that took its path later. */
struct cg_elf_identity {
    unsigned char build_id[32];
    size_t build_id_size;
    struct cg_file_stamp stamp; /* decides for files without a build id */
};

struct cg_elf_file;

/* Copies the build id from a note segment's content. Returns where it lay, or NULL. */
const char *cg_elf_read_build_id(const char *notes, const Elf64_Phdr *segment,
                                 struct cg_elf_identity *identity);
void cg_elf_stamp(const char *path, struct cg_elf_identity *identity);

/* NULL if the file cannot be read or is not the expected one. `path` must outlive the result. */
struct cg_elf_file *cg_elf_open(const char *path, const struct cg_elf_identity *expected);
void cg_elf_close(struct cg_elf_file *file);

/* Whether the file is as it was when opened. If not, reading it could raise SIGBUS. */
bool cg_elf_is_unchanged(const struct cg_elf_file *file);

/* The mangled name of the function that covers this link-time address, or NULL. */
const char *cg_elf_function_at(const struct cg_elf_file *file, uint64_t address);

/* The size of .debug_line; 0 if there is none. */
uint64_t cg_elf_line_table_size(const struct cg_elf_file *file);

#endif
