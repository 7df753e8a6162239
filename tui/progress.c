#include "tui/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "trace/import.h"
#include "tui/text.h"

#define REDRAW_AFTER (G_USEC_PER_SEC / 10)
#define NAME_WIDTH 24
#define FRAME_WIDTH (NAME_WIDTH + 9)

void progress_draw(const char *path, double share)
{
    static const char bar[] = "########################################";
    static int64_t due;
    static int drawn; /* columns */
    int64_t now = g_get_monotonic_time();
    if (share >= 1) {
        if (drawn)
            fprintf(stderr, "\r%*s\r", drawn, "");
        due = drawn = 0;
        return;
    }
    due = due ? due : now + REDRAW_AFTER;
    if (now < due)
        return;
    due = now + REDRAW_AFTER;
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int width = MIN((size.ws_col ? size.ws_col : 80) - FRAME_WIDTH, (int)sizeof bar - 1);
    if (width <= 0)
        return;
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *name = text_fit(base, NAME_WIDTH);
    fprintf(stderr, "\r%s [%-*.*s] %3d%%", name, width, (int)(share * width), bar,
            (int)(share * 100));
    drawn = width + FRAME_WIDTH - 1;
}

void progress_watch_imports(void)
{
    if (isatty(STDERR_FILENO))
        import_on_progress(progress_draw);
}
