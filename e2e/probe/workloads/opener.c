// opener FILE ROUNDS: opens and closes the file that often, and prints the nanoseconds that it took.

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int count, char **words) {
    if (count != 3)
        return 2;
    long long start = now();
    for (long left = atol(words[2]); left > 0; left--) {
        int file = open(words[1], O_RDONLY);
        if (file < 0 || close(file)) {
            perror(words[1]);
            return 1;
        }
    }
    printf("%lld\n", now() - start);
    return 0;
}
