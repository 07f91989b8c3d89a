"""What the selectors and field paths of Kustomize's `replacements` mean."""

from sselint.model.regexes import lazy_regex
from sselint.sources.values import Value

_ROUTING_KIND = lazy_regex(r"Ingress|Route|Gateway|VirtualServer|Policy|LoadBalancer|^Service$|^ConfigMap$|^Helm")
_STEP = lazy_regex(r"\[([^\]]*)\]|((?:\\\.|[^.])+)")


def may_change_routes(target: Value) -> bool:
    kind = target["select"]["kind"].text
    return kind is None or _ROUTING_KIND.search(kind) is not None


def field_steps(body: Value, path: str) -> list[str | int] | None:
    """The keys and indexes that a path such as `spec.ports.[name=web].port` names. None unless it names one field."""
    steps: list[str | int] = []
    for bracketed, plain in _STEP.findall(path):
        step = bracketed or plain.replace("\\.", ".")
        if body.is_list:
            key, _, wanted = step.partition("=")
            found = [index for index, item in enumerate(body.items) if step == str(index) or item[key].text == wanted]
            if len(found) != 1:
                return None
            step = found[0]
        elif step == "*" or "=" in step or step.isdigit():
            return None
        steps.append(step)
        body = body[step]
    return steps
