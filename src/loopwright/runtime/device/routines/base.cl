/* What the kernels of the routines share, and passes over whole matrices.
 *
 * The files of this folder are compiled once for each REAL, with its NAMED. Groups are LW_GROUP threads
 * along axis 0. Extents fit an int four times over.
 */

#define KERNEL(name) LW_KERNEL(NAMED(name))

/* A matrix is three parameters. A VIEW's written elements may also be read through another, or by another thread. */
#define MATRIX(a) LW_ARRAY(REAL, a), long a##_down, long a##_across
#define VIEW(a) LW_ALIAS(REAL, a), long a##_down, long a##_across
#define AT(a, i, j) a[(i) * a##_down + (j) * a##_across]

#define BAND(name) long name##_low, long name##_high
#define IN_BAND(name, difference) ((int)name##_low <= (difference) && (difference) <= (int)name##_high)

/* Arrays stay in registers only if every subscript is a constant. */
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

#define SIDE 32 /* of the blocks that are solved or factored in a group's own memory */

/* A thread for each element, in patches of 16 x 16, which suit a matrix that is stored either way. */
#define PATCH_ROW(n) ((int)lw_group(0) / (((int)(n) + 15) / 16) * 16 + lw_member(0) / 16)
#define PATCH_COLUMN(n) ((int)lw_group(0) % (((int)(n) + 15) / 16) * 16 + lw_member(0) % 16)

/* Where j - i is in the band, `to` gets the sum of some layers of `from`, and of itself if it `adds`. */
KERNEL(copy)(long m, long n, BAND(ji), MATRIX(from), long layers, long layer_step, MATRIX(to), long adds)
{
    LW_OPEN(REAL, from);
    LW_OPEN(REAL, to);
    int i = PATCH_ROW(n), j = PATCH_COLUMN(n);
    if (i >= m || j >= n || !IN_BAND(ji, j - i)) return;
    REAL sum = layers ? AT(from, i, j) : 0;
    for (int layer = 1; layer < layers; layer++) sum += (&AT(from, i, j))[layer * layer_step];
    AT(to, i, j) = adds ? AT(to, i, j) + sum : sum;
}

/* Objects unless every magnitude in the band is from `least` to `most`. */
KERNEL(inspect)(long m, long n, BAND(ji), MATRIX(a), REAL least, REAL most, LW_ARRAY(int, objects))
{
    LW_OPEN(REAL, a);
    LW_OPEN(int, objects);
    int i = PATCH_ROW(n), j = PATCH_COLUMN(n);
    if (i >= m || j >= n || !IN_BAND(ji, j - i)) return;
    REAL size = fabs(AT(a, i, j));
    if (!(least <= size && size <= most)) *objects = 1;
}
