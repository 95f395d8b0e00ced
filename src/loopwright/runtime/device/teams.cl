/* What the threads of a team, or of a group, do together. See prelude.cl for the shapes that a team may have. */

#define lw_lane() ((long)lw_member(0))
#define lw_thread_number() (lw_group_number() * lw_group_size() + lw_place_in_group())

/* At the top of each kernel that gathers: room for one value of up to 16 bytes from each thread. */
#define LW_GATHERS LW_SHARED long lw_gathered[2 * LW_GROUP]

/* Each of `count` threads ends with the `part` of all. `combined` is in terms of `part` and `lw_other`.
 * No wait is inside a loop or a branch, which some compilers take very long over. */
#define LW_GATHER_IN_MEMORY(type, part, combined, place, count) \
    do { \
        LW_SHARED_POINTER type *lw_parts = (LW_SHARED_POINTER type *)lw_gathered; \
        lw_parts[place] = part; \
        lw_wait_for_group(); \
        if ((place) < 16) LW_GATHER_RUN(type, part, combined, place, count, 16); \
        lw_wait_for_group(); \
        if ((place) == 0) LW_GATHER_RUN(type, part, combined, 0, (count) < 16 ? (count) : 16, 1); \
        lw_wait_for_group(); \
        part = lw_parts[0]; \
        lw_wait_for_group(); \
    } while (0)

#define LW_GATHER_RUN(type, part, combined, first, end, step) \
    do { \
        for (int lw_n = (first) + (step); lw_n < (end); lw_n += (step)) { \
            type lw_other = lw_parts[lw_n]; \
            part = combined; \
        } \
        lw_parts[first] = part; \
    } while (0)

#define LW_GATHER_GROUP(type, part, combined) \
    LW_GATHER_IN_MEMORY(type, part, combined, lw_place_in_group(), lw_group_size())

#ifdef __CUDACC__

#define LW_SHARED_POINTER
#define lw_is_alone() 0 /* a warp's waits suit a team of one too */

/* The lanes of the warp that this thread's team has. */
LW_FUNCTION unsigned lw_team_mask()
{
    return 0xffffffffu >> (32 - lw_members(0)) << (lw_place_in_group() & 31 & -lw_members(0));
}

LW_FUNCTION void lw_wait_for_team()
{
    if (lw_members(0) > 32) __syncthreads();
    else __syncwarp(lw_team_mask());
}

template <class type> LW_FUNCTION type lw_from_lane(type value, int lane)
{
    int words[(sizeof value + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
    for (int &word : words) word = __shfl_sync(lw_team_mask(), word, lane, lw_members(0));
    memcpy(&value, words, sizeof value);
    return value;
}

#define LW_GATHER_TEAM(type, part, combined) \
    do { \
        if (lw_members(0) > 32) { \
            LW_GATHER_IN_MEMORY(type, part, combined, lw_member(0), lw_members(0)); \
            break; \
        } \
        for (int lw_gap = lw_members(0) / 2; lw_gap > 0; lw_gap /= 2) { \
            type lw_other = lw_from_lane(part, lw_member(0) ^ lw_gap); \
            part = combined; \
        } \
        part = lw_from_lane(part, 0); \
    } while (0)

#else

#define LW_SHARED_POINTER __local

/* A team of one runs code of its own, with no waits. So any other is the whole group. */
#define lw_is_alone() (lw_members(0) == 1)
#define lw_wait_for_team() lw_wait_for_group()
#define LW_GATHER_TEAM(type, part, combined) LW_GATHER_IN_MEMORY(type, part, combined, lw_member(0), lw_members(0))

#endif
