"""The rules of every kind of route. The reader of a kind is imported only where the input has one."""

from sselint.platforms.kubernetes.ai_gateway import AI_ROUTE
from sselint.platforms.kubernetes.hops import Rule
from sselint.platforms.kubernetes.installations import Installations
from sselint.platforms.kubernetes.manifests import Cluster
from sselint.sources.project import Project


def rules_in(project: Project, cluster: Cluster) -> list[Rule]:
    rules: list[Rule] = []
    installations = Installations(cluster)
    if cluster.all("Ingress"):
        from sselint.platforms.kubernetes.ingresses import Ingresses

        rules += Ingresses(project, cluster, installations).rules()
    if cluster.all("VirtualServer", "VirtualServerRoute"):
        from sselint.platforms.kubernetes.virtual_servers import virtual_server_rules

        rules += virtual_server_rules(project, cluster, installations)
    if cluster.all("HTTPRoute", AI_ROUTE):
        from sselint.platforms.kubernetes.gateways import Gateways

        rules += Gateways(cluster).rules()
    if balanced := [one for one in cluster.all("Service") if one.in_input and one.spec["type"].text == "LoadBalancer"]:
        from sselint.platforms.kubernetes.balancers import Balancers

        rules += Balancers(cluster).service_rules(balanced)
    if cluster.all("Route"):
        from sselint.platforms.kubernetes.openshift import openshift_rules

        rules += openshift_rules(cluster)
    if cluster.all("HTTPProxy"):
        from sselint.platforms.kubernetes.contour import contour_rules

        rules += contour_rules(project, cluster)
    if cluster.all("IngressRoute"):
        from sselint.platforms.kubernetes.traefik import Traefik

        rules += Traefik(project, cluster).rules()
    if cluster.all("VirtualService"):
        from sselint.platforms.kubernetes.istio import istio_rules

        rules += istio_rules(project, cluster, has_other_routes=bool(rules))
    for route in cluster.all("MCPRoute"):
        project.skip(f"the limits of {route.title} are not read", route.span)
    if any(rule.hop.location_snippets for rule in rules):
        from sselint.platforms.kubernetes.nesting import refuse_nested_locations

        refuse_nested_locations(rules)
    return rules
