// witness FILE COUNT [gate] [storm] [traced] [threads] [waits]
// A child opens FILE COUNT times. Parent and child then say, as JSON, what they noticed of a monitor.
//   gate     the child waits until the file `go` exists
//   storm    the parent sends it SIGCONT all the while
//   traced   the parent traces it, as a debugger would
//   threads  four threads share the work
//   waits    it waits in epoll_wait after each open
// The child's pid goes to the file `child`. The file `progress` is as long as the opens so far, in hundreds.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    _Atomic int opens, continues, interruptions, saw_tracer;
} *noted;
static char **words;
static int share, progress;

static int has(const char *option)
{
    for (char **word = words + 3; *word; word++)
        if (!strcmp(*word, option))
            return 1;
    return 0;
}

static void on_continue(int signal)
{
    noted->continues++;
}

static void *work(void *unused)
{
    int waiting = has("waits") ? epoll_create1(0) : -1;
    struct epoll_event event;
    for (int done = 0; done < share; done++) {
        close(open(words[1], O_RDONLY));
        if (++noted->opens % 100 == 0 && write(progress, ".", 1) != 1)
            exit(1);
        if (waiting >= 0 && epoll_wait(waiting, &event, 1, 200) < 0 && errno == EINTR)
            noted->interruptions++;
    }
    return NULL;
}

static void be_child(void)
{
    if (!has("storm"))
        signal(SIGCONT, on_continue);
    if (has("traced"))
        ptrace(PTRACE_TRACEME, 0, 0, 0);
    progress = open("progress", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    dprintf(open("child", O_WRONLY | O_CREAT | O_TRUNC, 0644), "%d\n", getpid());
    while (has("gate") && access("go", F_OK))
        usleep(20000);
    int others = has("threads") ? 3 : 0;
    pthread_t threads[3];
    share = atoi(words[2]) / (others + 1);
    for (int index = 0; index < others; index++)
        pthread_create(&threads[index], NULL, work, NULL);
    work(NULL);
    for (int index = 0; index < others; index++)
        pthread_join(threads[index], NULL);
    char status[4096] = "";
    if (read(open("/proc/self/status", O_RDONLY), status, sizeof status - 1) > 0)
        noted->saw_tracer = !strstr(status, "TracerPid:\t0\n");
    exit(0);
}

int main(int count, char **arguments)
{
    words = arguments;
    noted = mmap(NULL, sizeof *noted, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (!child)
        be_child();
    int stops = 0, status = 0;
    for (;;) {
        if (!waitpid(child, &status, WUNTRACED | WCONTINUED | (has("storm") ? WNOHANG : 0))) {
            kill(child, SIGCONT);
            usleep(50);
        } else if (WIFEXITED(status) || WIFSIGNALED(status)) {
            break;
        } else {
            stops++;
            if (has("traced") && WIFSTOPPED(status))
                ptrace(PTRACE_CONT, child, 0, WSTOPSIG(status));
        }
    }
    dprintf(open("noticed", O_WRONLY | O_CREAT | O_TRUNC, 0644),
            "{\"opens\":%d,\"stops\":%d,\"continues\":%d,\"interruptions\":%d,\"saw_tracer\":%d}\n", noted->opens,
            stops, noted->continues, noted->interruptions, noted->saw_tracer);
    return status != 0;
}
