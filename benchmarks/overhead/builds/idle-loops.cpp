// Loops that the optimiser must read before it can decline them, under the usual headers.
#include <iostream>
#include <map>
#include <string>
#include <vector>

void count(const std::vector<std::string> &words) {
    std::map<std::string, int> counts;
    for (const auto &word : words)
        ++counts[word];
    for (const auto &[word, times] : counts)
        std::cout << word << ' ' << times << '\n';
}
