#include "tui/screen/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "tui/screen/draw.h"
#include "tui/screen/screen.h"

#include <term.h> /* last: it defines common words as macros */

#define ESCAPE_MILLISECONDS 40

static FILE *keyboard;
static SCREEN *session;

/* Piped stdin is the program's, so keys then come from the terminal itself. */
static FILE *open_keyboard(void)
{
    if (!keyboard)
        keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    return keyboard;
}

bool screen_usable(void)
{
    int error;
    if (!isatty(STDOUT_FILENO) || setupterm(NULL, STDOUT_FILENO, &error) != OK)
        return false;
    bool addressable = cursor_address != NULL;
    del_curterm(cur_term);
    return addressable && open_keyboard();
}

int terminal_open(void)
{
    session = newterm(NULL, stdout, open_keyboard());
    raw();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_MILLISECONDS);
    curs_set(0);
    draw_init();
    return fileno(keyboard);
}

void terminal_close(void)
{
    endwin();
    delscreen(session);
}

void terminal_suspend(void)
{
    endwin();
    kill(0, SIGTSTP);
    refresh();
}

int terminal_key(void)
{
    wint_t key;
    int result = get_wch(&key);
    return result == ERR ? -1 : result == KEY_CODE_YES ? FUNCTION_KEY((int)key) : (int)key;
}
