"""How values reach a construct in real apps, and what stays unknown."""

import random
import re
import textwrap
from pathlib import Path

import pytest

from sselint.platforms.aws.cdk import distributions
from sselint.platforms.aws.cdk.objects import Arguments

STREAM = ("--stream", "/chat")
SCRIPT = """import * as cdk from 'aws-cdk-lib';
import { ApplicationLoadBalancer as Alb } from 'aws-cdk-lib/aws-elasticloadbalancingv2';
import * as elb from 'aws-cdk-lib/aws-elasticloadbalancingv2';
import * as lambda from 'aws-cdk-lib/aws-lambda';
const stack = new cdk.Stack(new cdk.App(), 'S'), s = cdk.Duration.seconds;
const lb = (props?: object) => new elb.ApplicationLoadBalancer(stack, 'Lb', props);
"""
PYTHON = """import os
import aws_cdk as cdk
from aws_cdk import Duration, aws_elasticloadbalancingv2 as elb
stack, s = cdk.Stack(cdk.App(), "S"), Duration.seconds
def lb(**props):
    return elb.ApplicationLoadBalancer(stack, "Lb", **props)
"""


def app(workspace, name, text, **files):
    head = PYTHON if name.endswith(".py") else SCRIPT
    config = f'{{"app": "run {name}", "context": {{"prod": {{"idle": 71}}}}}}'
    return workspace.write({"cdk.json": config, name: head + textwrap.dedent(text), **files})


def idle(workspace):
    """The limit that is reported, in seconds, or "unknown"."""
    [finding] = [one for one in workspace.report("check", *STREAM)["findings"] if one["rule"] == "alb-idle-timeout"]
    found = re.search(r" is (\d+)s", finding["message"])
    return int(found[1]) if found else "unknown"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lb()", 60),
        ("new Alb(stack, 'Lb', { idleTimeout: cdk.Duration.minutes(1).plus(s(11)) })", 71),
        ("const idleTimeout = s(70 + 1); lb({ idleTimeout } as const)", 71),
        ("const base = { idleTimeout: s(5) }; lb({ ...base, ...{ idleTimeout: s(71) } })", 71),
        ("lb({ idleTimeout: s(stack.node.tryGetContext('prod').idle) })", 71),
        ("lb({ idleTimeout: s(stack.node.tryGetContext('idle') ?? 71) })", 71),
        ("lb({ idleTimeout: s(parseInt(process.env.IDLE || '71', 10)) })", 71),
        ("enum E { Prod = 'p' }; const by = { [E.Prod]: 71, d: 5 }; lb({ idleTimeout: s(by[E.Prod]) })", 71),
        ("function f(e) { switch (e) { case 'a': return 5; default: return 71 } } lb({ idleTimeout: s(f('b')) })", 71),
        (
            "class C { static A = 71; constructor(private b = C.A) {} get c() { return this.b } } "
            "lb({ idleTimeout: s(new C().c) })",
            71,
        ),
        (
            "class Mine extends Alb { constructor(a, b) { super(a, b, { idleTimeout: s(71) }) } } new Mine(stack, 'M')",
            71,
        ),
        ("lb({ idleTimeout: s(new cdk.CfnParameter(stack, 'P', { default: 71 }).valueAsNumber) })", 71),
        ("lb().setAttribute('idle_timeout.timeout_seconds', `${71}`)", 71),
        (
            "(lb().node.defaultChild as any).loadBalancerAttributes = [{ key: "
            "'idle_timeout.timeout_seconds', value: '71' }]",
            71,
        ),
        ("async function main() { lb({ idleTimeout: s(71) }) } main().catch(console.error)", 71),
        ("if (process.env.ON) lb({ idleTimeout: s(71) })", 71),
        ("lb({ idleTimeout: s(Number(process.env.IDLE)) })", "unknown"),
        ("lb(load())", "unknown"),
        ("lb({ idleTimeout: s(72 + (1 - 2) % 10) })", "unknown"),
        ("lb({ idleTimeout: s(71), ...load() })", "unknown"),
        ("lb({ ...(process.env.A && { idleTimeout: s(900) }) })", "unknown"),
        ("const p: any = {}; if (process.env.A) p.idleTimeout = s(900); lb(p)", "unknown"),
        ("const p = {}; tune(p); lb(p)", "unknown"),
        ("let n = 71; while (more()) n++; lb({ idleTimeout: s(n) })", "unknown"),
        ("lb({ idleTimeout: s({ a: 71, b: 900 }[process.env.A]) })", "unknown"),
        ("import { IDLE } from 'a-package'; lb({ idleTimeout: IDLE })", "unknown"),
        ("import { IDLE } from './absent'; lb({ idleTimeout: IDLE ?? s(71) })", "unknown"),
        ("lb(); find().setAttribute('idle_timeout.timeout_seconds', '900')", "unknown"),
        (
            "class A { visit(n) { n.addPropertyOverride('LoadBalancerAttributes', []) } } "
            "cdk.Aspects.of(stack).add(new A()); lb()",
            "unknown",
        ),
    ],
)
def test_typescript(workspace, text, expected):
    assert idle(app(workspace, "bin/app.ts", text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lb()", 60),
        ("lb(idle_timeout=None)", 60),
        ("lb(**{'idle_timeout': s(amount=71)})", 71),
        ("lb(idle_timeout=s(int(os.environ.get('IDLE', '71'))))", 71),
        ("lb(idle_timeout=s((stack.node.try_get_context('prod') or {}).get('idle', 5)))", 71),
        ("@dataclass\nclass C:\n    name: str\n    idle: int = 5\nlb(idle_timeout=s(C('a', idle=71).idle))", 71),
        ("for k, v in {'a': 71}.items():\n    lb(idle_timeout=s(v if k == 'a' else 5))", 71),
        (
            """
            class Web(cdk.Stack):
                IDLE = 71
                def __init__(self, scope, name, *, idle: int | None = None, **more):
                    super().__init__(scope, name, **more)
                    self._make(idle or self.IDLE)
                def _make(self, idle):
                    elb.ApplicationLoadBalancer(self, "Lb", idle_timeout=s(idle))
            if __name__ == "__main__":
                Web(stack, "Web", env={})
            """,
            71,
        ),
        ("lb(idle_timeout=s(int(os.environ['IDLE'])))", "unknown"),
        ("lb(**load())", "unknown"),
        ("with open('a') as f:\n    config = yaml.safe_load(f)\nlb(idle_timeout=s(config.get('idle', 71)))", "unknown"),
        ("if os.getenv('A'):\n    n = 71\nelif os.getenv('B'):\n    n = 900\nlb(idle_timeout=s(n))", "unknown"),
    ],
)
def test_python(workspace, text, expected):
    assert idle(app(workspace, "app.py", text)) == expected


