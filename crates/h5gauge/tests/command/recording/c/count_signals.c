/* Prints how many SIGTERMs arrive, from the first until half a second passes without one. */

#include <signal.h>
#include <stdio.h>
#include <time.h>

int main(void) {
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_BLOCK, &term, NULL);
    fclose(fopen("ready", "w"));

    int count = 0;
    struct timespec patience = {30, 0};
    for (; sigtimedwait(&term, NULL, &patience) > 0; count++) patience = (struct timespec){0, 500000000};
    printf("%d\n", count);
}
