// Workloads for the benchmarks. Each prints the calls that it made and the nanoseconds that they took.
//   busy files ROUNDS                    opens, reads, writes and closes files, as a build or a backup does
//   busy paced CALLS_A_SECOND SECONDS    the same, no faster than that rate, and for that long
//   busy loop STEPS INSTANCES [astray]   writes STEPS times and yields; `astray` changes the last write
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FILES = 200, TRANSFERS = 8, CALLS_A_ROUND = 2 + TRANSFERS };
static char buffer[4096];

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static long files(long rounds, long rate, long seconds) {
    long start = now();
    for (long round = 0; round < rounds; round++) {
        char name[32];
        snprintf(name, sizeof name, "busy-%03ld.dat", random() % FILES);
        int file = open(name, O_RDWR | O_CREAT, 0600);
        for (int transfer = 0; transfer < TRANSFERS; transfer++) {
            size_t size = 1 + random() % 512;
            if ((random() % 2 ? read(file, buffer, size) : write(file, buffer, size)) < 0) err(1, "%s", name);
        }
        close(file);
        if (rate && round % 10 == 0) {
            long ahead = start + round * CALLS_A_ROUND * 1000000000 / rate - now();
            if (ahead > 0) usleep(ahead / 1000);
            if (now() - start > seconds * 1000000000) return (round + 1) * CALLS_A_ROUND;
        }
    }
    return rounds * CALLS_A_ROUND;
}

static long loop(long steps, long instances, int is_astray) {
    int sink = open("/dev/null", O_WRONLY);
    sched_yield();
    for (long instance = 0; instance < instances; instance++) {
        for (long step = 1; step <= steps; step++) {
            if (write(sink, buffer, is_astray && step == steps ? 2 : 1) < 0) err(1, "write");
        }
        sched_yield();
    }
    return steps * instances;
}

int main(int count, char **words) {
    long start = now(), calls;
    if (count >= 3 && strcmp(words[1], "files") == 0) {
        calls = files(atol(words[2]), 0, 0);
    } else if (count >= 4 && strcmp(words[1], "paced") == 0) {
        calls = files(LONG_MAX, atol(words[2]), atol(words[3]));
    } else if (count >= 4 && strcmp(words[1], "loop") == 0) {
        calls = loop(atol(words[2]), atol(words[3]), count > 4);
    } else {
        errx(2, "see the source for usage");
    }
    printf("%ld %ld\n", calls, now() - start);
}
