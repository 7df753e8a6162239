#include "libclient/ticks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool ticks_counter_usable(void)
{
    const char *choice = secure_getenv("ZONETOP_CLOCK");
    if (choice && strcmp(choice, "monotonic") == 0)
        return false;
#if defined(__x86_64__)
    /* The kernel takes the TSC off this list if it is not invariant or differs between CPUs. */
    int file = open("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                    O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char list[128] = " ";
    ssize_t size = read(file, list + 1, sizeof list - 2);
    close(file);
    return size > 0 && strstr(list, " tsc ");
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}
