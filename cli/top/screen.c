#include "cli/top/screen.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>
#include <wchar.h>

enum { CONTROL_L = 12 };

static SCREEN *screen;
static bool has_keyboard;
static volatile sig_atomic_t ending_signal;

static void note_signal(int number)
{
    ending_signal = number;
}

/* Before ncurses starts, which would otherwise exit from its own handlers. */
static void handle_endings(void (*handler)(int))
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction given;
        if (sigaction(endings[i], NULL, &given) == 0 && given.sa_handler != SIG_IGN)
            sigaction(endings[i], &(struct sigaction){.sa_handler = handler}, NULL);
    }
}

bool top_screen_open(void)
{
    if (!isatty(STDOUT_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return false;
    setlocale(LC_CTYPE, "");
    handle_endings(note_signal);
    if (!(screen = newterm(NULL, stdout, stdin))) {
        handle_endings(SIG_DFL);
        return false;
    }
    has_keyboard = isatty(STDIN_FILENO);
    cbreak();
    noecho();
    nodelay(stdscr, TRUE);
    curs_set(0);
    /* Otherwise ncurses would put off drawing while a file or pipe on stdin has input. */
    typeahead(-1);
    return true;
}

void top_screen_close(void)
{
    endwin();
    delscreen(screen);
    handle_endings(SIG_DFL);
}

/* What the locale cannot show becomes a question mark. */
static void draw_line(int row, const TopLine *line)
{
    int column = 0;
    move(row, 0);
    attrset(line->is_heading ? A_REVERSE : A_NORMAL);
    for (const char *at = line->text; *at; at = g_utf8_next_char(at)) {
        wchar_t character = (wchar_t)g_utf8_get_char(at);
        character = wcwidth(character) < 0 ? L'?' : character;
        if ((column += wcwidth(character)) > COLS)
            return;
        addnwstr(&character, 1);
    }
    for (; line->is_heading && column < COLS; column++)
        addch(' ');
}

void top_screen_draw(const TopFacts *facts)
{
    g_autoptr(GArray) lines = top_view(facts, COLS, LINES);
    erase();
    for (int row = 0; row < MIN((int)lines->len, LINES); row++)
        draw_line(row, &g_array_index(lines, TopLine, row));
    refresh();
}

int top_screen_fd(void)
{
    return has_keyboard ? STDIN_FILENO : -1;
}

ScreenNews top_screen_poll(void)
{
    /* A terminal that has gone sends no signal to a process that it does not control. */
    struct pollfd terminal = {STDOUT_FILENO, 0, 0};
    if (ending_signal || poll(&terminal, 1, 0) > 0)
        return SCREEN_QUIT;
    ScreenNews news = SCREEN_NO_NEWS;
    for (int key; has_keyboard && (key = getch()) != ERR;) {
        if (key == 'q' || key == 'Q')
            return SCREEN_QUIT;
        if (key == CONTROL_L)
            clearok(curscr, TRUE);
        if (key == CONTROL_L || key == KEY_RESIZE)
            news = SCREEN_NEEDS_DRAWING;
    }
    return news;
}

int top_screen_signal(void)
{
    return ending_signal;
}
