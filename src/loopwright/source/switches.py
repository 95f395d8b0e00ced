"""What each of the compiler's flags does to the meaning of a source. One that is not listed may do anything."""

import re
from collections.abc import Sequence

SHARED = re.compile(
    r"-std=.*|-ansi|-O.*|-pthread|-trigraphs|-undef|-f(no-)?("
    r"(un)?signed-char|short-enums|short-wchar|wrapv|builtin(-.*)?|freestanding|hosted|ms-extensions|gnu89-inline"
    r"|fast-math|finite-math-only|math-errno|exceptions|rtti|char8_t|pic|PIC|pie|PIE|asm|gnu-keywords|operator-names"
    r"|access-control|dollars-in-identifiers|elide-constructors|sized-deallocation|aligned-new|pack-struct(=\d+)?"
    r"|(file|macro)-prefix-map=.*)"
)
"""Clang follows these as the real compiler does."""

OF_THE_TARGET = re.compile(
    r"-m.*|-nostdinc(\+\+)?|-nostdlibinc|-stdlib=.*|--target=.*|--gcc-(toolchain|install-dir)=.*|--?specs=.*"
    r"|-f(no-)?openmp(=.*|-simd|-version=.*)?|-fopenacc"
)

CODE_ONLY = re.compile(
    r"-f(no-)?("
    # Optimisations
    r"(tree|ipa|ira|loop|sched2?|schedule|sel|selective|modulo|gcse|cse|ssa|align|move|reorder|shrink|if|inline"
    r"|unroll|isolate|optimize|graphite|devirtualize|strict|live|lifetime|vect|simd|split(?!-stack)|delete|rerun"
    r"|merge|keep|branch|finite-loops|whole-program|virtual-function|experimental-(new-pass|isel)|legacy-pass)([-=].*)?"
    r"|(slp-)?vectorize|aggressive-loop-optimizations|expensive-optimizations|peel-loops|unswitch-loops|reroll-loops"
    r"|prefetch-loop-arrays|predictive-commoning|variable-expansion-in-unroller|version-loops-for-strides|tracer|web"
    r"|rename-registers|caller-saves|crossjumping|thread-jumps|jump-tables|bit-tests|peephole2?|dce|dse|ivopts|ree"
    r"|(early|partial|indirect)-inlining|defer-pop|force-addr|strength-reduce|function-cse|forward-propagate|regmove"
    r"|guess-branch-probability|code-hoisting|hoist-adjacent-loads|store-merging|toplevel-reorder|unit-at-a-time"
    r"|conserve-stack|printf-return-value|allow-store-data-races|unsafe-loop-optimizations|wrapv-pointer|check-new"
    r"|allocation-dce|unconstrained-commons|cprop-registers|section-anchors|default-inline|fold-simple-inlines"
    r"|auto-inc-dec|combine-stack-adjustments|compare-elim|limit-function-alignment|lra-remat|stdarg-opt|vpt"
    # Freedoms with floating point, of which the exact result is always one use
    r"|unsafe-math-optimizations|associative-math|reciprocal-math|signed-zeros|trapping-math|approx-func|float-store"
    r"|honor-(nans|infinities)|fp-contract=.*|fp-model=(precise|fast)|cx-(limited-range|fortran-rules)|veclib=.*"
    r"|excess-precision=.*|rounding-math|signaling-nans|trapv|non-call-exceptions|(un)?signed-bitfields"
    # Linking, hardening and instruments
    r"|(thin)?lto.*|fat-lto-objects|use-linker-plugin|use-ld=.*|visibility.*|semantic-interposition|plt|common|weak"
    r"|(function|data)-sections|unique-section-names|zero-initialized-in-bss|tls-model=.*|gnu-unique|addrsig|ident"
    r"|use-(cxa-atexit|init-array)|threadsafe-statics|direct-access-external-data|implicit-(inline-)?templates"
    r"|stack-(protector.*|clash-protection|check.*|reuse=.*|usage)|cf-protection.*|harden.*|zero-call-used-regs=.*"
    r"|trivial-auto-var-init=.*|sanitize.*|omit-frame-pointer|(asynchronous-)?unwind-tables|patchable-function-entry=.*"
    r"|integrated-(as|cc1)|random-seed=.*|record-(gcc-switches|command-line)|enforce-eh-specs|trampolines"
    # Debug information and messages
    r"|(profile|coverage)-prefix-map=.*|debug-(?!cpp).*|var-tracking.*|eliminate-.*|emit-(class|struct)-debug.*|dwarf2-cfi-asm"
    r"|(standalone|limit)-debug.*|file-compilation-dir=.*|verbose-asm|working-directory|canonical-system-headers"
    r"|(color|caret)-diagnostics|diagnostics-.*|ansi-escape-codes|message-length=.*|show-.*|max-errors=.*|tabstop=.*"
    r"|error-limit=.*|[\w-]+-(backtrace-limit|depth|steps|(loop|ops)-limit)[-=]\d+|track-macro-expansion.*|elide-type"
    r"|pretty-templates|spell-checking|large-source-files|crash-diagnostics.*|pch-(instantiate-templates|timestamp)"
    # What the compiler accepts. Where Clang does not, it says so
    r"|permissive|coroutines|concepts.*|lax-vector-conversions.*|ext-numeric-literals|extended-identifiers|declspec"
    r"|nonansi-builtins|cxx-exceptions|implicit-constexpr|new-ttp-matching|blocks|input-charset=.*|exec-charset=(?i:utf-?8)"
    r")"
)
"""These leave the meaning alone, but the real preprocessor is given them, since some define macros."""

