"""The Go rules' examples, and relays, in real servers. All are built as one program, since linking is slow."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.apps.rig import CUT, HELD, STREAMS, example, seen
from tests.apps.test_go import FLUSH, FLUSHES, GZIP, UNWRAPS, WRAPS, WRITE, source
from tests.programs import each_binary, free_port, listening

# Where Debian's golang-*-dev packages put chi and Gin.
LIBRARIES = "/usr/share/gocode"
RULES = {WRITE: CUT, "go-context-timeout": CUT, "go-timeout-handler": HELD, FLUSH: HELD, GZIP: HELD}
UPSTREAM = f"{FLUSH}-good"
SHORT = {"30 * time.Second": "200 * time.Millisecond"}
RELAY = """
func relay(w http.ResponseWriter, r *http.Request) {
    client := &http.Client{%s}
    resp, err := client.Get("http://localhost:9000/chat")
    if err != nil {
        return
    }
    defer resp.Body.Close()
    if resp.StatusCode != 200 {
        reason, _ := io.ReadAll(resp.Body)
        w.Write(reason)
        return
    }
    w.Header().Set("Content-Type", "text/event-stream")
    %s
}
func main() { http.HandleFunc("/chat", relay); http.ListenAndServe("localhost:8080", nil) }
"""
LINES = "lines := bufio.NewScanner(resp.Body)\n"
LINES += "for lines.Scan() { fmt.Fprintln(w, lines.Text()); w.(http.Flusher).Flush() }"
CHANNEL = """
    words := make(chan string)
    go func() {
        defer close(words)
        lines := bufio.NewScanner(resp.Body)
        for lines.Scan() { words <- lines.Text() }
    }()
    for word := range words { fmt.Fprintln(w, word); w.(http.Flusher).Flush() }
"""
TIMEOUT = "Timeout: 30 * time.Second"
HEADERS_ONLY = "Transport: &http.Transport{ResponseHeaderTimeout: time.Minute}"


def relay(client, body):
    return {"main.go": source(RELAY % (client, body))}


def wrapped(methods):
    """The handler that lifts its deadline, behind a ResponseWriter with these methods."""
    text = example(WRITE, "good")["main.go"].replace(
        "WriteTimeout:", "Handler: logged(http.DefaultServeMux), WriteTimeout:"
    )
    return {"main.go": text + WRAPS + methods}


# The files, the rule that they break, and what a client sees.
PROGRAMS = {
    **{f"{rule}-bad": (example(rule, "bad"), rule, fate) for rule, fate in RULES.items()},
    **{f"{rule}-good": (example(rule, "good"), None, STREAMS) for rule in RULES},
    "no-unwrap": (wrapped(FLUSHES), WRITE, CUT),
    "unwrap": (wrapped(UNWRAPS), None, STREAMS),
    "relay": (relay(HEADERS_ONLY, LINES), None, STREAMS),
    "relay-timeout": (relay(TIMEOUT, LINES), "relay-abort-timeout", CUT),
    "relay-channel-timeout": (relay(TIMEOUT, CHANNEL), "relay-abort-timeout", CUT),
    "relay-whole": (relay("", "body, _ := io.ReadAll(resp.Body)\nw.Write(body)"), "relay-whole-body", HELD),
    "relay-copy": (relay("", "io.Copy(w, resp.Body)"), FLUSH, HELD),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_verdict(workspace, name):
    files, rule, _ = PROGRAMS[name]
    assert workspace.write(files).report("check")["rules"] == ({rule: "error"} if rule else {})


def build(go, home, ports):
    """The program runs the one of them that its argument names."""
    package, imports, cases = home / "src/all", 'import "os"\n', ""
    for index, (name, (files, *_)) in enumerate(PROGRAMS.items()):
        text = files["main.go"].replace("package main", "package one").replace("func main()", "func Main()")
        for old, new in {**SHORT, ":8080": f":{ports[name]}", ":9000": f":{ports[UPSTREAM]}"}.items():
            text = text.replace(old, new)
        (package / f"p{index}").mkdir(parents=True)
        (package / f"p{index}/one.go").write_text(text)
        imports += f'import p{index} "all/p{index}"\n'
        cases += f'case "{name}": p{index}.Main()\n'
    (package / "main.go").write_text(f"package main\n{imports}func main() {{ switch os.Args[1] {{\n{cases}}} }}\n")
    # Only beside a go.mod does "chi/v5" find Debian's "chi".
    (package / "go.mod").write_text("module all\ngo 1.22\n")
    variables = {"GO111MODULE": "off", "GOPATH": f"{home}:{LIBRARIES}", "CGO_ENABLED": "0", "GOTELEMETRY": "off"}
    command = [go, "build", "-tags", "nomsgpack", "-gcflags", "all=-N -l", "-ldflags", "-s -w", "-o", home / "all"]
    subprocess.run(command, cwd=package, env=os.environ | variables, check=True)
    return home / "all"


@each_binary("go")
def test_what_a_client_sees(go, tmp_path):
    if not os.path.isdir(f"{LIBRARIES}/src/github.com/gin-contrib/gzip"):
        pytest.skip("Debian's packages of chi and Gin are not installed")
    ports = dict(zip(PROGRAMS, {free_port() for _ in range(2 * len(PROGRAMS))}, strict=False))
    program = build(go, tmp_path, ports)

    def fate(name):
        return seen(f"http://127.0.0.1:{ports[name]}/chat", "POST" if name.startswith(GZIP) else "GET")

    with ExitStack() as running, ThreadPoolExecutor(4) as pool:
        for name, port in ports.items():
            running.enter_context(listening([program, name], port, tmp_path))
        fates = dict(zip(PROGRAMS, pool.map(fate, PROGRAMS), strict=True))
    assert fates == {name: expected for name, (*_, expected) in PROGRAMS.items()}
