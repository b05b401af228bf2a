// steps STEP...: takes each step in turn, in one process. A step that needs an argument takes the next word.
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <unistd.h>

#define MUST(call) ({ long result_ = (long)(call); if (result_ < 0) err(1, #call); result_; })

static void *read_file(void *path)
{
    char buffer[64];
    int file = MUST(open(path, O_RDONLY));
    MUST(read(file, buffer, sizeof buffer));
    close(file);
    return NULL;
}

static int call_as_32_bits(int number, long first, long second, long third)
{
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory", "r8", "r9", "r10", "r11");
    return number;
}

// With a 32-bit program's `open` and `readv`. Static data has addresses that fit.
static void read_as_32_bits(const char *path)
{
    enum { OPEN = 5, READV = 145 };
    static char name[256], parts[2][8];
    static unsigned vector[4];
    strncpy(name, path, sizeof name - 1);
    vector[0] = (long)parts[0], vector[1] = 2, vector[2] = (long)parts[1], vector[3] = 8;
    MUST(call_as_32_bits(READV, MUST(call_as_32_bits(OPEN, (long)name, O_RDONLY, 0)), (long)vector, 2));
}

// The real, effective, saved and file-system user ids, then the group ids, with commas between them.
static void take_ids(const char *text)
{
    int id[8];
    if (sscanf(text, "%d,%d,%d,%d,%d,%d,%d,%d", id, id + 1, id + 2, id + 3, id + 4, id + 5, id + 6, id + 7) != 8)
        errx(2, "give eight ids");
    // So that root's right to set any id outlasts its ids.
    enum { NO_SETUID_FIXUP = 4 };
    MUST(prctl(PR_SET_SECUREBITS, NO_SETUID_FIXUP));
    MUST(setresgid(id[4], id[5], id[6]));
    setfsgid(id[7]);
    MUST(setresuid(id[0], id[1], id[2]));
    setfsuid(id[3]);
}

int main(int count, char **words)
{
    uid_t given_user = geteuid();
    gid_t given_group = getegid();
    for (char **word = words + 1; *word; word++) {
        if (!strcmp(*word, "read")) {
            read_file(*++word);
        } else if (!strcmp(*word, "read-in-thread")) {
            pthread_t thread;
            pthread_create(&thread, NULL, read_file, *++word);
            pthread_join(thread, NULL);
        } else if (!strcmp(*word, "read-32")) {
            read_as_32_bits(*++word);
        } else if (!strcmp(*word, "ids")) {
            take_ids(*++word);
        } else if (!strcmp(*word, "lower")) {
            MUST(setegid(getgid()));
            MUST(seteuid(getuid()));
        } else if (!strcmp(*word, "raise")) {
            MUST(seteuid(given_user));
            MUST(setegid(given_group));
        } else if (!strcmp(*word, "become")) {
            int user = atoi(*++word);
            MUST(setresgid(user, user, user));
            MUST(setresuid(user, user, user));
        } else if (!strcmp(*word, "undumpable")) {
            MUST(prctl(PR_SET_DUMPABLE, 0));
        } else if (!strcmp(*word, "exec")) {
            MUST(execvp(word[1], word + 1));
        } else {
            errx(2, "there is no step called %s", *word);
        }
    }
}
