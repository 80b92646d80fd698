#include <criterion/criterion.h>
#include <glib.h>

#include "symbolizer/names/cpp_spelling.h"
#include "symbolizer/names/rust_spelling.h"

TestSuite(spelling, .timeout = 30);

static void spellings_expect(char *(*spell)(const char *), const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *spelt = spell(cases[i][0]);
        cr_expect_str_eq(spelt, cases[i][1] ? cases[i][1] : cases[i][0]);
    }
}

Test(spelling, cpp_names)
{
    const char *const cases[][2] = {
        {"std::__1::vector<int, std::__1::allocator<int> >::push_back[abi:v160006]", "std::vector<int>::push_back"},
        {"std::map<int, long int, std::less<int>, std::allocator<std::pair<const int, long int> > >::at",
         "std::map<int, long>::at"},
        {"std::__cxx11::basic_string<wchar_t, std::char_traits<wchar_t>, std::allocator<wchar_t> >::size",
         "std::wstring::size"},
        {"f<__gnu_cxx::__normal_iterator<const int*, std::vector<int> > >", "f<std::vector<int>::const_iterator>"},
        {"thrust::THRUST_200802_SM_900_NS::reduce<cub::CUB_200802_SM_900::Sum>", "thrust::reduce<cub::Sum>"},
        {"std::function<double(const A&)>::function<g(int)::<lambda(const A&)>, void>",
         "std::function<double (A const&)>::function"},
        {"std::sort<__gnu_cxx::__ops::_Iter_comp_iter<f(int)::<lambda(int, int)> > >", "std::sort<f::{lambda}>"},
        {"__gnu_cxx::__ops::__val_comp_iter<f(int)::<lambda(int, int)> >",
         "__gnu_cxx::__ops::__val_comp_iter<f::{lambda}>"},
        {"__gnu_cxx::__ops::_Iter_pred<Odd>::operator()<int*>", NULL},
        {"fft::fft<float>", NULL},
        {"A::operator<< <int>", NULL},
        {"A<int>::operator>><B<int> >", "A<int>::operator>><B<int>>"},
        {"A::operator-><int>", NULL},
        {"A::operator new[]", NULL},
        {"A::operator,", NULL},
        {"A::operator char const*", NULL},
        {"f<int (A::*)(int) const, char const (&) [3], (Mode)1, -2l>",
         "f<int (A::*)(int) const, char const (&)[3], (Mode)1, -2>"},
        {"f<'>', '\\''>", "f<62, 39>"},
        {"unclosed<a, (b", NULL},
    };
    spellings_expect(cpp_spell_name, cases, G_N_ELEMENTS(cases));
}

Test(spelling, cpp_signatures_lose_only_defaults)
{
    const char *const cases[][2] = {
        {"std::vector<int, std::allocator<int> >::push_back(int const&) &&",
         "std::vector<int>::push_back(int const&) &&"},
        {"std::__shared_ptr<A, (__gnu_cxx::_Lock_policy)2>::get() const", "std::__shared_ptr<A>::get() const"},
        {"std::vector<int, Pool<int>>::clear()", NULL},
        {"std::set<int, std::less<void>>::clear()", NULL},
        {"std::map<int, std::less<int>>::clear()", NULL},
        {"std::pair<int, std::allocator<int>>::pair()", NULL},
        {"f<3ul, (short)3>(...)", NULL},
        {"f()::$_3::operator()() const", "f()::{lambda$_3}::operator()() const"},
    };
    spellings_expect(cpp_spell_signature, cases, G_N_ELEMENTS(cases));
}

Test(spelling, a_very_long_name_keeps_its_outer_arguments_and_its_end)
{
    g_autofree char *filler = g_strnfill(300, 'x');
    g_autofree char *text = g_strdup_printf("Loop<Sum<A, Map<%s>>, 3>::operator<< <int>", filler);
    g_autofree char *name = cpp_spell_name(text);
    cr_expect_str_eq(name, "Loop<Sum<A, Map<...>>, 3>::operator<< <int>");
}

Test(spelling, rust_names)
{
    const char *const cases[][2] = {
        {"<core::ops::range::Range<i32> as core::iter::traits::iterator::Iterator>::fold::<f64, fn() -> u8>",
         "<Range<i32> as Iterator>::fold"},
        {"<heat::Grid<alloc::string::String>>::step::<u8>::{closure#0}", "heat::Grid<String>::step::{closure#0}"},
        {"core::cmp::impls::<impl core::cmp::Ord for u64>::cmp", "core::cmp::impls::<impl Ord for u64>::cmp"},
        {"<[u64]>::sort", NULL},
    };
    spellings_expect(rust_spell_name, cases, G_N_ELEMENTS(cases));
}
