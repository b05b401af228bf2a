// Known calls, in the working directory. Each transfer moves a number of bytes of its own.
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) ({ long result = (long)(call); if (result < 0) { perror(#call); exit(1); } result; })
#define PIECE(length) (&(struct iovec){bytes, length})

// The program is static, so its data has 32-bit addresses.
static char bytes[4096];
static int ends[2];

static int make(const char *name) { return MUST(open(name, O_CREAT | O_RDWR, 0600)); }

static void pin(pid_t thread, int cpu)
{
    MUST(syscall(SYS_sched_setaffinity, thread, sizeof(long), &(long){1 << cpu}));
}

static void movers(void)
{
    int from = make("from"), to = make("to"), other[2], pair[2];
    MUST(pipe(ends) | pipe(other) | socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    MUST(pwrite(from, bytes, 999, 0));
    MUST(read(from, bytes, 1) | pread(from, bytes, 2, 0) | readv(from, PIECE(3), 1));
    MUST(preadv(from, PIECE(4), 1, 0) | preadv2(from, PIECE(5), 1, -1, 0));
    MUST(write(to, bytes, 6) | writev(to, PIECE(7), 1));
    MUST(pwritev(to, PIECE(8), 1, 0) | pwritev2(to, PIECE(9), 1, 0, 0));
    MUST(copy_file_range(from, NULL, to, NULL, 10, 0) | sendfile(to, from, NULL, 11));
    MUST(splice(from, NULL, ends[1], NULL, 12, 0));
    MUST(tee(ends[0], other[1], 12, 0) | vmsplice(ends[1], PIECE(13), 1, 0));
    MUST(send(pair[0], bytes, 14, 0));
    MUST(recv(pair[1], bytes, 99, 0));
    struct mmsghdr message = {{.msg_iov = PIECE(15), .msg_iovlen = 1}};
    MUST(sendmsg(pair[0], &message.msg_hdr, 0) | sendmmsg(pair[0], &message, 1, 0));
    MUST(recvmsg(pair[1], &message.msg_hdr, 0) | recvmmsg(pair[1], &message, 1, 0, NULL));
    MUST(mmap(NULL, 1, PROT_WRITE, MAP_SHARED, to, 0));
    // ext4 refuses both.
    ioctl(to, FICLONE, from);
    ioctl(to, FICLONERANGE, &(struct file_clone_range){.src_fd = from});
    MUST(ftruncate(to, 0) | truncate("to", 0) | open("to", O_WRONLY | O_TRUNC));
    MUST(open(".", O_TMPFILE | O_WRONLY, 0600));
    MUST(link("to", "also"));
    MUST(rename("from", "also"));
    MUST(unlink("also"));
}

static long call32(long number, long first, long second, long third, long fourth, long fifth)
{
    // The sixth argument is always 0.
    asm volatile("mov %%rbp, %%r12; xor %%ebp, %%ebp; int $0x80; mov %%r12, %%rbp"
                 : "+a"(number)
                 : "b"(first), "c"(second), "d"(third), "S"(fourth), "D"(fifth)
                 : "memory", "r8", "r9", "r10", "r11", "r12");
    return number;
}

static void compat(void)
{
    enum { FORK = 2, READ, WRITE, OPEN, UNLINK = 10, EXECVE, RENAME = 38, OLD_MMAP = 90, SOCKETCALL = 102 };
    enum { WRITEV = 146, PREAD64 = 180, SENDFILE = 187, MMAP2 = 192, FTRUNCATE64 = 194, SEND = 9, RECV };
    static unsigned words[6];
    int from = MUST(call32(OPEN, (long)"from", O_CREAT | O_RDWR, 0600, 0, 0)), to = make("to");
    MUST(call32(WRITE, from, (long)bytes, 99, 0, 0) | lseek(from, 0, SEEK_SET));
    MUST(call32(READ, from, (long)bytes, 1, 0, 0) | call32(PREAD64, from, (long)bytes, 2, 0, 0));
    memcpy(words, (unsigned[]){(long)bytes, 3}, 8);
    MUST(call32(WRITEV, to, (long)words, 1, 0, 0) | call32(SENDFILE, to, from, 0, 4, 0));
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
    memcpy(words, (unsigned[]){ends[0], (long)bytes, 5, 0}, 16);
    // These arguments are in a page that nothing has touched yet.
    MUST(pwrite(to, words, sizeof words, 0));
    MUST(call32(SOCKETCALL, SEND, MUST(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_32BIT, to, 0)), 0, 0, 0));
    words[0] = ends[1];
    MUST(call32(SOCKETCALL, RECV, (long)words, 0, 0, 0));
    memcpy(words, (unsigned[]){0, 1, PROT_READ, MAP_SHARED, from, 0}, 24);
    MUST(call32(OLD_MMAP, (long)words, 0, 0, 0, 0) | call32(MMAP2, 0, 1, PROT_READ, MAP_SHARED, to));
    MUST(call32(FTRUNCATE64, to, 0, 0, 0, 0) | call32(RENAME, (long)"from", (long)"moved", 0, 0, 0));
    MUST(call32(UNLINK, (long)"moved", 0, 0, 0, 0));
    if (!MUST(call32(FORK, 0, 0, 0, 0, 0)))
        MUST(call32(EXECVE, (long)"/usr/local/bin/scenes", 0, 0, 0, 0));
    wait(NULL);
}

static void *write_on(void *cpu)
{
    pin(0, (long)cpu);
    int file = make(cpu ? "odd" : "even");
    static _Atomic int ready;
    for (ready++; ready < 2;)
        ;
    for (long length = 2 + (long)cpu; length < 42; length += 2)
        MUST(write(file, bytes, length));
    return NULL;
}

static void crowd(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, write_on, (void *)1);
    write_on(0);
    pthread_join(thread, NULL);
}

// Until it is in a read, whose number is 0.
static void await_sleep(pid_t child)
{
    char name[32], call[2] = "";
    sprintf(name, "/proc/%d/syscall", child);
    for (int file = MUST(open(name, O_RDONLY)); memcmp(call, "0 ", 2); usleep(100000))
        MUST(pread(file, call, 2, 0));
}

// The child's first read wakes up on the other vCPU, and its second never does.
static void sleeper(void)
{
    MUST(pipe(ends));
    pin(0, 0);
    pid_t child = MUST(fork());
    if (!child) {
        MUST(read(ends[0], bytes, 99));
        MUST(write(ends[1], bytes, sched_getcpu() == 1 ? 0 : 1));
        MUST(read(ends[0], bytes, 98));
        _exit(1);
    }
    await_sleep(child);
    pin(child, 1);
    MUST(write(ends[1], bytes, 7));
    for (int unread = 1; unread; usleep(100000))
        MUST(ioctl(ends[0], FIONREAD, &unread));
    await_sleep(child);
    MUST(kill(child, SIGTERM));
    wait(NULL);
    if (!MUST(vfork()))
        *(volatile int *)0 = 0;
    wait(NULL);
}

// A filter makes the truncation seem to succeed.
static void faker(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ftruncate, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}));
    int kept = make("kept");
    MUST(ftruncate(kept, 0));
    MUST(write(kept, bytes, 1));
}

// It has the address of a breakpoint in its environment.
static void jumper(void)
{
    signal(SIGSEGV, _exit);
    ((void (*)(long, long))strtoul(getenv("TO"), NULL, 16))(0, 1);
}

// No cache of names shows where this one leads.
static void alias(void)
{
    MUST(dup2(make("emptied"), 20));
    MUST(truncate("/proc/self/fd/20", 0));
}

static void idler(void)
{
    for (int count = 0; count < 1000; count++)
        MUST(getppid() | close(MUST(open("/", O_RDONLY))));
}

// As a guest's only process.
static void ticker(void)
{
    for (int file = make("/ticks");; sleep(1))
        MUST(write(file, bytes, 1));
}

int main(int count, char **words)
{
#define SCENE(name) if (count > 1 && !strcmp(words[1], #name)) name()
    SCENE(movers);
    SCENE(compat);
    SCENE(crowd);
    SCENE(sleeper);
    SCENE(faker);
    SCENE(jumper);
    SCENE(alias);
    SCENE(idler);
    SCENE(ticker);
}
