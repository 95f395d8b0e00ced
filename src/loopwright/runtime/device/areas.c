/* Arithmetic on stretches of addresses. One that is empty comes out as {0, 0}. */

static long size_of(addresses area) { return area.end > area.first ? (long)(area.end - area.first) : 0; }

RARE static addresses common_part(addresses a, addresses b) {
    addresses part = {a.first > b.first ? a.first : b.first, a.end < b.end ? a.end : b.end};
    return part.first < part.end ? part : (addresses){0, 0};
}

RARE static addresses joined(addresses a, addresses b) {
    if (a.end <= a.first || b.end <= b.first) return a.end <= a.first ? b : a;
    return (addresses){a.first < b.first ? a.first : b.first, a.end > b.end ? a.end : b.end};
}

static int covers(addresses outer, addresses inner) { return outer.first <= inner.first && inner.end <= outer.end; }
