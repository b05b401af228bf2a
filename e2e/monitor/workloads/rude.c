// rude SOCKET junk|huge|half|flood|descriptors [FILE]: a client that breaks the broker's protocol.
// It says "done" on its standard error, and then keeps whatever it has open until it is killed.
// rude FILE hang: mounts over FILE a file system that answers no system account.
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

static int dial(const char *path)
{
    struct sockaddr_un address = {AF_UNIX};
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    int line = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(line, (struct sockaddr *)&address, sizeof address))
        perror("connect"), exit(1);
    return line;
}

static void send_copies(int line, int file)
{
    enum { COPIES = 200 };
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(COPIES * sizeof(int))];
    } control = {{CMSG_LEN(COPIES * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    for (int index = 0; index < COPIES; index++)
        ((int *)CMSG_DATA(&control.header))[index] = file;
    struct iovec byte = {"\1", 1};
    struct msghdr message = {NULL, 0, &byte, 1, &control, sizeof control};
    sendmsg(line, &message, MSG_NOSIGNAL);
}

static void answer(int device, const struct fuse_in_header *request, int error, void *body, size_t size)
{
    struct fuse_out_header header = {sizeof header + size, error, request->unique};
    struct iovec parts[] = {{&header, sizeof header}, {body, size}};
    if (writev(device, parts, 2) < 0)
        perror("answer");
}

static void hang_for_daemons(const char *path)
{
    static char bytes[1 << 20];
    int device = open("/dev/fuse", O_RDWR);
    sprintf(bytes, "fd=%d,rootmode=100000,user_id=0,group_id=0,allow_other", device);
    if (mount("rude", path, "fuse", 0, bytes))
        perror("mount"), exit(1);
    fputs("done\n", stderr);
    const struct fuse_in_header *request = (void *)bytes;
    while (read(device, bytes, sizeof bytes) > 0) {
        struct fuse_init_out version = {7, 31, .max_write = 4096};
        struct fuse_attr_out about = {.attr = {.ino = 1, .mode = S_IFREG | 0666, .nlink = 1}};
        struct fuse_open_out opened = {0};
        if (request->opcode == FUSE_INIT)
            answer(device, request, 0, &version, sizeof version);
        // The kernel sends this one in nobody's name, and does not wait for it.
        else if (request->opcode == FUSE_RELEASE)
            answer(device, request, 0, NULL, 0);
        else if (request->uid < 1000)
            fprintf(stderr, "hangs on %d\n", request->opcode);
        else if (request->opcode == FUSE_GETATTR)
            answer(device, request, 0, &about, sizeof about);
        else if (request->opcode == FUSE_OPEN)
            answer(device, request, 0, &opened, sizeof opened);
        else
            answer(device, request, request->opcode == FUSE_FLUSH ? 0 : -95, NULL, 0);
    }
}

int main(int count, char **words)
{
    const char *path = words[1], *way = words[2];
    if (!strcmp(way, "hang")) {
        hang_for_daemons(path);
    } else if (!strcmp(way, "junk")) {
        for (int round = 0; round < 100; round++) {
            int line = dial(path), frame[64] = {round % 2 ? random() : random() % 252};
            for (int index = 1; index < 64; index++)
                frame[index] = random() >> random() % 31;
            send(line, frame, sizeof frame, MSG_NOSIGNAL);
            close(line);
        }
    } else if (!strcmp(way, "huge")) {
        static int frame[1 << 20] = {1 << 20};
        send(dial(path), frame, sizeof frame, MSG_NOSIGNAL);
        frame[0] = -1;
        send(dial(path), frame, sizeof frame, MSG_NOSIGNAL);
    } else if (!strcmp(way, "half")) {
        send(dial(path), "\x40\0\0\0\1", 5, MSG_NOSIGNAL);
    } else if (!strcmp(way, "flood")) {
        for (int round = 0; round < 500; round++)
            dial(path);
    } else {
        int file = open(words[3], O_RDONLY);
        for (int round = 0; round < 40; round++) {
            int line = dial(path);
            send_copies(line, file);
            send_copies(line, file);
        }
    }
    fputs("done\n", stderr);
    pause();
}
