// expect: parallel
// hot: through_a_vector through_an_array
// Local arrays have no strides while it is decided whether the result may be given its memory early.
#include <vector>

#include "../case.h"

void through_a_vector(int n, int m, const int *a, std::vector<int> &y)
{
    for (int i = 0; i < n; i++) {
        std::vector<int> row(m, 1);
        for (int j = 0; j < m; j++)
            row[j] += a[i * m + j];
        int sum = 0;
        for (int each : row)
            sum += each;
        y.push_back(sum);
    }
}

void through_an_array(int n, const int *a, std::vector<int> &y)
{
    for (int i = 0; i < n; i++) {
        int row[20];
        for (int j = 0; j < 20; j++)
            row[j] = a[i * 20 + j] * j;
        y.push_back(row[3] + row[19]);
    }
}

int main()
{
    std::vector<int> a(100 * 20), fresh, roomy, other;
    for (int i = 0; i < 100 * 20; i++)
        a[i] = i * 7 % 13;
    roomy.reserve(100);
    through_a_vector(100, 20, a.data(), fresh), show_integers("fresh", fresh.data(), fresh.size());
    through_a_vector(100, 20, a.data(), roomy), show_integers("roomy", roomy.data(), roomy.size());
    through_an_array(100, a.data(), other), show_integers("other", other.data(), other.size());
}
