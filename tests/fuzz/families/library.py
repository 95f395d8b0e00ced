"""What only C++ has: the standard algorithms, range-for, vectors that grow or are values, and complex numbers."""

from collections.abc import Callable
from contextlib import nullcontext

from fuzz.arrays import array, vector
from fuzz.choices import Choices
from fuzz.function import REALS, Function
from fuzz.index import ZERO, Index
from fuzz.loops import loop, loops, whole


def algorithms(f: Function) -> None:
    """Over whole vectors, or over each row of a table."""
    c, by_rows = f.choices, f.choices.chance("by rows", 0.5)
    shape = f.shape("nm", 30, 300) if by_rows else f.shape("n", 70, 20000)
    ragged = by_rows and c.chance("ragged", 0.5)
    for name in "aby":
        vector(f, name, *shape, written=name == "y" or c.chance(f"{name}.mutable", 0.3), ragged=ragged)
    out = vector(f, "out", shape[0] + 1, written=True)
    with loop(f, "i", 0, _length("a", shape[0])) if by_rows else nullcontext(ZERO) as i:
        a, b, y = (f"{name}[{i}]" if by_rows else name for name in "aby")
        for number in range(c.integer("calls", 1, 3)):
            f.emit(_algorithm(f, c.within(str(number)), a, b, y, lambda: out[i]))


def _algorithm(f: Function, c: Choices, a: str, b: str, y: str, result: Callable[[], str]) -> str:
    a, kind = c.pick("source", [a, a, y]), f.element
    spans = [f"{a}.begin(), {a}.end()", f"{a}.cbegin(), {a}.cend()", f"{a}.data(), {a}.data() + {a}.size()"]
    span = c.pick("span", [*spans, f"{a}.begin(), {a}.begin() + {a}.size() / 2", f"{a}.rbegin(), {a}.rend()"])
    if a == y:
        span = spans[0]
    first = c.pick("first", [f"({kind})0", f"({kind})1", "0.0" if kind in REALS else "0L"])
    one = c.pick("one", [f"[]({kind} v) {{ return v + 1; }}", f"[&](auto v) {{ return v * {f.scalar('alpha')}; }}"])
    two = c.pick("two", ["std::plus<>()", f"std::minus<{kind}>()", f"[]({kind} u, {kind} v) {{ return MAX(u, v); }}"])
    values = {
        "accumulate": f"std::accumulate({span}, {first})",
        "fold": f"std::accumulate({span}, ({kind})1, {two})",
        "reduce": f"std::reduce({span}, {first})",
        "inner_product": f"std::inner_product({span}, {b}.begin(), {first})",
        "transform_reduce": f"std::transform_reduce({span}, {b}.begin(), {first})",
        "count": f"std::count({span}, ({kind})2)",
        "count_if": f"std::count_if({span}, []({kind} v) {{ return v > 1; }})",
        "any_of": f"std::any_of({span}, []({kind} v) {{ return v > 3; }})",
        "max_element": f"std::max_element({spans[0]}) - {a}.begin()",
        "min_element": f"{a}.empty() ? 0 : *std::min_element({spans[0]})",
    }
    into = f"{y}.begin()"
    # Only these may write where they read, and then only in step.
    effects = {
        "transform": f"std::transform({spans[0]}, {into}, {one})",
        "zip": f"std::transform({spans[0]}, {b}.begin(), {into}, {two})",
        "partial_sum": f"std::partial_sum({spans[0]}, {into})",
        "inclusive_scan": f"std::inclusive_scan({spans[0]}, {into})",
        "exclusive_scan": f"std::exclusive_scan({spans[0]}, {into}, ({kind})1)",
        "for_each": f"std::for_each({into}, {y}.end(), [&]({kind} &v) {{ v += alpha; }})",
        "fill": f"std::fill({into}, {y}.end(), alpha)",
        "copy": f"std::copy({spans[0]}, {into})",
        "shift": f"if (!{y}.empty()) std::copy({into} + 1, {y}.end(), {into})",
    }
    name = f.feature("algorithm", dict.fromkeys([*values, *effects], 1), f"{c.prefix}algorithm")
    if name in effects:
        return f"{effects[name]};"
    match c.pick("into", ["element", "variable", "declared"]):
        case "element":
            return f"{result()} += ({kind})({values[name]});"
        case "variable":
            return f"{f.variable('result')} = ({kind})({values[name]});"
    held = f.fresh("held")
    return f"const auto {held} = {values[name]}; {result()} = ({kind}){held};"


