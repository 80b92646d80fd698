#include <criterion/criterion.h>

#include "base/text/name_lists.h"
#include "base/text/short_names.h"

static ShortNames *names_of(const char *const *names)
{
    ShortNames *set = short_names_create();
    for (; *names; names++)
        short_names_add(set, *names);
    return set;
}

static void expect_fitted(const char *const *names, long width, const char *const *expected)
{
    g_autoptr(ShortNames) set = names_of(names);
    for (; *expected; names++, expected++) {
        g_autofree char *fitted = short_names_fit(set, *names, width);
        cr_expect_str_eq(fitted, *expected);
    }
}

Test(short_names, the_own_name_outlasts_scopes_and_arguments)
{
    const char *const *name = LIST("Eigen::internal::redux_impl<Eigen::sum_op<double>, 3>::run<Eigen::Matrix<double>>");
    expect_fitted(name, 44, LIST("Eigen::internal::redux_impl<...>::run<...>"));
    expect_fitted(name, 30, LIST("...redux_impl<...>::run<...>"));
    expect_fitted(LIST("Eigen::internal::gebp_kernel<double, long>::operator()"), 24, LIST("...gebp_kernel<...>..."));
    expect_fitted(LIST("std::basic_ostream<char, std::char_traits<char>>::operator<< <long>"), 20,
                  LIST("...operator<< <...>"));
}

Test(short_names, pythons_own_name_outlasts_its_scopes)
{
    const char *const *names = LIST("array_function_dispatch.<locals>.decorator.<locals>.public_api",
                                    "_BaseDataLoaderIter.__next__ (torch/dataloader.py:700)");
    g_autoptr(ShortNames) set = names_of(names);
    g_autofree char *nested = short_names_fit(set, names[0], 20), *placed = short_names_fit(set, names[1], 20);
    cr_expect(g_str_has_suffix(nested, "public_api"), "%s", nested);
    cr_expect_not_null(strstr(placed, "__next__"), "%s", placed);
}

Test(short_names, instances_keep_the_argument_that_differs)
{
    expect_fitted(LIST("[gpu] at::élementwise_kernel<4, at::AddFunctor<float>, std::array<char*, 3>>",
                       "[gpu] at::élementwise_kernel<4, at::MulFunctor<float>, std::array<char*, 3>>"),
                  48,
                  LIST("[gpu] ...élementwise_kernel...AddFunctor...", "[gpu] ...élementwise_kernel...MulFunctor..."));
    expect_fitted(LIST("Solver<Grid, unsigned long, double>::step()", "Solver<Grid, unsigned long, float>::step"), 34,
                  LIST("Solver<Grid, ..., double>::step()", "Solver<Grid, ..., float>::step"));
    /* No one argument tells all three apart. */
    expect_fitted(LIST("pack<unsigned long long, 0, double, 0>", "pack<unsigned long long, 0, double, 1>",
                       "pack<unsigned long long, 1, double, 1>"),
                  24, LIST("pack<..., 0, ..., 0>", "pack<..., 0, ..., 1>", "pack<..., 1, ...>"));
}

Test(short_names, lambdas_keep_their_function_and_position)
{
    expect_fitted(LIST("step(std::vector<double>&, int)::{lambda@20:34}::operator()(int) const",
                       "step(std::vector<double>&, int)::{lambda@20:73}::operator()(int) const",
                       "std::sort<step(int)::{lambda(int, int)}>(int*, int*) with {lambda@8:4}",
                       "std::sort<step(int)::{lambda(int, int)}>(int*, int*) with {lambda@9:4}"),
                  30,
                  LIST("step(...)::{lambda@20:34}...", "step(...)::{lambda@20:73}...", "...sort<...>...{lambda@8:4}",
                       "...sort<...>...{lambda@9:4}"));
}

Test(short_names, long_identifiers_keep_the_word_that_differs)
{
    expect_fitted(LIST("physics::compute_vertical_turbulent_heat_diffusion_coefficients",
                       "physics::compute_vertical_turbulent_salt_diffusion_coefficients",
                       "boundary_layer_parameterisation_over_land::init",
                       "boundary_layer_parameterisation_over_water::init"),
                  24, LIST("...compute_...heat_...", "...compute_...salt_...", "boundary_...land::init"));
}

Test(short_names, words_around_a_name_stay_and_other_text_loses_its_middle)
{
    g_autoptr(ShortNames) set = names_of(LIST("in", "solvers::multigrid::smooth<double, std::vector<double>>"));
    g_autofree char *title =
        short_names_fit(set, "Stalls in solvers::multigrid::smooth<double, std::vector<double>> and more", 40);
    g_autofree char *other = short_names_fit(set, "./program --with a::very<long> command line", 24);
    cr_expect_str_eq(title, "Stalls in ...smooth<...> and more");
    cr_expect_str_eq(other, "./program --wi...nd line");
}

/* Pieces in any order make names that pair their brackets and names that do not. */
Test(short_names, any_names_fit_differ_and_read_the_same_each_time)
{
    static const char *const pieces[] = {"<",
                                         ">",
                                         "(",
                                         ")",
                                         "::",
                                         ", ",
                                         " (",
                                         "operator",
                                         "operator()",
                                         "{",
                                         "[gpu] ",
                                         "}",
                                         "é",
                                         " ",
                                         "f(x, y)",
                                         "a<b>",
                                         "a_word_that_is_long_enough_to_divide"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < 1000; i++) {
        GString *name = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 0, 12); count > 0; count--)
            g_string_append(name, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_ptr_array_add(names, g_string_free(name, FALSE));
    }
    g_ptr_array_add(names, NULL);
    g_autoptr(ShortNames) set = names_of((const char *const *)names->pdata);
    g_autoptr(GHashTable) meanings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **name = (char **)names->pdata; *name; name++) {
        g_autofree char *fitted = short_names_fit(set, *name, 20), *again = short_names_fit(set, *name, 20);
        const char *earlier = g_hash_table_lookup(meanings, fitted);
        cr_assert(g_utf8_validate(fitted, -1, NULL) && g_utf8_strlen(fitted, -1) <= 20, "%s for %s", fitted, *name);
        cr_assert(!earlier || g_str_equal(earlier, *name), "%s is both %s and %s", fitted, earlier, *name);
        cr_assert_str_eq(fitted, again);
        g_hash_table_insert(meanings, g_steal_pointer(&fitted), *name);
    }
}
