"""What a run reads, what it keeps out of, and what it lists as skipped."""

import json
import os
import subprocess

import pytest

import sselint

TUNED = "proxy_buffering off; proxy_http_version 1.1; proxy_read_timeout 1h;"
MARK = "private-marker"
STREAM = ("--stream", "/events")
APP = """
    const app = require('express')();
    app.get('/prices', (req, res) => {
      res.writeHead(200, {'Content-Type': 'text/event-stream'});
      feed.on('item', (item) => res.write(`data: ${item}\\n\\n`));
    });
    app.listen(8000);
"""
INGRESS = """
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: %s
  annotations: {nginx.ingress.kubernetes.io/proxy-read-timeout: "%s"}
spec:
  ingressClassName: nginx
  rules:
    - http: {paths: [{path: /events, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
"""
BALANCER = f'resource "aws_lb" "{MARK}" {{\n  idle_timeout = 30\n}}\n'


def site(settings="", host="app.test", path="/events"):
    location = f"  location {path} {{\n    proxy_pass http://app:8000;\n    {settings}\n  }}\n"
    return f"server {{\n  server_name {host};\n{location}}}\n"


def main(body):
    return f"events {{}}\nhttp {{\n{body}\n}}\n"


def skipped(report):
    return [entry["file"] for entry in report["skipped"]]


def failing(report):
    return {finding["file"] for finding in report["findings"] if finding["severity"] == "error"}


@pytest.fixture
def checkout(workspace):
    """Passes as it is."""
    subprocess.run(["git", "init", "-q"], check=True)
    return workspace.write({"good.conf": site(TUNED, "good.test")})


OUTSIDE = {
    "../private/site.conf": site(host=MARK),
    "../private/notes.txt": f"password={MARK}",
    "../private/main.tf": BALANCER,
    "../private/ingress.yaml": INGRESS % (MARK, 30),
    "../private/kustomization.yaml": "resources: [ingress.yaml]",
    "../private/server.js": APP.replace("prices", MARK),
    "../private/vercel.json": f"{{{MARK}",
}
OWN_INGRESS = {"ingress.yaml": INGRESS % ("web", 3600)}
WAYS_OUT = {
    "include": ({"a.conf": site(TUNED + "include ../private/notes.txt;")}, {}, "a.conf"),
    "glob": ({"nginx.conf": main("include ../private/*.conf;")}, {}, "nginx.conf"),
    "glob that climbs": ({"nginx.conf": main("include d*/../../private/*.conf;"), "d/x": ""}, {}, "nginx.conf"),
    "glob through a link": ({"nginx.conf": main("include */site.conf;")}, {"out": "../private"}, "out"),
    "include_map": (
        {"nginx.conf": main("include /sites/*.conf;"), ".sselint.yaml": "include_map: {/sites: ../private}"},
        {},
        "nginx.conf",
    ),
    "mount": (
        {
            "nginx.conf": main("include /etc/nginx/conf.d/*.conf;\n" + site(TUNED)),
            "compose.yaml": "services: {a: {image: nginx, volumes: ['./nginx.conf:/etc/nginx/nginx.conf', "
            "'../private:/etc/nginx/conf.d']}}",
        },
        {},
        "nginx.conf",
    ),
    "git's config": ({"a.conf": site(TUNED + "include .git/token;"), ".git/token": MARK}, {}, "a.conf"),
    "site link": ({}, {"shop.conf": "../private/site.conf"}, "shop.conf"),
    "included link": ({"nginx.conf": main("include s.conf;")}, {"s.conf": "../private/site.conf"}, "s.conf"),
    "folder link": ({}, {"nginx": "../private"}, "nginx"),
    "source link": ({}, {"server.js": "../private/server.js"}, "server.js"),
    "manifest link": ({}, {"ingress.yaml": "../private/ingress.yaml"}, "ingress.yaml"),
    "vercel link": ({"api/a.js": ""}, {"vercel.json": "../private/vercel.json"}, "vercel.json"),
    "terraform link": ({"a.tf": 'module "a" {}'}, {"b.tf": "../private/main.tf"}, "b.tf"),
    "module": ({"a.tf": 'module "a" {\n  source = "../private"\n}'}, {}, "a.tf"),
    "file()": (
        {"a.tf": 'resource "aws_lb" "a" {\n  idle_timeout = file("../private/notes.txt")\n}'},
        {},
        "../private/notes.txt",
    ),
    "base": ({"kustomization.yaml": "resources: [../private]"}, {}, "kustomization.yaml"),
    "patch": (
        {**OWN_INGRESS, "kustomization.yaml": "resources: [ingress.yaml]\npatches: [{path: ../private/ingress.yaml}]"},
        {},
        "kustomization.yaml",
    ),
    "nested stack": (
        {"a.yaml": "Resources:\n  A: {Type: 'AWS::CloudFormation::Stack', Properties: {TemplateURL: ../private/a}}"},
        {},
        "a.yaml",
    ),
}


