"""Small projects whose limit is written somewhere else than in the config."""

import textwrap

STREAM = ("--stream", "/talk")
TEMPLATE = "edge/site.conf.template"


def site(limit="${WAIT}", buffering="off", more=""):
    return (
        "server {\n  listen 8080;\n  location / {\n    proxy_pass http://app:9000;\n    proxy_http_version 1.1;\n"
        f"    proxy_buffering {buffering};\n    proxy_read_timeout {limit};\n{more}  }}\n}}\n"
    )


def compose(service="", mount=f"./{TEMPLATE}:/etc/nginx/templates/site.conf.template", image="nginx:1.27"):
    """What `service` holds starts on line 5."""
    own = textwrap.indent(textwrap.dedent(service).strip("\n"), "    ")
    return f"services:\n  edge:\n    image: {image}\n    volumes: [{mount}]\n{own}\n"


def faults(workspace, files=None, *more):
    """Each warning and error, as "severity file:line"."""
    report = workspace.write(files or {}).report("check", *STREAM, *more)
    assert report["problems"] == []
    found = (one for one in report["findings"] if one["severity"] != "note")
    return sorted(f"{one['severity']} {one['file']}:{one['line']}" for one in found)


def fixed(workspace, files):
    """The files that --fix changes, with their new text."""
    workspace.write(files)
    before = {name: (workspace.path / name).read_bytes() for name in files}
    workspace.run("check", *STREAM, "--fix")
    after = {name: (workspace.path / name).read_bytes() for name in files}
    return {name: data.decode() for name, data in after.items() if data != before[name]}
