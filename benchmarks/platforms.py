"""A project for each platform, with any number of services. Each service has a route of its own, with a fault."""

import json
from collections.abc import Callable
from pathlib import Path

from inputs import write_files


def _each(count: int, text: str) -> str:
    return "".join(text.replace("NN", str(number)) for number in range(count))


def _folders(count: int, files: dict[str, str]) -> dict[str, str]:
    return {f"s{n}/{name}": text.replace("NN", str(n)) for n in range(count) for name, text in files.items()}


_ENVOY = """\
static_resources:
  listeners:
    - address: {socket_address: {address: 0.0.0.0, port_value: 80}}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                route_config:
                  virtual_hosts:
                    - name: all
                      domains: ["*"]
                      routes:
"""
_SERVICE = """\
---
apiVersion: v1
kind: Service
metadata: {name: sNN}
spec: {selector: {app: sNN}, ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sNN}
spec:
  template:
    metadata: {labels: {app: sNN}}
    spec: {containers: [{name: app, image: example/sNN}]}
"""
_INGRESS = """\
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: sNN
spec:
  ingressClassName: nginx
  rules:
    - http:
        paths:
          - {path: /sNN/, pathType: Prefix, backend: {service: {name: sNN, port: {number: 80}}}}
"""
_GATEWAY = """\
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: envoy}
spec: {controllerName: gateway.envoyproxy.io/gatewayclass-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec: {gatewayClassName: envoy, listeners: [{name: http, port: 80, protocol: HTTP}]}
"""
_HTTP_ROUTE = """\
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: sNN
spec:
  parentRefs: [{name: edge}]
  rules:
    - matches: [{path: {type: PathPrefix, value: /sNN/}}]
      backendRefs: [{name: sNN, port: 80}]
"""
_VIRTUAL_SERVICE = """\
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: sNN
spec:
  hosts: ["*"]
  gateways: [edge]
  http:
    - match: [{uri: {prefix: /sNN/}}]
      timeout: 30s
      route: [{destination: {host: sNN}}]
"""
_TRAEFIK = """\
services:
  traefik:
    image: traefik:v3.7
    command: [--providers.docker, --entrypoints.web.address=:80]
    ports: ["80:80"]
"""
_LABELLED = """\
  sNN:
    image: example/sNN
    labels:
      - traefik.http.routers.sNN.rule=PathPrefix(`/sNN/`)
      - traefik.http.routers.sNN.middlewares=bNN
      - traefik.http.middlewares.bNN.buffering.maxRequestBodyBytes=1000
"""
_FUNCTION = """\
  FNN:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: nodejs22.x
      Handler: sNN.handler
      Timeout: 20
      Events: {Web: {Type: Api, Properties: {Path: "/sNN/{proxy+}", Method: any}}}
"""
_CONSTRUCT = """\
    const lbNN = new elb.ApplicationLoadBalancer(this, "LbNN", { idleTimeout: cdk.Duration.seconds(30) });
    lbNN.addListener("Web", { port: 80 }).addTargets("App", { port: 80 });
"""
_CDK = """\
import * as cdk from "aws-cdk-lib";
import * as elb from "aws-cdk-lib/aws-elasticloadbalancingv2";
class Shop extends cdk.Stack {
  constructor(scope: cdk.App, id: string) {
    super(scope, id);
%s  }
}
new Shop(new cdk.App(), "Shop");
"""
_DISTRIBUTION = """\
resource "aws_cloudfront_distribution" "sNN" {
  origin {
    origin_id   = "app"
    domain_name = "sNN.example.com"
    custom_origin_config {
      origin_read_timeout = 30
    }
  }
  default_cache_behavior {
    target_origin_id = "app"
  }
}
"""
_BACKEND = """\
resource "google_compute_backend_service" "sNN" {
  name        = "sNN"
  timeout_sec = 30
}
"""
_APPLICATION_GATEWAY = """\
resource "azurerm_application_gateway" "sNN" {
  backend_http_settings {
    name            = "app"
    request_timeout = 30
  }
  request_routing_rule {
    name                       = "all"
    rule_type                  = "Basic"
    backend_http_settings_name = "app"
  }
}
"""
_NEXT_ROUTE = """\
export const maxDuration = 30;
export function GET() {
  return new Response(new ReadableStream(), { headers: { "Content-Type": "text/event-stream" } });
}
"""
_WRANGLER = json.dumps({"devDependencies": {"wrangler": "4.0.0"}})
_WORKER = """\
export default {
  async fetch(request) {
    const answer = await fetch("https://sNN.example.com/sse", request);
    return new Response(await answer.text(), { headers: { "Content-Type": "text/event-stream" } });
  },
};
"""
_GUNICORN = 'FROM python\nCOPY . .\nCMD ["gunicorn", "app:app"]\n'
_FLASK = """\
from flask import Flask, Response
app = Flask(__name__)
@app.get("/sNN/sse")
def sse():
    return Response(events(), mimetype="text/event-stream")
"""
_EXPRESS = """\
const express = require("express");
const compression = require("compression");
const app = express();
app.use(compression());
app.get("/sNN/sse", (req, res) => {
  res.setHeader("Content-Type", "text/event-stream");
  res.write("data: one\\n\\n");
});
"""
_GO = """\
package main
import ("net/http"; "time")
func events(w http.ResponseWriter, r *http.Request) {
\tw.Header().Set("Content-Type", "text/event-stream")
\tw.(http.Flusher).Flush()
}
func main() {
\tmux := http.NewServeMux()
\tmux.HandleFunc("/sNN/sse", events)
\tserver := &http.Server{Handler: mux, WriteTimeout: 30 * time.Second}
\tserver.ListenAndServe()
}
"""
_SPRING = """\
@RestController
class Talk {
  @GetMapping("/sNN/sse")
  SseEmitter events() { return new SseEmitter(); }
}
"""
_PROXY_PASS = "ProxyPass /sNN/ http://sNN/ timeout=30\n"
_REWRITE = '{ source: "/sNN/:path*", destination: "http://sNN/:path*" },\n'
_TASK = "- template: {src: sNN.conf.j2, dest: /etc/nginx/conf.d/sNN.conf}\n"
_SITE = "server { server_name sNN.test; location / { proxy_pass http://sNN; proxy_read_timeout {{ wait }}; } }\n"

