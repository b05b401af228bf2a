// keyboard COMMAND...: runs it in a terminal, presses Ctrl-C at its first output, and exits with its code.

#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words) {
    int terminal, status;
    char shown;
    pid_t child = count > 1 ? forkpty(&terminal, NULL, NULL, NULL) : -1;
    if (child == 0) {
        execvp(words[1], words + 1);
        return 127;
    }
    if (child < 0 || read(terminal, &shown, 1) != 1 || write(terminal, "\3", 1) != 1)
        return 125;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 125;
}
