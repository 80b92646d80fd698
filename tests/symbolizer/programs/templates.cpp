#include <algorithm>
#include <string>
#include <vector>

#include "probe.h"

namespace
{
struct Word {
    std::string text;
};

template <typename T, unsigned long N, char C> OUT_OF_LINE void fill(const T &)
{
    opaque = N + C;
}
} // namespace

static OUT_OF_LINE void visit(std::vector<Word> &words)
{
    std::for_each(words.begin(), words.end(), [](Word &) { PROBE("first"); });
    std::for_each(words.begin(), words.end(), [](Word &) { PROBE("second"); });
    auto outer = [](long) {
        auto inner = [] { opaque = 1; };
        inner();
    };
    outer(opaque);
}

int main(int, char **argv)
{
    std::vector<Word> words;
    std::vector<std::string> texts;
    texts.push_back(argv[0]);
    words.push_back({texts[0]});
    visit(words);
    fill<const char *, 3, 'a'>(argv[0]);
    fill<std::vector<unsigned short>, 4, '\n'>({});
}
