// socket_acts HOW ADDRESS PORT: listens at a loopback address, and sends "hello" to itself there.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define MUST(call) ({ long result_ = (long)(call); if (result_ < 0) err(1, #call); result_; })

int main(int count, char **words)
{
    if (count != 4)
        errx(2, "give a way, an address and a port");
    const char *how = words[1];
    union { struct sockaddr any; struct sockaddr_in four; struct sockaddr_in6 six; } address = {};
    int family = strchr(words[2], ':') ? AF_INET6 : AF_INET;
    socklen_t length = family == AF_INET ? sizeof address.four : sizeof address.six;
    address.any.sa_family = family;
    address.four.sin_port = htons(atoi(words[3]));
    inet_pton(family, words[2], family == AF_INET ? (void *)&address.four.sin_addr : &address.six.sin6_addr);

    int type = strncmp(how, "udp", 3) ? SOCK_STREAM : SOCK_DGRAM, yes = 1;
    int server = MUST(socket(family, type, 0)), client = MUST(socket(family, type, 0));
    MUST(setsockopt(server, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes));
    MUST(bind(server, &address.any, length));
    char text[] = "hello", received[8];
    if (type == SOCK_DGRAM) {
        // IPv4 takes this for its own.
        if (!strcmp(how, "udp-of-no-family"))
            address.any.sa_family = AF_UNSPEC;
        struct iovec parts[] = {{text, 2}, {text + 2, 3}};
        MUST(sendmsg(client, &(struct msghdr){&address, length, parts, 2}, 0));
        MUST(recvfrom(server, received, sizeof received, 0, &address.any, &length));
        return 0;
    }
    MUST(listen(server, 1));
    if (!strcmp(how, "fast-open")) {
        MUST(sendto(client, text, 5, MSG_FASTOPEN, &address.any, length));
    } else if (!strcmp(how, "sendfile")) {
        int file = MUST(memfd_create("text", 0));
        MUST(pwrite(file, text, 5, 0));
        MUST(connect(client, &address.any, length));
        MUST(sendfile(client, file, NULL, 5));
    } else {
        MUST(connect(client, &address.any, length));
        MUST(write(client, text, 5));
    }
    MUST(read(MUST(accept(server, NULL, NULL)), received, sizeof received));
}
