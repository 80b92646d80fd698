#include "cli/report/input.h"

#include "profile/file/reader.h"

enum { READ_AHEAD = 2 };

typedef struct {
    const char *path;
    bool with_timeline;
    GThread *thread; /* NULL if it has not been started. */
    Profile *profile;
    uint64_t largest_sum;
    GError *error;
} Read;

struct ReportInput {
    Read *reads;
    guint count, next;
    uint64_t sum_bound;
};

ReportInput *report_input_create(char **paths, bool with_timeline)
{
    ReportInput *input = g_new0(ReportInput, 1);
    input->count = g_strv_length(paths);
    input->reads = g_new(Read, input->count);
    for (guint i = 0; i < input->count; i++)
        input->reads[i] = (Read){.path = paths[i], .with_timeline = with_timeline};
    return input;
}

void report_input_destroy(ReportInput *input)
{
    for (Read *read = input->reads + input->next; read < input->reads + input->count; read++) {
        if (read->thread)
            g_thread_join(read->thread);
        profile_destroy(read->profile);
        g_clear_error(&read->error);
    }
    g_free(input->reads);
    g_free(input);
}

static gpointer run_read(gpointer data)
{
    Read *read = data;
    read->profile = (read->with_timeline ? profile_read_with_timeline : profile_read)(read->path, &read->error);
    read->largest_sum = read->profile ? profile_largest_sum(read->profile) : 0;
    return NULL;
}

Profile *report_input_next(ReportInput *input, GError **error)
{
    Read *read = &input->reads[input->next++];
    for (Read *later = read + 1; later < input->reads + MIN(input->next + READ_AHEAD, input->count); later++)
        if (!later->thread)
            later->thread = g_thread_try_new("read", run_read, later, NULL);
    if (read->thread)
        g_thread_join(read->thread);
    else
        run_read(read);

    input->sum_bound += read->largest_sum;
    if (read->error) {
        g_propagate_error(error, read->error);
    } else if (input->sum_bound > PROFILE_MAX_SUM) {
        g_set_error(error, PROFILE_ERROR, 0,
                    "cannot add %s to the profiles before it: their times or counts are impossibly large", read->path);
        g_clear_pointer(&read->profile, profile_destroy);
    }
    return read->profile;
}
