"""Random templates in which each function gets the types that it takes, so that Helm accepts them."""

import re

VALUES = """\
word: Hello big-World
blank: ""
padded: "  two words "
lines: |
  first: 1
    second "quoted" <b>
digits: "0600"
colon: "a: b"
off_word: "off"
bare_off: off
yes_flag: Yes
seconds: 90
million: 1000000
fraction: 2.50
octal: 0644
zero: 0
nested: "{{ .Values.seconds }}s"
names: [b, a, "10", b]
none: []
small: {x: 1, v: [p, {q: r}], z: {deep: ""}}
other: {x: 0, w: "it's", z: {deep: set, more: true}, a10: 1, a9: 2, on: 1, "no": 2}
"""
# By type: T is text, N an integer, B a flag, L a list, M a map, A any of them, and S statements.
_LEAVES = {
    "T": '"" "a" "-" "a-b.c" "x\\ty" `r\\n` "12" "é" $.Release.Name $.Chart.Version $t $.Values.word $.Values.blank '
    "$.Values.padded $.Values.lines $.Values.digits $.Values.colon $.Values.off_word",
    "N": "0 1 2 7 -3 0x10 $n",
    "B": "true false $.Values.bare_off $.Values.yes_flag",
    "L": "$.Values.names $.Values.none $.Values.small.v",
    "M": "$.Values.small $.Values.other (dict)",
    "A": "$.Values.seconds $.Values.million $.Values.fraction $.Values.octal $.Values.zero $.Values.absent 1.5",
    "S": "w -",
}
_CALLS = {
    "T": """quote <A>; squote <T> <A>; toString <A>; print <A> <A> <A>; cat <T> <A>; upper <T>; lower <T>; title <T>
    printf "%s-%d|%v" <T> <N> <A>; printf "%5s|%-4d|%03d|%q" <T> <N> <N> <T>; printf "%s %d" $.Values.seconds <T>
    printf "%.1f%%" $.Values.fraction; printf "%s" <T> <N>; trim <T>; trimAll "a- " <T>; trimPrefix <T> <T>
    trimSuffix <T> <T>; replace "-" <T> <T>; <T> | indent 2; <T> | nindent 3; join <T> <L>; toJson <A>; repeat 2 <T>
    toRawJson <A>; toPrettyJson <A>; trunc <N> $.Values.word; substr 1 4 $.Values.word; default <T> <T>; b64enc <T>
    ternary <T> <T> <B>; sha256sum <T>; kindOf <A>; typeOf <A>; regexReplaceAll "([a-z])-?" <T> "${1}_"; base <T>
    regexFind "[a-z]+" <T>; include "shown" <A>; tpl $.Values.nested $; toYaml $.Values.small; toYaml $.Values.other
    <A> | list | toYaml | fromYamlArray | toJson; dig "z" "deep" <T> <M> | toString; b64enc <T> | b64dec; dir <T>""",
    "N": """int <A>; len <L>; len <M>; len <T>; add <N> <A> | int; sub <N> <N> | int; mul <N> <N> | int; atoi <T>
    div <N> 2 | int; mod <N> 3 | int; max <N> <N> | int; min <N> <A> | int; add1 <N> | int; ceil <A> | int""",
    "B": """eq <T> <T>; ne <N> <N>; eq <N> 1 2; lt <N> <N>; ge <T> <T>; not <A>; empty <A>; and <B> <B>; or <B> <B>
    contains <T> <T>; hasPrefix <T> <T>; hasSuffix <T> <T>; hasKey <M> "x"; has <A> <L>; kindIs "string" <A>
    typeIs "float64" <A>; regexMatch "^[a-z]*$" <T>; deepEqual <L> <L>; semverCompare "<C>" "<V>"
    $.Capabilities.APIVersions.Has "networking.k8s.io/v1" """,
    "L": """list <A> <A>; append <L> <T>; prepend <L> <N>; concat <L> <L> (list 1); reverse <L>; uniq <L>; compact <L>
    without <L> "b"; splitList "-" <T>; keys <M> | sortAlpha; until 3; regexSplit "[ -]" <T> -1; pluck "x" <M> <M>""",
    "M": """dict "k" <A> <T> <A>; omit <M> "x"; pick <M> "x" "z"; merge (deepCopy <M>) (deepCopy <M>)
    toJson <M> | fromJson
    mergeOverwrite (deepCopy <M>) (deepCopy <M>); set (deepCopy <M>) <T> <A>; unset (deepCopy <M>) "x" """,
    "A": """<T>; <T>; <N>; <B>; <L>; <M>; and <A> <A>; or <A> <A>; coalesce <A> <A>; default <A> <A>; first <L>
    last <L>; get <M> "x"; index $.Values.small "v" 1 "q"; float64 <A>; addf <A> 0.1; mulf <N> 1.5""",
    "S": """[ <A> ]; [ <T> ]; <S> <S>; <S>~<S>; [ if <A> ]<S>[ end ]; [ if <B> ]<S>[ else if <A> ]<S>[ else ]<S>[ end ]
    [ with <A> ][ . ]<S>[ else ]<S>[ end ]; [ range <L> ][ . ]<S>[ else ]<S>[ end ]; [ $t = <T> ][ $t ]
    [ range $k, $v := <M> ][ $k ]=[ $v ]<S>[ end ]; [ if <B> ][ $t := <T> ][ $t ][ end ][ $t ]; [ /* <T> */ ]
    [ range $i, $v := <L> ][ if eq $i 1 ][ continue ][ else if eq $i 2 ][ break ][ end ][ $n = add1 $n | int ][ end ]
    [ template "shown" <A> ]; [ with <B> ]<S>[ else with <T> ][ . ][ end ]""",
}
_CHOICES = {
    "C": [
        ">=1.19-0",
        ">=1.19",
        "<1.14-0",
        "~1.2",
        "^1.2.3",
        "^0.2",
        "1.2.x",
        ">1.2",
        "<=1.2",
        "!=1.2.3",
        "1.0 - 1.2.3",
    ],
    "V": ["1.2.3", "v1.2.0", "1.3.0", "1.19.0-gke.1", "0.2.5", "2.0", "v1.36.0"],
}
SHOWN = '{{ define "shown" }}<{{ . }}>{{ end }}'


def _made(random, kind, depth):
    if kind in _CHOICES:
        return random.choice(_CHOICES[kind])
    if depth <= 0 or (kind != "S" and random.random() < 0.3):
        return random.choice(_LEAVES[kind].split(" "))
    form = random.choice([one.strip() for one in re.split(r"[;\n]", _CALLS[kind])])
    if kind == "S":
        form = re.sub(r"\[ ", lambda _: random.choice(["{{", "{{", "{{- "]), form.replace("~", " \n\t"))
        form = re.sub(r" \]", lambda _: random.choice(["}}", "}}", " -}}"]), form)
    text = re.sub(r"<([A-Z])>", lambda hole: _made(random, hole[1], depth - 1), form)
    return text if kind == "S" else f"({text})"


def random_template(random):
    return '{{ $t := "t" }}{{ $n := 4 }}' + "".join(_made(random, "S", 5) for _ in range(3))
