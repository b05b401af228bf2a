// Calls on files and processes, in the working directory. It prints what the probe should have seen.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) ({ long result = (long)(call); if (result < 0) { perror(#call); exit(1); } result; })

static void tell(const char *fact, long value) { dprintf(1, "%s %ld\n", fact, value); }

static void tell_inode(const char *fact, const char *name)
{
    struct stat status;
    MUST(lstat(name, &status));
    tell(fact, status.st_ino);
}

static int make(const char *fact, const char *name)
{
    int file = MUST(open(name, O_CREAT | O_RDWR, 0640));
    tell_inode(fact, name);
    return file;
}

static void names(void)
{
    MUST(mkdir("d", 0755));
    tell_inode("d", "d");
    MUST(symlink("d", "s"));
    tell_inode("s", "s");
    int first = make("a", "s/a"), folder = MUST(open("d", O_RDONLY));
    make("b", "d/b");
    make("c", "d/../d/c");
    MUST(open("d/a", O_CREAT | O_WRONLY, 0600));
    MUST(linkat(folder, "a", AT_FDCWD, "hard", 0));
    MUST(chmod("s/a", 0600));
    MUST(lchown("s", 1, 1));
    MUST(rename("d/b", "hard"));
    MUST(renameat2(folder, "a", folder, "c", RENAME_EXCHANGE));
    MUST(unlinkat(folder, "a", 0));
    openat(folder, "./missing", O_RDONLY);
    MUST(write(first, "1", 1));
    MUST(rename("d", "e"));
    MUST(write(first, "22", 2));
    MUST(mmap(NULL, 1, PROT_READ, MAP_SHARED, first, 0));
    MUST(write(MUST(memfd_create("note", 0)), "333", 3));
    MUST(eventfd_write(MUST(eventfd(0, 0)), 1));
    MUST(chdir("e"));
    MUST(setuid(1));
    open("c", O_RDONLY);
}

static void *write_from_thread(void *unused)
{
    tell("thread", gettid());
    return NULL;
}

static void lifetimes(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, write_from_thread, NULL);
    pthread_join(thread, NULL);
    int quitter = MUST(fork());
    if (!quitter)
        _exit(7);
    wait(NULL);
    int victim = MUST(fork());
    if (!victim)
        pause();
    usleep(1000);
    MUST(kill(victim, SIGKILL));
    wait(NULL);
    tell("parent", getpid()), tell("quitter", quitter), tell("victim", victim);
}

static void container(void)
{
    MUST(unshare(CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUTS));
    int init = MUST(fork());
    if (init) {
        wait(NULL);
        return tell("init", init);
    }
    struct stat space;
    MUST(stat("/proc/self/ns/mnt", &space));
    tell("mnt_ns", space.st_ino);
    MUST(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
    MUST(mkdir("root", 0755) | mkdir("root/data", 0755));
    MUST(mount("scratch", "root/data", "tmpfs", 0, NULL));
    MUST(chroot("root") | chdir("/"));
    MUST(sethostname("box", 3));
    make("inner", "data/inner");
    MUST(unlink("/../data/inner"));
    int child = MUST(fork());
    if (!child)
        pause();
    struct iovec byte = {&space, 1};
    MUST(process_vm_readv(child, &byte, 1, &byte, 1, 0));
    MUST(kill(child, SIGKILL));
    wait(NULL);
}

static long call32(long number, long first, long second, long third)
{
    asm volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory", "r8", "r9", "r10", "r11");
    return number;
}

// The program is static, so its data has 32-bit addresses.
static void compat(void)
{
    enum { WRITE = 4, OPEN = 5, SOCKETCALL = 102, SOCKET = 1 };
    static unsigned unix_stream[6] = {1, 1};
    MUST(call32(WRITE, MUST(call32(OPEN, (long)"old", O_CREAT | O_WRONLY, 0600)), (long)"32", 2));
    tell_inode("old", "old");
    tell("socket", MUST(call32(SOCKETCALL, SOCKET, (long)unix_stream, 0)));
}

enum { CONTESTED = 50, RACING_WRITES = 1500 };
static int decoy, secret;
static atomic_bool is_over;

static void *swap(void *unused)
{
    while (!is_over)
        MUST(dup2(secret, CONTESTED) | dup2(decoy, CONTESTED));
    return NULL;
}

// Each write has its own offset, so the file tells afterwards which of them it got.
static void race(void)
{
    decoy = make("decoy", "decoy"), secret = make("secret", "secret");
    MUST(dup2(decoy, CONTESTED));
    pthread_t thread;
    pthread_create(&thread, NULL, swap, NULL);
    while (lseek(secret, 0, SEEK_END) == 0)
        MUST(pwrite(CONTESTED, "x", 1, 0));
    for (int offset = 1; offset <= RACING_WRITES; offset++)
        MUST(pwrite(CONTESTED, "x", 1, offset));
    is_over = 1;
    pthread_join(thread, NULL);
}

// The recorder is stopped meanwhile, so that the ring overflows and takes a definition with it.
static void flood(void)
{
    int sink = MUST(open("/dev/null", O_WRONLY));
    MUST(kill(getppid(), SIGSTOP));
    for (int count = 0; count < 15000; count++)
        MUST(write(sink, "", 0));
    int late = MUST(open("late", O_CREAT | O_WRONLY, 0600));
    MUST(kill(getppid(), SIGCONT));
    struct stat log;
    while (stat("recording.log", &log) || log.st_size < 1 << 20)
        usleep(10000);
    MUST(write(late, "again", 5));
}

// The tracer stops its child just after an exec, and changes the call's number and the program's argument.
static void traced(void)
{
    pid_t child = MUST(fork());
    if (!child) {
        MUST(ptrace(PTRACE_TRACEME));
        raise(SIGSTOP);
        MUST(execl("/bin/true", "original", NULL));
    }
    waitpid(child, NULL, 0);
    MUST(ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACEEXEC));
    MUST(ptrace(PTRACE_CONT, child, 0, 0));
    waitpid(child, NULL, 0);
    struct user_regs_struct registers;
    MUST(ptrace(PTRACE_GETREGS, child, 0, &registers));
    MUST(ptrace(PTRACE_POKEDATA, child, ptrace(PTRACE_PEEKDATA, child, registers.rsp + 8, 0), 'x'));
    registers.orig_rax = -1;
    MUST(ptrace(PTRACE_SETREGS, child, 0, &registers));
    MUST(ptrace(PTRACE_DETACH, child, 0, 0));
    waitpid(child, NULL, 0);
}

int main(int count, char **words)
{
#define SCENE(name) if (!strcmp(words[1], #name)) return name(), 0
    SCENE(names);
    SCENE(lifetimes);
    SCENE(container);
    SCENE(compat);
    SCENE(race);
    SCENE(flood);
    SCENE(traced);
    return 2;
}
