"""Azure: which route takes a stream, what happens to it there, and what a fix writes."""

import pytest

BUFFERING, TIMEOUT, DOOR = "azure-gateway-buffering", "azure-gateway-timeout", "azure-front-door"


def block(kind, *inner, **values):
    lines = [f"{key} = {value}" for key, value in values.items()]
    return "\n".join([f"{kind} {{", *lines, *inner, "}\n"])


def gateway(*blocks, buffering="false"):
    return block(
        'resource "azurerm_application_gateway" "edge"',
        block("global", response_buffering_enabled=buffering) if buffering else "",
        block("backend_http_settings", name='"short"'),
        block("backend_http_settings", name='"long"', request_timeout=600),
        *blocks,
    )


def basic(settings, host="null", priority=1):
    name = f'"{settings}"'
    rule = block("request_routing_rule", http_listener_name=name, backend_http_settings_name=name, priority=priority)
    return block("http_listener", name=name, host_name=host) + rule


def by_path(*rules):
    paths = (block("path_rule", paths=f'["{path}"]', backend_http_settings_name=f'"{to}"') for path, to in rules)
    table = block("url_path_map", *paths, name='"map"', default_backend_http_settings_name='"short"')
    return table + block("request_routing_rule", url_path_map_name='"map"')


def door(name, pattern, host='"app.example.com"', **more):
    origin = block(f'resource "azurerm_cdn_frontdoor_origin" "{name}"', host_name=host)
    more |= {
        "patterns_to_match": f'["{pattern}"]',
        "cdn_frontdoor_origin_ids": f"[azurerm_cdn_frontdoor_origin.{name}.id]",
    }
    return origin + block(f'resource "azurerm_cdn_frontdoor_route" "{name}"', **more)


def fired(workspace, text, *more, stream="https://a.example.com/api/chat"):
    report = workspace.write({"main.tf": text}).report("check", "--stream", stream, *more)
    assert report["problems"] == []
    return report["rules"]


@pytest.mark.parametrize(
    ("routing", "severity"),
    [
        (by_path(("/API/*", "long"), ("/api/chat", "short")), None),
        (by_path(("/a*", "short"), ("/api/chat", "long")), "error"),
        (by_path(("/api", "long")), "error"),
        (by_path(("/api/*", "${var.name}")), "warning"),
        (basic("short", priority=3) + basic("long", '"a.example.com"', 2), None),
        (basic("short") + basic("long", '"a.example.com"', 2), "error"),
        (basic("short") + basic("long", '"a.example.com"', "var.priority"), None),
        (basic("short") + basic("long", '"b.example.com"', 2), "error"),
        (basic("short", '"a.example.com"', 2) + basic("long", '"*.example.com"'), None),
    ],
)
def test_the_route_decides(workspace, routing, severity):
    assert fired(workspace, gateway(routing)).get(TIMEOUT) == severity


@pytest.mark.parametrize(
    ("buffering", "tier", "severity"),
    [("", "WAF_v2", "error"), ("true", "WAF_v2", "error"), ("var.on", "WAF_v2", "warning"), ("", "Standard", None)],
)
def test_buffering(workspace, buffering, tier, severity):
    text = gateway(basic("long"), block("sku", tier=f'"{tier}"'), buffering=buffering)
    assert fired(workspace, text).get(BUFFERING) == severity


def test_a_fix_sets_both_values(workspace):
    fired(workspace, gateway(basic("short"), buffering="true"), "--fix")
    text = (workspace.path / "main.tf").read_text()
    assert "response_buffering_enabled = false" in text
    assert "request_timeout = 300" in text


def test_an_ignore_comment_covers_the_setting_below_it(workspace):
    text = gateway(basic("long"), buffering="true")
    assert fired(workspace, text.replace("response_b", f"# sselint: ignore[{BUFFERING}] short\nresponse_b")) == {}


def test_an_ignore_comment_covers_the_gateway(workspace):
    text = gateway(basic("long"), buffering="")
    assert fired(workspace, f"# sselint: ignore[{BUFFERING}] short answers\n{text}") == {}


@pytest.mark.parametrize(
    ("routes", "severity"),
    [
        (door("a", "/*"), "warning"),
        (door("a", "/*", enabled="false"), None),
        (door("a", "/assets/*"), None),
        (door("a", "/*") + door("b", "/api/*", "azurerm_storage_account.files.primary_web_host"), None),
        (door("b", "/*", "azurerm_storage_account.files.primary_web_host") + door("a", "/api/*"), "warning"),
    ],
)
def test_front_door(workspace, routes, severity):
    assert fired(workspace, routes + gateway(basic("long"))).get(DOOR) == severity


def test_a_classic_front_door_is_listed(workspace):
    workspace.write({"main.tf": block('resource "azurerm_frontdoor" "old"') + gateway(basic("long"))})
    assert "classic" in workspace.report("check")["skipped"][0]["reason"]


@pytest.mark.parametrize(
    ("source", "count"),
    [("Azure/avm-res-cdn-profile/azurerm", 1), ("GoogleCloudPlatform/lb-http/google", 1), ("Azure/naming/azurerm", 0)],
)
def test_a_registry_module_for_a_proxy_is_listed(workspace, source, count):
    workspace.write({"main.tf": block('module "edge"', source=f'"{source}"')})
    assert len(workspace.report("check", "--allow-empty")["skipped"]) == count