@pytest.mark.parametrize(("files", "links", "listed"), WAYS_OUT.values(), ids=WAYS_OUT)
def test_nothing_outside_a_checkout_is_read_or_edited(checkout, files, links, listed):
    checkout.write({**OUTSIDE, **files})
    for name, target in links.items():
        os.symlink(target, name)
    before = {name: (checkout.path / name).read_bytes() for name in OUTSIDE}
    report = checkout.report("check", *STREAM)
    assert skipped(report).count(listed) == 1
    assert MARK not in json.dumps(report)
    assert listed in checkout.run("check", *STREAM).stdout
    assert MARK not in checkout.run("check", *STREAM, "--fix").output
    assert before == {name: (checkout.path / name).read_bytes() for name in OUTSIDE}


def test_what_a_glob_outside_could_set_is_unknown(checkout):
    report = checkout.write({"a.conf": site("include ../private/*.conf;")}).report("check", *STREAM)
    assert report["rules"]["nginx-read-timeout"] == "warning"


@pytest.mark.parametrize("path", ["../private", "../private/site.conf", "link.conf"])
def test_a_named_path_is_read_wherever_it_lies(checkout, path):
    checkout.write({"../private/site.conf": site()})
    os.symlink("../private/site.conf", "link.conf")
    report = checkout.report("check", ".", path, *STREAM)
    assert (report["status"], report["skipped"]) == (1, [])


def test_each_config_of_a_run_has_its_own_boundary(checkout):
    include = main("include ../private/*.conf;")
    checkout.write({"../private/site.conf": site(), "../server/nginx.conf": include, "nginx.conf": include})
    report = checkout.report("nginx", ".", "../server", *STREAM)
    assert (report["status"], skipped(report), len(report["hops"])) == (1, ["nginx.conf"], 2)


def test_a_checkout_below_the_named_directory_keeps_its_boundary(checkout):
    checkout.write({**OUTSIDE, "../all/a/.git": "", "../all/a/nginx.conf": main("include ../../private/*.conf;")})
    assert MARK not in json.dumps(checkout.report("check", "../all", *STREAM))


def test_a_config_file_that_links_out_is_not_quoted(checkout):
    checkout.write({"../private/config": f"{MARK}: 1"})
    os.symlink("../private/config", ".sselint.yaml")
    result = checkout.run("check")
    assert (result.exit_code, MARK in result.output) == (2, False)


@pytest.mark.parametrize("name", ["shop.pl", "sites-enabled/shop.rs", "sites-enabled/shop.md", "conf.d/shop.sh"])
def test_a_site_named_after_its_host_is_judged(checkout, name):
    assert failing(checkout.write({name: site()}).report("check", *STREAM)) == {name}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("nginx/make.pl", f"use strict;\nprint <<'END';\n{site()}END\n"),
        ("nginx/make.py", f'proxy_pass = """\n{site()}"""\n'),
        ("nginx/notes.md", f"# Notes\n\n```nginx\n{site()}```\n"),
    ],
)
def test_a_program_or_page_that_quotes_a_site_is_none(checkout, name, text):
    report = checkout.write({name: text}).report("check", *STREAM)
    assert (report["status"], report["skipped"]) == (0, [])


