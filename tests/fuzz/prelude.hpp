#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numeric>
#include <span>
#include <valarray>
#include <vector>

template <typename T> using Table = std::vector<std::vector<T>>;

template <typename T> class Matrix {
    std::vector<T> elements;
    int width;

  public:
    Matrix(long count, int stride) : elements(count), width(stride) {}
    T &operator()(long i, long j) { return elements[i * width + j]; }
    const T &operator()(long i, long j) const { return elements[i * width + j]; }
    T *operator[](long i) { return elements.data() + i * width; }
    const T *operator[](long i) const { return elements.data() + i * width; }
    T *data() { return elements.data(); }
    const T *data() const { return elements.data(); }
    int stride() const { return width; }
    size_t size() const { return elements.size(); }
};

template <typename T> struct View {
    T *first;
    int width;
    T &operator()(long i, long j) const { return first[i * width + j]; }
    T *operator[](long i) const { return first + i * width; }
    T *data() const { return first; }
    int stride() const { return width; }
};

/* The driver's part. */

struct fuzz_untyped {
    void *pointer;
    template <typename T> operator T *() const { return (T *)pointer; }
};
template <typename T> struct fuzz_parts { using type = T; };
template <typename T> struct fuzz_parts<std::complex<T>> { using type = T; };

#define restrict __restrict
#define UNTYPED(p) fuzz_untyped{(void *)(p)}
#define PART(v) typename fuzz_parts<std::remove_cvref_t<decltype(*(v))>>::type
#define PARTS(v, count) sizeof(PART(v)), std::is_floating_point_v<PART(v)>, (count) * sizeof *(v) / sizeof(PART(v))
#define SHOW_ROWS(table) fuzz_show_rows(#table, table)
enum { EVEN, LONGER, RAGGED, LAST_SHORT };

template <typename T> DRIVER std::vector<T> fuzz_vector(long count, long spare) {
    std::vector<T> made;
    made.reserve(count + spare);
    made.resize(count);
    return made;
}

template <typename T> DRIVER Table<T> fuzz_table(const T *from, int form, long rows, long columns) {
    Table<T> made(rows);
    for (volatile long i = 0; i < rows; i = i + 1) {
        long lengths[] = {columns, columns + i % 3, (i * 5 + 3) % (columns + 1), i == rows - 1 ? columns / 2 : columns};
        made[i].resize(lengths[form]);
        if (lengths[form]) memcpy((void *)made[i].data(), from + i * columns, MIN(columns, lengths[form]) * sizeof(T));
    }
    return made;
}

template <typename T> DRIVER std::vector<Table<T>> fuzz_table(const T *from, int form, long planes, long rows, long columns) {
    std::vector<Table<T>> made(planes);
    for (volatile long i = 0; i < planes; i = i + 1) made[i] = fuzz_table(from + i * rows * columns, form, rows, columns);
    return made;
}

template <typename T> DRIVER void fuzz_show_rows(const char *name, const std::vector<T> &row) {
    fuzz_integer(name, row.size());
    fuzz_show(name, row.data(), PARTS(row.data(), row.size()));
}

template <typename T> DRIVER void fuzz_show_rows(const char *name, const Table<T> &table) {
    for (volatile size_t i = 0; i < table.size(); i = i + 1) fuzz_show_rows(name, table[i]);
}