@pytest.mark.parametrize(
    ("name", "text", "files", "place"),
    [
        (
            "bin/app.ts",
            "import { limits } from '../config';\nlb({ idleTimeout: s(limits.idle) })",
            {"config/index.ts": "export * from './a.js';", "config/a.ts": "export const limits = {\n  idle: 71 };"},
            ("config/a.ts", 2),
        ),
        (
            "bin/app.ts",
            "import c from '../c.json';\nlb({ idleTimeout: s(c.idle) })",
            {"c.json": '{"idle": 71}'},
            ("c.json", 1),
        ),
        (
            "app.py",
            "from infra import settings\nlb(idle_timeout=settings.IDLE)",
            {"infra/settings.py": "from aws_cdk import Duration\nIDLE = Duration.seconds(71)"},
            ("infra/settings.py", 2),
        ),
    ],
)
def test_a_finding_points_at_the_value_and_no_source_is_edited(workspace, name, text, files, place):
    [finding] = app(workspace, name, text, **files).report("check", *STREAM)["findings"]
    assert (finding["file"], finding["line"], finding["severity"]) == (*place, "error")
    result = workspace.run("check", *STREAM, "--diff")
    assert "+++" not in result.stdout and "by hand" in result.output


def test_a_comment_beside_the_value_silences_its_finding(workspace):
    config = "export const idle = 71; // sselint: ignore[alb-idle-timeout] the client reconnects"
    app(workspace, "bin/app.ts", "import { idle } from './c';\nlb({ idleTimeout: s(idle) })", **{"bin/c.ts": config})
    assert workspace.report("check", *STREAM)["status"] == 0


def test_a_stack_that_the_app_does_not_make_is_listed(workspace):
    old = """
        import * as elb from 'aws-cdk-lib/aws-elasticloadbalancingv2';
        export const f = (s) => new elb.ApplicationLoadBalancer(s, 'Old');"""
    report = app(workspace, "bin/app.ts", "lb({ idleTimeout: s(900) })", **{"lib/old.ts": old}).report("check", *STREAM)
    assert (report["findings"], [entry["file"] for entry in report["skipped"]]) == ([], ["lib/old.ts"])