@pytest.mark.parametrize("gap", ["\n", " # all sites\n", "\t"])
def test_a_main_config_is_found_wherever_its_braces_are(checkout, gap):
    text = f"events{gap}{{\n}}\nhttp{gap}{{\n{TUNED}\ninclude /etc/nginx/conf.d/*.conf;\n}}\n"
    report = checkout.write({"main.conf": text, "conf.d/a.conf": site()}).report("check", *STREAM)
    assert (report["status"], report["skipped"]) == (0, [])


def test_a_server_after_a_large_map_is_judged(checkout):
    rows = "".join(f"  /old/{'page' * 50}-{number} /new;\n" for number in range(6000))
    checkout.write({"shop": f"map $uri $moved {{\n{rows}}}\n{site()}"})
    assert failing(checkout.report("check", *STREAM)) == {"shop"}


def test_dangling_links_are_listed_if_they_could_be_input(checkout):
    for name in ("shop.conf", "main.tf", "logo.png"):
        os.symlink("gone", name)
    report = checkout.report("check", *STREAM)
    assert (report["status"], skipped(report)) == (0, ["main.tf", "shop.conf"])


def test_a_link_to_a_folder_of_the_checkout_is_followed_once(checkout):
    checkout.write({"shared/shop.conf": site(), "deploy/a.conf": site(TUNED)})
    os.symlink("../shared", "deploy/sites")
    os.symlink("../deploy", "shared/back")
    for path in ("deploy", "."):
        report = checkout.report("check", path, *STREAM)
        assert (failing(report), report["skipped"]) == ({"shared/shop.conf"}, [])


def test_an_empty_submodule_is_listed(checkout):
    checkout.write({".gitmodules": "".join(f'[submodule "{n}"]\n\tpath = {n}\n' for n in "ab"), "b/file": ""})
    os.mkdir("a")
    assert skipped(checkout.report("check", *STREAM)) == ["a"]


UNREAD = {
    "main.py": "WORDS = 1\n" * 2**18,
    "openapi.yaml": "openapi: 3.0.0\na: text/event-stream\n" + "#" * 2**21,
    "site.conf.bak": site(),
    "k/kustomization.yaml": "resources: ['https://user:secret@git.test/a//b?ref=v1']",
    "h/kustomization.yaml": "helmCharts: [{name: a}]",
    "m/kustomization.yaml": "resources: [gone.yaml]",
    "cdn.tf": 'module "a" {\n  source = "acme/cloudfront/aws"\n}',
    "local.tf": 'module "a" {\n  source = "./gone"\n}',
    "cdn.yaml.j2": "Resources:\n  A:\n    Type: AWS::CloudFront::Distribution\n",
    "tunnel.yaml": "tunnel: a\n{{ rules }}\ningress: [",
}


@pytest.mark.parametrize("name", UNREAD)
def test_input_that_is_not_judged_is_listed_as_skipped_alone(checkout, name):
    report = checkout.write({name: UNREAD[name]}).report("check", *STREAM)
    assert (report["status"], skipped(report)) == (0, [name])
    assert report["skipped"][0]["reason"] and "secret" not in json.dumps(report)
    assert not any(name in notice for notice in report["notices"])


def test_a_skipped_input_does_not_excuse_an_unrouted_stream(checkout):
    checkout.write({"c/templates/a.yaml": INGRESS % ("{{ .Release.Name }}", 1)})
    report = checkout.report("check", "--stream", "/evnts")
    assert (report["status"], report["rules"]) == (1, {"stream-unrouted": "error"})
    assert skipped(report) == ["c/templates/a.yaml"]


