// file_acts HOW FROM [TO]: moves a file's five bytes in one of Linux's ways, or does what no shell tool does.
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MUST(call) ({ long result_ = (long)(call); if (result_ < 0) err(1, #call); result_; })

enum { BYTES = 5 };
static char buffer[BYTES];

static void by_ring(int operation, int file, int flags)
{
    struct io_uring_params shape = {};
    int ring = MUST(syscall(SYS_io_uring_setup, 1, &shape));
    int access = PROT_READ | PROT_WRITE;
    char *queues = (char *)MUST(mmap(NULL, 4096, access, MAP_SHARED, ring, IORING_OFF_SQ_RING));
    struct io_uring_sqe *request = (void *)MUST(mmap(NULL, 4096, access, MAP_SHARED, ring, IORING_OFF_SQES));
    *request = (struct io_uring_sqe){
        .opcode = operation, .flags = flags, .fd = file, .addr = (long)buffer, .len = BYTES};
    *(unsigned *)(queues + shape.sq_off.tail) = 1;
    MUST(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0));
    if (((struct io_uring_cqe *)(queues + shape.cq_off.cqes))->res != BYTES)
        errx(1, "the ring moved too little");
}

// The child opens the file and sends the descriptor. The parent runs `head` on it.
static void pass(const char *path)
{
    int pair[2];
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    union { struct cmsghdr head; char bytes[CMSG_SPACE(sizeof(int))]; } control = {
        .head = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
    int file;
    if (!MUST(fork())) {
        file = MUST(open(path, O_RDONLY));
        memcpy(CMSG_DATA(&control.head), &file, sizeof file);
        MUST(sendmsg(pair[0], &message, 0));
        _exit(0);
    }
    MUST(recvmsg(pair[1], &message, 0));
    wait(NULL);
    memcpy(&file, CMSG_DATA(&control.head), sizeof file);
    MUST(dup2(file, 0));
    MUST(execlp("head", "head", "-c1", NULL));
}

static void copy(const char *how, int from, int to)
{
    if (!strcmp(how, "vector")) {
        struct iovec parts[] = {{buffer, 2}, {buffer + 2, BYTES - 2}};
        MUST(readv(from, parts, 2));
        MUST(pwritev(to, parts, 2, 0));
    } else if (!strcmp(how, "mmap")) {
        void *source = (void *)MUST(mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE, from, 0));
        // Not writable at first.
        void *target = (void *)MUST(mmap(NULL, BYTES, PROT_READ, MAP_SHARED, to, 0));
        MUST(mprotect(target, BYTES, PROT_WRITE));
        memcpy(target, source, BYTES);
    } else if (!strcmp(how, "mprotect")) {
        MUST(mprotect((void *)MUST(mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE, from, 0)), BYTES, PROT_EXEC));
    } else if (!strcmp(how, "sendfile")) {
        MUST(sendfile(to, from, NULL, BYTES));
    } else if (!strcmp(how, "splice")) {
        int ends[2];
        MUST(pipe(ends));
        MUST(splice(from, NULL, ends[1], NULL, BYTES, 0));
        MUST(splice(ends[0], NULL, to, NULL, BYTES, 0));
    } else if (!strcmp(how, "copy_file_range")) {
        MUST(copy_file_range(from, NULL, to, NULL, BYTES, 0));
    } else if (!strcmp(how, "io_uring")) {
        by_ring(IORING_OP_READ, from, 0);
        // By one of the kernel's worker threads.
        by_ring(IORING_OP_WRITE, to, IOSQE_ASYNC);
    } else {
        errx(2, "there is no way called %s", how);
    }
}

int main(int count, char **words)
{
    if (count < 3)
        errx(2, "give a way and a file");
    if (!strcmp(words[1], "pass")) {
        pass(words[2]);
    } else if (!strcmp(words[1], "exchange")) {
        MUST(renameat2(AT_FDCWD, words[2], AT_FDCWD, words[3], RENAME_EXCHANGE));
    } else if (!strcmp(words[1], "mknod")) {
        MUST(mknod(words[2], S_IFREG | 0600, 0));
    } else if (!strcmp(words[1], "attribute")) {
        MUST(setxattr(words[2], "user.note", "x", 1, 0));
        MUST(removexattr(words[2], "user.note"));
    } else if (!strcmp(words[1], "bury")) {
        // Deeper than a path can be long, and than the kernel's half will climb.
        MUST(chdir(words[2]));
        for (int depth = 0; depth < 2300; depth++) {
            MUST(mkdir("dd", 0700));
            MUST(chdir("dd"));
        }
        MUST(open("buried", O_CREAT | O_WRONLY, 0600));
    } else {
        int from = MUST(open(words[2], O_RDONLY));
        copy(words[1], from, MUST(open(words[3], O_RDWR)));
    }
}