def test_an_app_in_another_language_is_listed(workspace):
    report = workspace.write({"cdk.json": '{"app": "go run app.go"}'}).report("check", "--allow-empty")
    assert [entry["file"] for entry in report["skipped"]] == ["cdk.json"]


def test_without_an_app_a_stack_is_given_unknown_props(workspace):
    stack = """
        import { Stack } from 'aws-cdk-lib';
        import { ApplicationLoadBalancer } from 'aws-cdk-lib/aws-elasticloadbalancingv2';
        export class Web extends Stack {
          constructor(a, b, props) { super(a, b); new ApplicationLoadBalancer(this, 'Lb', { idleTimeout: props.idle }) }
        }"""
    assert idle(workspace.write({"lib/web-stack.ts": stack})) == "unknown"


def test_a_function_carries_only_the_streams_of_its_own_code(workspace):
    handler = "app.get('/chat', (req, res) => { res.setHeader('Content-Type', 'text/event-stream'); res.write('a') })"
    text = """
        import * as path from 'node:path';
        for (const name of ['chat', 'mail']) {
          const code = lambda.Code.fromAsset(path.join(__dirname, '..', name));
          new lambda.Function(stack, name, { code }).addFunctionUrl();
        }"""
    files = {"chat/index.js": f"const app = require('express')();\n{handler}", "mail/index.js": ""}
    report = app(workspace, "bin/app.ts", text, **files).report("check")
    assert report["rules"] == {"lambda-url-buffering": "error", "lambda-timeout": "error"}
    assert len(report["findings"]) == 2 and "would break one: function URL S/mail" in workspace.run("check").stdout


@pytest.mark.parametrize(
    "text",
    [
        "const f = (n) => process.env.A ? f(n) + f(n) : f(n); f(1)",
        "let a = [1]; for (let i = 0; i < 99; i++) a = [...a, ...a]",
        "x = " + "[" * 3000 + "]" * 3000,
    ],
    ids=["recursion", "doubling", "nesting"],
)
def test_an_app_past_the_budget_is_listed(workspace, text):
    report = app(workspace, "bin/app.ts", f"lb();\n{text}").report("check", "--allow-empty")
    assert len(report["skipped"]) == 1 and report["status"] == 0


def test_no_damage_to_an_app_is_a_crash(workspace):
    chance, top = random.Random(1), Path(__file__).parent / "app"
    files = {str(path.relative_to(top)): path.read_text() for path in top.rglob("*.js*")}
    for _ in range(25):
        name = chance.choice(sorted(name for name in files if name.endswith(".js")))
        words = re.split(r"(\W)", files[name])
        for _ in range(4):
            words[chance.randrange(len(words))] = chance.choice(words)
        assert workspace.write({**files, name: "".join(words)}).run("check", "--stream", "/a").exit_code in (0, 1, 2)


def test_each_origin_that_is_written_in_place_keeps_its_own_timeout(workspace, monkeypatch):
    # Python may give a freed object's id to the next one. Here it always does.
    ids = {}

    def lowest_free_id(value):
        return ids.setdefault(id(value), min(set(range(len(ids) + 1)) - set(ids.values())))

    monkeypatch.setattr(distributions, "id", lowest_free_id, raising=False)
    monkeypatch.setattr(Arguments, "__del__", lambda self: ids.pop(id(self), None), raising=False)
    text = """
        import * as cloudfront from 'aws-cdk-lib/aws-cloudfront';
        import { HttpOrigin } from 'aws-cdk-lib/aws-cloudfront-origins';
        const cdn = new cloudfront.Distribution(stack, 'C', { defaultBehavior: { origin: new HttpOrigin('a.test') } });
        cdn.addBehavior('/b', new HttpOrigin('b.test', { readTimeout: s(11) }));
        cdn.addBehavior('/c', new HttpOrigin('c.test', { readTimeout: s(12) }));
    """
    app(workspace, "app.ts", text)
    findings = workspace.report("check", "--stream", "/b", "--stream", "/c")["findings"]
    limits = (re.search(r" is (\d+)s", one["message"]) for one in findings if one["rule"] == "cloudfront-read-timeout")
    assert sorted(int(found[1]) for found in limits) == [11, 12]
