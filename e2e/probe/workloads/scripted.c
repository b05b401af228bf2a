// Makes just the calls that a script lists. Each line is `THREAD ACT A B C WORD`.
// It stops itself first, so that probes can attach. Then thread 0 acts, and then all others at once.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LINES = 1 << 17, MOST_THREADS = 256, COMPAT = 1024, SPARE = 500 };

static struct line {
    long thread, a, b, c;
    char act[8], word[24];
} lines[MOST_LINES];
static int count;
static unsigned posts;
static char buffer[64];

// Blocks in a call that is neither logged nor a wait, so an instance goes on. A limit of 0 is none.
static void block(unsigned *word, unsigned value, long millis)
{
    struct futex_waitv waiter = {.val = value, .uaddr = (long)word, .flags = FUTEX_32};
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    long nanos = end.tv_nsec + millis * 1000000;
    end = (struct timespec){end.tv_sec + nanos / 1000000000, nanos % 1000000000};
    syscall(SYS_futex_waitv, &waiter, 1, 0, millis ? &end : NULL, CLOCK_MONOTONIC);
}

static void call(long number, long descriptor, long size)
{
    struct iovec parts[] = {{buffer, 1}, {buffer, 1}, {buffer, 1}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 1};
    if (number >= COMPAT) {
        number -= COMPAT;
        asm volatile("int $0x80" : "+a"(number) : "b"(descriptor), "c"(buffer), "d"(size) : "memory");
    } else if (number == SYS_sendmsg) {
        sendmsg(descriptor, &message, 0);
    } else {
        void *data = number == SYS_readv || number == SYS_writev ? (void *)parts : buffer;
        syscall(number, descriptor, data, size, 0, 0, 0);
    }
}

static void place(int made, int descriptor)
{
    if (made < 0 || dup2(made, descriptor) < 0)
        abort();
    if (made != descriptor)
        close(made);
}

// Connects to a port of its own on loopback, by IPv4 or by its mapped form.
static int connected(int port, int version)
{
    struct sockaddr_in four = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 six = {AF_INET6, htons(port)};
    inet_pton(AF_INET6, "::ffff:127.0.0.1", &six.sin6_addr);
    int made = socket(version == 4 ? AF_INET : AF_INET6, SOCK_DGRAM, 0);
    if (version == 4 && bind(made, &four, sizeof four))
        return -1;
    return (version == 4 ? connect(made, &four, sizeof four) : connect(made, &six, sizeof six)) ?: made;
}

static void act(struct line *line)
{
#define IS(name) !strcmp(line->act, name)
    unsigned seen = 0;
    int ends[2];
    if (IS("call")) {
        call(line->a, line->b, line->c);
    } else if (IS("wait")) {
        syscall(line->a, &(struct timespec){}, 0, 0);
    } else if (IS("stall")) {
        block(&seen, 0, line->a);
    } else if (IS("post")) {
        __atomic_add_fetch(&posts, 1, __ATOMIC_SEQ_CST);
        syscall(SYS_futex, &posts, FUTEX_WAKE, INT_MAX);
    } else if (IS("await")) {
        while ((seen = __atomic_load_n(&posts, __ATOMIC_SEQ_CST)) < line->a)
            block(&posts, seen, 0);
    } else if (IS("name")) {
        prctl(PR_SET_NAME, line->word);
    } else if (IS("open")) {
        place(open(line->word, O_RDWR | O_CREAT | O_APPEND, 0600), line->a);
    } else if (IS("unlink")) {
        unlink(line->word);
    } else if (IS("dup2")) {
        dup2(line->a, line->b);
    } else if (IS("pipe") && !pipe2(ends, O_NONBLOCK)) {
        place(ends[1], SPARE + line->a);
        place(ends[0], line->a);
    } else if (IS("udp")) {
        place(connected(line->b, line->c), line->a);
    } else if (IS("exec")) {
        execl(line->word, line->word, NULL);
    } else {
        abort();
    }
}

static void *play(void *thread)
{
    for (struct line *line = lines; line < lines + count; line++) {
        if (line->thread == (long)thread)
            act(line);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    FILE *script = fopen(argv[1], "r");
    long last = 0;
    for (struct line *line = lines; count < MOST_LINES; line++, count++) {
        if (fscanf(script, "%ld %7s %ld %ld %ld %23s", &line->thread, line->act, &line->a, &line->b, &line->c,
                   line->word) != 6)
            break;
        last = line->thread > last ? line->thread : last;
    }
    if (!feof(script) || last >= MOST_THREADS)
        abort();
    fclose(script);
    raise(SIGSTOP);
    play(0);
    pthread_t threads[MOST_THREADS];
    for (long thread = 1; thread <= last; thread++)
        pthread_create(&threads[thread], NULL, play, (void *)thread);
    for (long thread = 1; thread <= last; thread++)
        pthread_join(threads[thread], NULL);
    return 0;
}
