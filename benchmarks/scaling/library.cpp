// Much of the standard library, and no loop worth optimising.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

template <class Map> std::vector<std::string> keys_of(const Map &map)
{
    std::vector<std::string> keys;
    for (const auto &pair : map)
        keys.push_back(pair.first);
    std::sort(keys.begin(), keys.end());
    return keys;
}

int main()
{
    std::unordered_map<std::string, int> counts;
    for (std::string line; std::getline(std::cin, line);) {
        std::istringstream words(line);
        for (std::string word; words >> word;)
            counts[word]++;
    }
    for (const auto &key : keys_of(counts))
        std::cout << key << ' ' << counts[key] << '\n';
}
