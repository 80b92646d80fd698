#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/ptx_writers.h"
#include "report/display_text.h"
#include "symbolizer/binary.h"
#include "symbolizer/elf/function_name.h"

enum { FORMAT = 256, TARGET };

typedef struct {
    const char *path, *output;
    void (*write)(const PtxListing *listing, FILE *out);
    uint32_t capability;
    bool help;
} PtxOptions;

static void print_ptx_help(void)
{
    fputs("Usage: gpprof ptx [OPTIONS] FILE\n"
          "\n"
          "Counts the operations and bytes of one thread of each kernel. FILE is PTX, or a program,\n"
          "library or object file that embeds it; - is standard input.\n"
          "\n"
          "  -o, --output FILE       write to FILE, not to standard output\n"
          "      --format FORMAT     text (the default), json or csv\n"
          "      --target sm_NN      use the PTX that such a device would, not the newest\n"
          "\n"
          "See gpprof-ptx(1).\n",
          stdout);
}

static bool parse_format(const char *name, PtxOptions *options)
{
    options->write = g_str_equal(name, "text")   ? ptx_write_text
                     : g_str_equal(name, "json") ? ptx_write_json
                     : g_str_equal(name, "csv")  ? ptx_write_csv
                                                 : NULL;
    if (!options->write)
        message("--format must be text, json or csv, not '%s'", name);
    return options->write != NULL;
}

static bool parse_target(const char *name, PtxOptions *options)
{
    if (!g_regex_match_simple("^(sm_|compute_)?[1-9][0-9]{1,2}[af]?$", name, 0, 0)) {
        message("--target must be such as sm_90, not '%s'", name);
        return false;
    }
    options->capability = g_ascii_strtoull(name + strcspn(name, "123456789"), NULL, 10);
    return true;
}

static bool parse_options(int argc, char **argv, PtxOptions *options)
{
    static const struct option known[] = {{"output", required_argument, NULL, 'o'},
                                          {"format", required_argument, NULL, FORMAT},
                                          {"target", required_argument, NULL, TARGET},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    bool valid = true;
    for (int option; valid && (option = getopt_long(argc, argv, ":o:h", known, NULL)) != -1;) {
        if (option == 'o') {
            options->output = optarg;
        } else if (option == 'h') {
            options->help = true;
        } else if (option == FORMAT || option == TARGET) {
            valid = option == FORMAT ? parse_format(optarg, options) : parse_target(optarg, options);
        } else {
            message_bad_option(option, argv);
            valid = false;
        }
    }
    if (valid && !options->help && argc - optind != 1) {
        message("ptx needs one FILE: PTX, or a binary that embeds it");
        return false;
    }
    options->path = argv[optind];
    return valid;
}

/* NULL, with errno set, if it cannot be read. */
static GBytes *read_stream(int fd)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    uint8_t buffer[1 << 16];
    for (ssize_t size; (size = read(fd, buffer, sizeof buffer)) != 0;) {
        errno = size < 0 ? errno : EFBIG;
        if (size < 0 || bytes->len + size > PTX_MAX_BYTES)
            return NULL;
        g_byte_array_append(bytes, buffer, size);
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
}

static GBytes *read_input(const PtxOptions *options)
{
    int fd = g_str_equal(options->path, "-") ? dup(STDIN_FILENO) : open(options->path, O_RDONLY | O_CLOEXEC);
    struct stat input, output;
    GBytes *bytes = NULL;
    bool is_file = fd >= 0 && fstat(fd, &input) == 0 && S_ISREG(input.st_mode) && input.st_size > 0;
    if (is_file && options->output && stat(options->output, &output) == 0 && input.st_dev == output.st_dev &&
        input.st_ino == output.st_ino) {
        message("-o %s would overwrite the file that is being read", options->output);
    } else if (fd >= 0) {
        binary_survive_truncation();
        g_autoptr(GMappedFile) mapped = is_file ? g_mapped_file_new_from_fd(fd, FALSE, NULL) : NULL;
        if (!(bytes = mapped ? g_mapped_file_get_bytes(mapped) : read_stream(fd)))
            message("cannot read %s: %s", options->path, g_strerror(errno));
    } else {
        message("cannot open %s: %s", options->path, g_strerror(errno));
        return NULL;
    }
    close(fd);
    return bytes;
}

/* As in a report, a name has its parameters only if another kernel has the same. */
static GPtrArray *name_kernels(const GPtrArray *kernels)
{
    g_autofree FunctionName *parts = g_new(FunctionName, kernels->len + 1);
    g_autoptr(GHashTable) repeated = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < kernels->len; i++) {
        parts[i] = function_name_from_symbol(((const PtxKernel *)kernels->pdata[i])->symbol);
        g_hash_table_insert(repeated, parts[i].name, GINT_TO_POINTER(g_hash_table_contains(repeated, parts[i].name)));
    }
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < kernels->len; i++)
        g_ptr_array_add(names, display_text(parts[i].signature && g_hash_table_lookup(repeated, parts[i].name)
                                                ? parts[i].signature
                                                : parts[i].name));
    for (guint i = 0; i < kernels->len; i++)
        function_name_clear(&parts[i]);
    return names;
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *sorted_names(GHashTable *set)
{
    GPtrArray *names = g_ptr_array_new();
    GHashTableIter members;
    g_hash_table_iter_init(&members, set);
    for (gpointer name; g_hash_table_iter_next(&members, &name, NULL);)
        g_ptr_array_add(names, name);
    g_ptr_array_sort(names, compare_names);
    return names;
}

static bool write_listing(const PtxFile *file, const PtxOptions *options)
{
    g_autoptr(GPtrArray) names = name_kernels(file->kernels);
    g_autoptr(GPtrArray) unknown_instructions = sorted_names(file->unknown_instructions);
    g_autofree char *path = display_text(options->path);
    FILE *out = options->output ? fopen(options->output, "we") : stdout;
    if (out)
        options->write(&(PtxListing){file, path, names, unknown_instructions}, out);
    bool written = out && !ferror(out);
    written &= out && (options->output ? fclose(out) : fflush(out)) == 0;
    if (!written && errno != EPIPE)
        message("cannot write %s: %s", options->output ? options->output : "the counts", g_strerror(errno));
    return written;
}

int ptx_command(int argc, char **argv)
{
    PtxOptions options = {.write = ptx_write_text};
    if (!parse_options(argc, argv, &options))
        return EXIT_BAD_INPUT;
    if (options.help) {
        print_ptx_help();
        return 0;
    }
    g_autoptr(GBytes) input = read_input(&options);
    if (!input)
        return EXIT_BAD_INPUT;
    g_autoptr(GError) error = NULL;
    g_autoptr(PtxFile) file =
        ptx_file_count(g_bytes_get_data(input, NULL), g_bytes_get_size(input), options.capability, PTX_BUDGET, &error);
    if (!file)
        message("%s: %s", options.path, error->message);
    return file && write_listing(file, &options) ? 0 : EXIT_BAD_INPUT;
}