def own_lengths(f: Function) -> None:
    """Loops that take their bounds from the vectors, whose rows may differ."""
    c, (n, m) = f.choices, f.shape("nm", 40, 300)
    vector(f, "a", n, m, written=True, ragged=True), vector(f, "b", n, m, ragged=True)
    x, y = vector(f, "x", m, written=True), vector(f, "y", n, written=True)
    outer = f.feature("rows", {"counted": 3, "range-for": 2, "iterator": 1})
    head = {"range-for": "for (auto &row : a)", "iterator": "for (auto at = a.begin(); at != a.end(); ++at)"}
    i = Index("opaque", text=f.variable("place", kind="long"), within=(ZERO, n))
    with f.block(head[outer]) if outer in head else loop(f, "i", 0, _length("a", n)) as counter:
        i = counter or i
        row = {"range-for": "row", "iterator": "(*at)"}.get(outer, f"a[{i}]")
        total = f.temporary("sum", "0")
        for number in range(c.integer("passes", 1, 2)):
            inner = f.feature("columns", {"counted": 3, "range-for": 2, "iterator": 1}, f"{number}.columns")
            heads = {
                "range-for": f"for (auto &v : {row})",
                "iterator": f"for (auto v = {row}.begin(); v < {row}.end(); v++)",
            }
            with f.block(heads[inner]) if inner in heads else loop(f, "j", 0, _length(row, m)) as j:
                z = {"range-for": "v", "iterator": "*v"}.get(inner, f"{row}[{j}]")
                steps = [f"{total} += {z};", f"{z} += {total};", f"{z} = std::max({z}, {f.scalar('alpha')});"]
                if j:
                    steps += [f"{total} += {z} * {x[j]};", f"{x[j]} += {z} * {y[i]};", f"{z} -= b[{i}].at({j});"]
                f.emit(c.pick(f"{number}.step", steps))
        f.emit(f"{y[i]} = {total};", *["place++;"] * (outer in head))


def growing(f: Function) -> None:
    """Vectors start empty or not, with room or without."""
    c, (n, m) = f.choices, f.shape("nm", 40, 300)
    a, x = array(f, "a", (n, m)), array(f, "x", 1)
    vector(f, "y", c.pick("start", [ZERO, ZERO, m]), written=True, private=True)
    append = c.pick("append", ["push_back", "emplace_back"])
    kind = f.feature("growth", {"each row": 3, "each element": 3, "filtered": 2, "running": 1, "local": 3, "rows": 2})
    f.emit(*c.pick("before", [[], [], ["y.clear();"], [f"y.reserve(y.size() + (long){n} * {m});"]]))
    if kind == "rows":
        vector(f, "rows", ZERO if (added := c.chance("added", 0.5)) else n, ZERO, written=True, private=True)
    with loop(f, "i", 0, n) as i:
        total = f.temporary("sum", "0")
        sized = c.pick("sized", ["", f"work.resize({m});", f"work.assign({m}, 1);"])
        if kind == "local" or (kind == "rows" and added):
            declaration = f"std::vector<{f.element}> work;"
            f.emit(c.pick("declared", [declaration, "work.clear();"]), sized)
            f.locals["work"] = declaration
        with loop(f, "j", 0, m) as j:
            term = f"{a[i, j]} * {x[j]}"
            in_work = f"work[{j}] += {term};" if sized else f"work.{append}({term});"
            steps = {
                "each row": f"{total} += {term};",
                "each element": f"y.{append}({term});",
                "filtered": f"if ({a[i, j]} > 1) y.{append}({term});",
                "running": f"y.{append}(y.empty() ? 1 : y.back() + {term});",
                "rows": in_work if kind == "rows" and added else f"rows[{i}].{append}({term});",
            }
            f.emit(steps.get(kind, in_work))
        if kind == "local":
            f.emit(c.pick("used", [f"for (auto v : work) {total} += v;", "y = work;", f"{total} = work.size();"]))
        if kind == "rows" and added:
            f.emit("rows.push_back(work);")
        f.emit(*[f"y.{append}({total});"] * (kind in ("each row", "local")))