# Each gives the files for a number of services.
PROJECTS: dict[str, Callable[[int], dict[str, str]]] = {
    "Caddy": lambda count: {
        "Caddyfile": ":80 {\n" + _each(count, "reverse_proxy /sNN/* sNN:80 {\nresponse_buffers 4KB\n}\n") + "}\n"
    },
    "HAProxy": lambda count: {
        "haproxy.cfg": "defaults\n  mode http\n  timeout server 30s\nfrontend web\n  bind :80\n"
        + _each(count, "  use_backend sNN if { path_beg /sNN/ }\n")
        + _each(count, "backend sNN\n  server one sNN:80\n")
    },
    "Traefik": lambda count: {"compose.yaml": _TRAEFIK + _each(count, _LABELLED)},
    "Apache": lambda count: {"site.conf": "<VirtualHost *:80>\n" + _each(count, _PROXY_PASS) + "</VirtualHost>\n"},
    "Envoy": lambda count: {
        "envoy.yaml": _ENVOY + _each(count, " " * 24 + "- {match: {prefix: /sNN/}, route: {cluster: sNN}}\n")
    },
    "Ingress": lambda count: {"all.yaml": _each(count, _INGRESS + _SERVICE)},
    "Gateway API": lambda count: {"all.yaml": _GATEWAY + _each(count, _HTTP_ROUTE + _SERVICE)},
    "Istio": lambda count: {"all.yaml": _each(count, _VIRTUAL_SERVICE + _SERVICE)},
    "Ansible": lambda count: {
        "site.yml": "- hosts: all\n  roles: [web]\n",
        "roles/web/defaults/main.yml": "wait: 30s\n",
        "roles/web/tasks/main.yml": _each(count, _TASK),
        **{f"roles/web/templates/s{n}.conf.j2": _SITE.replace("NN", str(n)) for n in range(count)},
    },
    "SAM": lambda count: {
        "template.yaml": "Transform: AWS::Serverless-2016-10-31\nResources:\n" + _each(count, _FUNCTION)
    },
    "CDK": lambda count: {"cdk.json": '{"app": "npx ts-node app.ts"}', "app.ts": _CDK % _each(count, _CONSTRUCT)},
    "CloudFront": lambda count: {"main.tf": _each(count, _DISTRIBUTION)},
    "Google Cloud": lambda count: {"main.tf": _each(count, _BACKEND)},
    "Azure": lambda count: {"main.tf": _each(count, _APPLICATION_GATEWAY)},
    "Vercel": lambda count: {
        "vercel.json": "{}",
        "package.json": json.dumps({"dependencies": {"next": "15.0.0"}}),
        **{f"app/s{n}/[id]/route.ts": _NEXT_ROUTE for n in range(count)},
    },
    "Next.js rewrites": lambda count: {
        "package.json": json.dumps({"dependencies": {"next": "15.0.0"}}),
        "next.config.js": "module.exports = { rewrites: async () => [\n" + _each(count, _REWRITE) + "] };\n",
    },
    "Serverless Framework": lambda count: {
        "serverless.yml": "service: shop\nprovider: {name: aws, runtime: nodejs22.x}\nfunctions:\n"
        + _each(count, '  sNN: {handler: sNN.handler, events: [{http: "ANY /sNN/{proxy+}"}]}\n')
    },
    "Kustomize": lambda count: _folders(
        count,
        {
            "base/all.yaml": _INGRESS + _SERVICE,
            "base/kustomization.yaml": "resources: [all.yaml]\n",
            "prod/kustomization.yaml": "resources: [../base]\nnamespace: sNN\n",
        },
    ),
    "Workers": lambda count: _folders(count, {"package.json": _WRANGLER, "index.js": _WORKER}),
    "gunicorn": lambda count: _folders(count, {"Dockerfile": _GUNICORN, "app.py": _FLASK}),
    "Express": lambda count: _folders(count, {"package.json": "{}", "server.js": _EXPRESS}),
    "Go": lambda count: _folders(count, {"go.mod": "module sNN\n", "main.go": _GO}),
    "Spring": lambda count: _folders(count, {"pom.xml": "<project/>", "src/main/java/Talk.java": _SPRING}),
}


def write_project(directory: Path, platform: str, services: int) -> None:
    write_files(directory, PROJECTS[platform](services))
