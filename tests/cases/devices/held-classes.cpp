// expect: parallel
// hot: relax scale
// steps: run stay on the device
// steps: main stay on the device
// steps: record stay on the device
// unwanted: record every iteration
// flags: -std=c++17
// bytes_to_device: 2e6
// bytes_from_device: 4e6
// Vectors that are swapped, methods, templates, streams and an exception, around kernels.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

#include "../case.h"

constexpr int N = 20000;

template <class T> T scale(std::vector<T> &v, T by)
{
    for (std::size_t i = 0; i < v.size(); i++) v[i] = v[i] * by + 1;
    return v[3] + v.back();
}

struct Rod {
    std::vector<double> now, next;
    std::array<double, 4> probes{};

    explicit Rod(const double *first) : now(first, first + N), next(now) {}
    double &operator()(int i) { return now[i]; }
    void relax()
    {
        for (std::size_t i = 1; i + 1 < now.size(); i++) next[i] = 0.25 * now[i - 1] + 0.5 * now[i] + 0.25 * now[i + 1];
        std::swap(now, next);
    }
    void run(int steps);
};

void Rod::run(int steps)
{
    auto start = std::chrono::steady_clock::now();
    for (int t = 0; t < steps; t++) {
        relax();
        (*this)(t + 1) += 1;
        double &middle = now[N / 2];
        middle = std::max(middle, next.at(7));
        probes[t % 4] = std::abs(middle - now.data()[t]);
        now[9] = scale(next, 0.5);
        std::memcpy(&now[20], &next[40], 4 * sizeof(double));
        std::cout << "step " << t << ' ' << std::setprecision(12) << probes[t % 4] << std::endl;
        if (std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() < 0) break;
        if (t == 40) throw std::runtime_error("enough");
    }
}

struct State {
    Rod rod;
    std::unique_ptr<int> age;
};

static void record(State &a, State &b)
{
    std::ofstream log("/dev/null");
    std::vector<double> kept, history;
    history.reserve(60);
    for (int t = 0; t < 40; t++) {
        a.rod.relax();
        kept = a.rod.now;
        history.push_back(scale(kept, 0.5));
        history.push_back(kept[t]);
        b.rod.now = kept;
        copy(kept.begin(), kept.end() - 9, b.rod.now.begin() + 9);
        std::swap(a, b);
        if (t == 20) std::cout << *std::max_element(kept.begin(), kept.end()) << '\n';
        log << std::left << t << ' ' << kept[9] << std::endl;
        std::cout << ++*a.age << ' ' << history[t] << '\n';
    }
    show("history", history.data(), history.size());
}

int main()
{
    std::vector<Rod> rods(2, Rod(doubles(N)));
    std::vector<float> small(100, 1);
    try {
        rods[0].run(50);
    } catch (const std::exception &error) {
        show(error.what(), rods[0].now.data(), N);
    }
    for (int t = 0; t < 30; t++) {
        for (Rod &rod : rods) {
            rod.relax();
            std::cout << rod(t) << '\n';
        }
        std::copy(rods[0].now.begin() + 5, rods[0].now.end(), rods[1].next.begin());
        std::fill(rods[0].now.begin(), rods[0].now.begin() + N / 2, 0.0);
        rods[0].now.swap(rods[1].now);
        std::cout << (scale(small, 0.5f) > 2) << '\n';
    }
    State a{rods[0], std::make_unique<int>(0)}, b{rods[1], std::make_unique<int>(50)};
    record(a, b);
    for (const Rod &rod : rods) show("rod", rod.now.data(), N);
}
