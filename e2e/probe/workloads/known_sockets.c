// Calls on loopback and Unix sockets of its own. It prints what the probe should have seen.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define MUST(call) ({ long result = (call); if (result < 0) { perror(#call); exit(1); } result; })

static void tell_inode(const char *fact, int descriptor)
{
    struct stat status;
    MUST(fstat(descriptor, &status));
    printf("%s %lu\n", fact, status.st_ino);
}

static struct sockaddr_in tell_port(const char *fact, int socket)
{
    struct sockaddr_in address;
    MUST(getsockname(socket, (void *)&address, &(socklen_t){sizeof address}));
    printf("%s %d\n", fact, ntohs(address.sin_port));
    return address;
}

static int bound(int style)
{
    struct sockaddr_in any_port = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int made = MUST(socket(AF_INET, style, 0));
    MUST(bind(made, (void *)&any_port, sizeof any_port));
    return made;
}

static void inet(void)
{
    int listener = bound(SOCK_STREAM), client = MUST(socket(AF_INET, SOCK_STREAM, 0));
    struct sockaddr_in address = tell_port("server_port", listener);
    MUST(listen(listener, 1));
    MUST(connect(client, (void *)&address, sizeof address));
    tell_port("client_port", client);
    MUST(write(MUST(accept(listener, NULL, NULL)), "hello", 5));

    int sender = bound(SOCK_DGRAM), receiver = bound(SOCK_DGRAM);
    tell_port("sender_port", sender);
    address = tell_port("receiver_port", receiver);
    MUST(sendto(sender, "x", 1, 0, (void *)&address, sizeof address));
    MUST(recvfrom(receiver, &(char){0}, 1, 0, (void *)&address, &(socklen_t){sizeof address}));
}

static void local(void)
{
    struct sockaddr_un address = {AF_UNIX, "door"};
    int listener = MUST(socket(AF_UNIX, SOCK_STREAM, 0)), client = MUST(socket(AF_UNIX, SOCK_STREAM, 0));
    MUST(bind(listener, (void *)&address, sizeof address) | listen(listener, 1));
    MUST(connect(client, (void *)&address, sizeof address));
    int server = MUST(accept(listener, NULL, NULL)), ends[2];
    MUST(pipe(ends));
    tell_inode("client", client), tell_inode("server", server), tell_inode("pipe", ends[0]);

    union { struct cmsghdr header; char bytes[CMSG_SPACE(sizeof(int))]; } control = {
        {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    int *passed = (int *)CMSG_DATA(&control.header);
    *passed = ends[1];
    struct msghdr message = {NULL, 0, &(struct iovec){&(char){0}, 1}, 1, &control, sizeof control};
    MUST(sendmsg(client, &message, 0));
    MUST(recvmsg(server, &message, 0));
    printf("received %d\n", *passed);
}

int main(void)
{
    inet();
    local();
}