@pytest.mark.parametrize(
    ("options", "status", "listed"), [("{create: true}", 1, []), ("{delimiter: ':'}", 0, ["kustomization.yaml"])]
)
def test_a_replacement_is_applied_or_listed(checkout, options, status, listed):
    kustomization = f"""
        resources: [ingress.yaml, limits.yaml]
        replacements:
          - source: {{kind: ConfigMap, name: limits, fieldPath: data.timeout}}
            targets:
              - select: {{kind: Ingress}}
                fieldPaths: ["metadata.annotations.[nginx.ingress.kubernetes.io/proxy-read-timeout]"]
                options: {options}
    """
    limits = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: limits}\ndata: {timeout: '30'}\n"
    checkout.write({**OWN_INGRESS, "limits.yaml": limits, "kustomization.yaml": kustomization})
    report = checkout.report("check", *STREAM)
    assert (report["status"], skipped(report)) == (status, listed)
    checkout.run("check", *STREAM, "--fix")
    assert (checkout.path / "limits.yaml").read_text() == limits


@pytest.mark.parametrize(
    ("own", "finds_stream"),
    [
        ({}, True),
        ({"deploy/Dockerfile": "FROM nginx", "deploy/hook.js": "1"}, True),
        ({"deploy/package.json": "{}", "deploy/src/main.js": "1"}, False),
    ],
)
def test_a_subfolder_has_the_checkouts_app_unless_it_has_its_own(checkout, monkeypatch, own, finds_stream):
    checkout.write({"api/server.js": APP, "deploy/nginx.conf": site(path="/"), **own})
    monkeypatch.chdir("deploy")
    report = checkout.report("check")
    assert ("/prices" in json.dumps(report["streams"])) == finds_stream
    assert [hop["file"] for hop in report["hops"]] == ["nginx.conf"]


@pytest.mark.parametrize("include", ["sites/*.conf", "/etc/nginx/conf.d/*.conf"])
def test_a_subfolder_inherits_from_the_main_config_and_judges_no_other_site(checkout, monkeypatch, include):
    other = site("proxy_read_timeout 1s; proxy_buffering maybe;", "other.test")
    checkout.write(
        {
            "nginx/nginx.conf": main(f"{TUNED}\ninclude {include};\ninclude other/*.conf;"),
            "nginx/other/b.conf": other,
            f"nginx/{include.split('/')[-2]}/a.conf": site(),
        }
    )
    monkeypatch.chdir(f"nginx/{include.split('/')[-2]}")
    report = checkout.report("check", *STREAM)
    assert (report["status"], [hop["file"] for hop in report["hops"]]) == (0, ["a.conf"])


@pytest.mark.parametrize(
    ("patterns", "left"),
    [
        (["deploy/*.conf"], ["deploy/prod/b.conf"]),
        (["./deploy/prod/"], ["deploy/a.conf"]),
        (["b.conf"], ["deploy/a.conf"]),
        (["deploy/**", "!deploy/a.conf"], ["deploy/a.conf"]),
        (["deploy"], []),
    ],
)
def test_exclude_follows_the_rules_of_gitignore(checkout, patterns, left):
    config = f"exclude: {json.dumps(patterns)}"
    checkout.write({"deploy/a.conf": site(), "deploy/prod/b.conf": site(), ".sselint.yaml": config})
    assert sorted(checkout.report("check", *STREAM)["files"]) == [*left, "good.conf"]


def test_a_bad_exclude_is_a_problem(checkout):
    assert checkout.write({".sselint.yaml": "exclude: ['!']"}).report("check")["status"] == 2


def test_a_problem_says_whether_there_was_nothing_to_check(workspace):
    assert [problem.nothing_to_check for problem in sselint.lint(".").problems] == [True]
    assert [problem.nothing_to_check for problem in sselint.lint("gone").problems] == [False]
