"""The proxies that sselint reads. Each package exports `read(project) -> Platform`, and registers here."""

# The module whose `containers(project)` are those of Kubernetes workloads.
WORKLOADS = "kubernetes.containers"
# By the name that `platforms=` and `order` use. Reports list them in this order, from the app outwards.
PACKAGES = {
    "gunicorn": "gunicorn",
    "servers": "apps",
    "nextjs": "nextjs",
    "http-proxy-middleware": "node_proxy",
    "vercel": "vercel",
    "serverless": "aws.serverless",
    "nginx": "nginx",
    "caddy": "caddy",
    "haproxy": "haproxy",
    "traefik": "traefik",
    "apache": "apache",
    "envoy": "envoy",
    "kubernetes": "kubernetes",
    "alb": "aws.elb",
    "google": "google",
    "azure": "azure",
    "cloudfront": "aws.cloudfront",
    "relay": "relays",
    "cloudflare": "cloudflare",
}
