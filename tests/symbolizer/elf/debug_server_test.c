/* debuginfod, against a small server on the loopback interface. */
#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/symbolizer/fixture.h"

static char *directory;
static int listener;
static gint requests;

/* What the server does with every request. */
static struct {
    const char *program; /* Sends this file, or else "not found". */
    bool stalls;
    gulong delay_us, byte_pause_us;
} behaviour;

static void answer(int connection)
{
    g_autofree char *path = behaviour.program ? program_path(behaviour.program) : NULL;
    g_autofree char *body = NULL;
    gsize size = 0;
    if (path)
        g_file_get_contents(path, &body, &size, NULL);
    g_autofree char *head = g_strdup_printf("HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n",
                                            path ? "200 OK" : "404 Not Found", size);
    g_usleep(behaviour.delay_us);
    send(connection, head, strlen(head), MSG_NOSIGNAL);
    size_t step = behaviour.byte_pause_us ? 1 : size;
    for (size_t sent = 0; sent < size && send(connection, body + sent, step, MSG_NOSIGNAL) > 0; sent += step)
        g_usleep(behaviour.byte_pause_us);
    close(connection);
}

static gpointer serve(G_GNUC_UNUSED gpointer unused)
{
    char request[4096];
    for (int connection; (connection = accept(listener, NULL, NULL)) >= 0;) {
        g_atomic_int_inc(&requests);
        if (recv(connection, request, sizeof request, 0) > 0 && !behaviour.stalls)
            answer(connection);
    }
    return NULL;
}

static void server_start(void)
{
    directory = scratch_create();
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 16) == 0 &&
              getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d", ntohs(address.sin_port));
    g_autofree char *cache = g_build_filename(directory, "cache", NULL);
    g_setenv("DEBUGINFOD_URLS", url, TRUE);
    g_setenv("DEBUGINFOD_CACHE_PATH", cache, TRUE);
    g_setenv("DEBUGINFOD_TIMEOUT", "30", TRUE);
    g_setenv("no_proxy", "*", TRUE);
    g_thread_unref(g_thread_new("server", serve, NULL));
}

static void server_stop(void)
{
    shutdown(listener, SHUT_RDWR);
    scratch_remove(directory);
    g_free(directory);
}

TestSuite(debug_server, .init = server_start, .fini = server_stop, .timeout = 60);

/* The name at a probe in a stripped copy of c_gcc, and after a tab any damage. */
static char *leaf_describe(void)
{
    g_autofree char *copy = scratch_copy(directory, "c_gcc_linked", "program");
    g_autoptr(GArray) probes = probes_collect("c_gcc");
    g_autoptr(Binary) binary = binary_open(copy);
    const char *name = binary_describe(binary, probes_find(probes, "leaf"))->name;
    return g_strjoin("\t", name, elf_names_damage(binary->names), NULL);
}

static void leaf_expect(const char *pattern)
{
    g_autofree char *found = leaf_describe();
    cr_expect(g_pattern_match_simple(pattern, found), "%s", found);
}

/* Reads several modules that have no debug information, and returns how many of them warn. */
static int warnings_count(void)
{
    const char *const programs[] = {"c_symbols",      "c_mini",          "library_stripped.so",
                                    "library_gnu.so", "library_sysv.so", "regions_clang_symbols"};
    int warnings = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autoptr(Binary) binary = binary_open(programs[i]);
        binary_describe(binary, 0);
        warnings += elf_names_damage(binary->names) != NULL;
    }
    return warnings;
}

Test(debug_server, a_file_is_fetched_once)
{
    behaviour.program = "c_gcc.debug";
    leaf_expect("leaf");
    leaf_expect("leaf");
    cr_expect_eq(g_atomic_int_get(&requests), 1);
}

Test(debug_server, the_dwz_file_is_fetched_too)
{
    behaviour.program = "shared.debug";
    g_autofree char *copy = scratch_copy(directory, "cpp_dwz", "program");
    g_autoptr(GArray) probes = probes_collect("cpp_dwz");
    g_autoptr(Binary) binary = binary_open(copy);
    cr_expect_str_eq(binary_describe(binary, probes_find(probes, "grid::Cell::Cell"))->name, "grid::Cell::Cell");
}

Test(debug_server, without_the_variable_nothing_is_fetched_or_taken_from_the_cache)
{
    behaviour.program = "c_gcc.debug";
    leaf_expect("leaf");
    g_unsetenv("DEBUGINFOD_URLS");
    leaf_expect("module+0x*");
    cr_expect_eq(warnings_count(), 0);
    cr_expect_eq(g_atomic_int_get(&requests), 1);
}

Test(debug_server, a_file_from_another_build_is_refused)
{
    behaviour.program = "c_lto";
    leaf_expect("module+0x*\t*from another build");
}

Test(debug_server, a_miss_is_no_damage)
{
    cr_expect_eq(warnings_count(), 0);
    cr_expect_gt(g_atomic_int_get(&requests), 1);
}

Test(debug_server, a_dead_server_gives_one_warning)
{
    shutdown(listener, SHUT_RDWR);
    cr_expect_eq(warnings_count(), 1);
}

Test(debug_server, a_silent_server_is_waited_for_once_and_the_cache_still_serves)
{
    behaviour.program = "c_gcc.debug";
    leaf_expect("leaf");
    behaviour.stalls = true;
    g_setenv("DEBUGINFOD_TIMEOUT", "1", TRUE);
    cr_expect_eq(warnings_count(), 1);
    cr_expect_leq(g_atomic_int_get(&requests), 3); /* The client may have begun to try again. */
    leaf_expect("leaf");
}

Test(debug_server, a_silent_server_is_not_waited_for_again_after_a_worker_has_ended)
{
    behaviour.stalls = true;
    g_setenv("DEBUGINFOD_TIMEOUT", "1", TRUE);
    pid_t worker = fork();
    if (worker == 0)
        _exit(warnings_count());
    int status;
    cr_assert(waitpid(worker, &status, 0) == worker && WEXITSTATUS(status) == 1);
    cr_expect_eq(warnings_count(), 0);
}

Test(debug_server, a_trickle_counts_as_silence)
{
    behaviour.program = "c_gcc.debug";
    behaviour.byte_pause_us = 20 * 1000;
    g_setenv("DEBUGINFOD_TIMEOUT", "1", TRUE);
    leaf_expect("module+0x*\tdebuginfod did not answer in time*");
}

Test(debug_server, slow_misses_add_up)
{
    behaviour.delay_us = 700 * 1000;
    g_setenv("DEBUGINFOD_TIMEOUT", "1", TRUE);
    cr_expect_eq(warnings_count(), 1);
    cr_expect_leq(g_atomic_int_get(&requests), 4);
}