_WITHOUT_EFFECT = re.compile(
    r"-[WgMRlL].*|-[cwsvHp]|-pg|-pipe|--?pedantic.*|--param=.*|-Q\w[\w-]*|-(no-)?(pie|canonical-prefixes)|-rdynamic"
    r"|-(shared|static).*|-no(stdlib.*|startfiles|defaultlibs)|--?(rtlib|unwindlib|ld-path)=.*|-(no-)?integrated-as"
    r"|--(start|end)-no-unused-arguments|--no-warnings|--(all|extra)-warnings|--debug|--verbose|--?save-temps.*"
    r"|-f(dump|opt-info|time-|callgraph-info|analyzer|save-optimization-record|pch-(deps|preprocess)|syntax-only).*"
)
_UNMODELLED = re.compile(
    r"-m(16|32|x32|ms-bitfields|fpmath=.*387.*|fpmath=both|abi=ms|long-double-(64|128)|align-double)"
    r"|-f(single-precision-constant|trapv|rounding-math|signaling-nans|non-call-exceptions|unsigned-bitfields"
    r"|no-signed-bitfields|sso-struct=.*|plan9-extensions|exec-charset=(?!(?i:utf-?8)$).*|no-elide-constructors)"
)
_CHANGES_TYPES = re.compile(r"-f(no-)?((un)?signed-char|short-enums|pack-struct(=\d+)?|wrapv|strict-overflow)")


def unmodelled_among(switches: Sequence[str]) -> str | None:
    """Why the tree may not show what arithmetic or layout means under these flags."""
    known = (SHARED, OF_THE_TARGET, _WITHOUT_EFFECT, _UNMODELLED, CODE_ONLY)
    for flag in (flag for flag in switches if flag.startswith("-")):
        if _UNMODELLED.fullmatch(flag) and in_force(flag, switches):
            return f"{flag} changes what the code means"
        if not any(it.fullmatch(flag) for it in known) and not _UNMODELLED.fullmatch(_opposite(flag)):
            return f"Loopwright does not know whether {flag} changes what the code means"
    return None


def added_behind(log: str) -> list[str]:
    """The flags that matter among those which `-v` shows the compiler proper to get, from a wrapper or specs too."""
    command = next((line for line in log.splitlines() if re.search(r'(/cc1(plus)?"?| "?-cc1"?) ', line)), "")
    words = (word.strip('"') for word in command.split())
    return [word for word in words if _CHANGES_TYPES.fullmatch(word) or _UNMODELLED.fullmatch(word)]


def in_force(flag: str, switches: Sequence[str]) -> bool:
    """Whether `flag` is given, and not undone by its opposite later."""
    return next((switch == flag for switch in reversed(switches) if switch in (flag, _opposite(flag))), False)


def _opposite(flag: str) -> str:
    return flag[:2] + (flag[5:] if flag[2:5] == "no-" else f"no-{flag[2:]}")
