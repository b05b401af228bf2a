// Threads of one process pass a secret on, in the folder that the argument names.
//   writer:  writes to "early", and later twice to the descriptor of "plain"
//   reader:  after "early", reads "secret" into memory
//   swapper: before the last, puts "hidden" behind the writer's descriptor
// Then a thread that is not the first runs cat, which copies "hidden" to "copy".
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static pthread_barrier_t turn;
static char memory[64];
static int out;

static void put(int descriptor) {
    if (write(descriptor, memory, sizeof memory) < 0) err(1, "write");
}

static void *writer(void *unused) {
    put(creat("early", 0600));
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    put(out);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    put(out);
    return unused;
}

static void *reader(void *unused) {
    pthread_barrier_wait(&turn);
    if (read(open("secret", O_RDONLY), memory, sizeof memory) <= 0) err(1, "read");
    pthread_barrier_wait(&turn);
    return unused;
}

static void *swapper(void *unused) {
    pthread_barrier_wait(&turn);
    dup2(creat("hidden", 0600), out);
    pthread_barrier_wait(&turn);
    return unused;
}

static void *replacer(void *unused) {
    dup2(creat("copy", 0600), STDOUT_FILENO);
    execl("/bin/cat", "cat", "hidden", NULL);
    err(1, "exec");
    return unused;
}

static pthread_t start(void *(*work)(void *)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL)) errx(1, "no thread");
    return thread;
}

int main(int count, char **arguments) {
    if (count != 2 || chdir(arguments[1])) errx(2, "name a folder");
    out = creat("plain", 0600);
    pthread_barrier_init(&turn, NULL, 2);
    pthread_t writing = start(writer);
    pthread_join(start(reader), NULL);
    pthread_join(start(swapper), NULL);
    pthread_join(writing, NULL);
    pthread_join(start(replacer), NULL);
}