_BY_VALUE = {
    "plus": """static $V @($U u, $W v) {
    $V made(u.size());
    for (size_t i = 0; i < u.size(); i++) made[i] = u[i] / 2 + v[i] / 2;
    return made;
}""",
    "changed": """static $V @($V u, $W v) {
    for (size_t i = 0; i < u.size(); i++) u[i] = u[i] / 2 + v[u.size() - 1 - i] / 4 + 1;
    return u;
}""",
    "appended": """static $V @($U u, $W v) {
    $V made;
    made.reserve(u.size());
    for (size_t i = 0; i < u.size(); i++) made.push_back(u[i] / 2 + v[i ? i - 1 : 0] / 2);
    return made;
}""",
    "copied": """static $V @($U u, $W v) {
    $V made = u;
    for (size_t i = 1; i + 1 < u.size(); i++) made[i] = (u[i - 1] + u[i + 1] + v[i]) / 3;
    return made;
}""",
}


def values(f: Function) -> None:
    """Helpers take and return whole vectors, which may be the very ones that receive the result."""
    c, (n,), kind = f.choices, f.shape("n", 70, 3000), f"std::vector<{f.element}>"
    names = [vector(f, name, n, written=True).name for name in "xyz"]

    def value(c: Choices, depth: int) -> str:
        if not depth or c.chance("leaf", 0.3):
            return c.pick("name", names)
        name = f.feature("by value", dict.fromkeys(_BY_VALUE, 1), f"{c.prefix}helper")
        u, w = (f.choices.pick(f"{name}.{key}", [f"const {kind} &", kind]) for key in "uv")
        helper = f.helper(name, _BY_VALUE[name], V=kind, U=u, W=w)
        return f"{helper}({value(c.within('u'), depth - 1)}, {value(c.within('v'), depth - 1)})"

    with loop(f, "t", 0, f.size("steps", 8)):
        for number in range(c.integer("statements", 1, 3)):
            each = c.within(str(number))
            target, made = each.pick("target", names[:3]), value(each, 2)
            match each.weighted("kind", {"assigned": 4, "declared": 2, "swapped": 1, "moved": 1}):
                case "assigned":
                    f.emit(f"{target} = {made};")
                case "declared":
                    names.append(f.fresh("held"))
                    f.emit(f"{kind} {names[-1]} = {made};", f"for (auto &v : {target}) v = v / 2 + 1;")
                case "swapped":
                    f.emit(f"{{ {kind} next = {made}; {target}.swap(next); }}")
                case "moved":
                    f.emit(f"{{ {kind} next = {made}; {target} = std::move(next); }}")


def complex_numbers(f: Function) -> None:
    c, kind, (n, m) = f.choices, f"std::complex<{f.element}>", f.shape("nm", 30, 120)
    a, b, out = (array(f, name, (n, m), element=kind, written=name == "c") for name in "abc")
    summed = c.chance("summed", 0.6)
    with loops(f, *whole((n, m)), parallel=True) as (i, j):
        f.emit(f"{kind} sum = {c.pick('start', ['0', f'{kind}(1, 2)'])};")
        with loop(f, "k", 0, f.size("depth", 30)) if summed else nullcontext(j) as k:
            x, y = f"({a[i, k]})", f"({b[(k, j) if summed else (i, j)]})"
            terms = [f"{x} * {y}", f"std::conj({x}) * {y}", f"{x} * {y}.real()", f"std::norm({x} - {y})"]
            terms += [f"{kind}({x}.imag(), -{y}.real())", f"{x} / ({y} + {kind}(9, 1))", f"std::abs({x}) * {y}"]
            target = c.pick("target", ["sum", out[i, j]])
            f.emit(f"{target} {c.pick('sign', '+-')}= {c.pick('term', [terms[0], *terms])};")
        f.emit(f"{out[i, j]} += sum;")


def _length(name: str, most: Index) -> Index:
    return Index("length", text=f"{name}.size()", within=(ZERO, most + 1), wraps=True)
