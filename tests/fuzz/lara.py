"""Fuzzes LARA's front end. From `tests`: python -m fuzz.lara --scripts 100000 --seed 7

A script comes from the grammar, and may then be damaged. It must be refused with its file and line, or else get
through the checks to JavaScript and Aspect-IR. One that was not damaged must give JavaScript that the engine accepts.
"""

import argparse
import random
import re
from collections import Counter
from xml.etree import ElementTree

import dukpy

from loopwright.aspects import catalogue  # noqa: F401
from loopwright.aspects.language.aspect_ir import aspect_ir
from loopwright.aspects.language.checks import check
from loopwright.aspects.language.parser import parse
from loopwright.aspects.language.script import Script, ScriptError
from loopwright.aspects.language.translation import translate

GRAMMAR = {
    "FILE": ["import a.b ; \n ASPECT", "ASPECT \n codedef C ( x ) CODE end", "var g = EXPR ; ASPECT"],
    "ASPECT": ["aspectdef A SECTION \n s : select CHAIN end \n APPLY \n STMT \n APPLY \n end"],
    "SECTION": ["", "input x = EXPR , y : int end", "output z end SECTION", "static var q = EXPR ; end",
                "initialize STMT end finalize STMT end", "check EXPR end"],
    "CHAIN": ["call", "function FILTER . call FILTER", "( $f = function ) . loop . call", "$root . call"],
    "FILTER": ["", "{ * }", '{ "f" , x }', "{ ( name ~= ATOM , line > ATOM ) }", "{ name = ATOM }"],
    "APPLY": ["apply ACTION end", "apply to s :: s , s + s ACTION \n end condition EXPR end",
              "apply dynamic par after STMT end", "apply ACTION end before do STMT end"],
    "ACTION": ["STMT", "insert before CODE ;", '$call . insert after "[[x]]" + ATOM ;', "exec r : setName ( EXPR ) ;",
               "def name = EXPR ;", "if ( EXPR ) ACTION", "continue #call ;", "ACTION \n ACTION"],
    "STMT": ["x = EXPR ;", "var v = EXPR \n", "{ STMT STMT }", "if ( EXPR ) STMT else STMT", "if x { STMT }",
             "for ( var i = 0 ; EXPR ; i ++ ) STMT", "for each ( x in EXPR ) STMT", "while ( EXPR ) STMT",
             "do STMT while ( EXPR ) ;", "switch ( EXPR ) { case ATOM : STMT default : break ; }",
             "try { STMT } catch ( e ) { throw EXPR ; }", "call r : A ( x : EXPR ) ;", "run r : ls ( EXPR ) ;"],
    "EXPR": ["ATOM", "ATOM + ( EXPR )", "! ATOM", "( EXPR ) ? EXPR : EXPR", "f ( EXPR , EXPR )", "x . end [ EXPR ]",
             "ATOM ~= ATOM", "[ EXPR , ... x ]", "( { call : EXPR } )", "( function ( a ) { STMT } )",
             "( ( a ) => EXPR )", "new F ( EXPR )", "`a${ EXPR }b`"],
    "ATOM": ["x", "1.5e3", "0x1F", '"a\\"\\0"', "\u201cq\u201d", "/[/]a/g", "null", "CODE"],
    "CODE": ["%{ a[b[0]] }%", "%{ \n v[[[ x + 1 ]]] \n }}%"],
}  # fmt: skip
_WORDS = sorted({word for rules in GRAMMAR.values() for rule in rules for word in rule.split(" ")} - GRAMMAR.keys())
_NOISE = [*_WORDS, "\0", "\\", "/*", "'", "`", "%{", "}%", "[[", "]]", "\u2028", "\U0001f600", "class", "9" * 5000]


def derive(symbol, rng, depth=0):
    if symbol not in GRAMMAR:
        return [symbol]
    rule = rng.choice(GRAMMAR[symbol]) if depth < 7 else GRAMMAR[symbol][0]
    return [word for each in rule.split(" ") for word in derive(each, rng, depth + 1)]


def damage(words, rng):
    for _ in range(rng.randint(1, 3)):
        at, length = rng.randrange(len(words) + 1), rng.randint(1, 3)
        piece = words[at : at + length]
        words[at : at + length] = rng.choice([[], [rng.choice(_NOISE)], [rng.choice(_NOISE), *piece], piece[::-1]])
        if rng.random() < 0.02:
            words[at:at] = piece * 500
    text = " ".join(words)
    return text[: rng.randrange(len(text) + 1)] if rng.random() < 0.1 else text


def translated(text):
    """The JavaScript, or None if the script is refused."""
    try:
        checked = check(parse(Script("f.lara", text)))
    except ScriptError as error:
        assert re.match(r"f\.lara:[1-9]\d*: \S", str(error))
        return None
    ElementTree.fromstring(aspect_ir(checked))
    written = translate(checked)
    assert len(written.lines) == written.text.count("\n") + 1
    return written.text


def fuzz(scripts, seed):
    rng, engine, counts = random.Random(seed), dukpy.JSInterpreter(), Counter()
    for _ in range(scripts):
        words, is_damaged = derive("FILE", rng), rng.random() < 0.75
        text = damage(words, rng) if is_damaged else " ".join(words)
        try:
            code = translated(text)
            if not is_damaged:
                assert code, "it was refused"
                engine.evaljs("new Function(dukpy.text); null", text=code)
        except Exception as error:
            error.add_note(text)
            raise
        counts["whole" if not is_damaged else "damaged and accepted" if code else "refused"] += 1
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scripts", type=int, default=10000)
    parser.add_argument("--seed", type=int, default=1)
    print(dict(fuzz(**vars(parser.parse_args()))))
