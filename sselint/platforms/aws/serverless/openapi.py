"""The routes of an API that an OpenAPI document defines."""

import os
from collections.abc import Iterator

from sselint.model import InputError
from sselint.model.regexes import lazy_regex
from sselint.model.stream import METHODS
from sselint.platforms.aws.serverless.inventory import Inventory
from sselint.platforms.aws.serverless.triggers import ANY, DEFAULT_ROUTE, Address, Integration, field_of
from sselint.sources.documents import read_documents
from sselint.sources.resource import Resource, block, heading
from sselint.sources.values import UNKNOWN_PART, Reference, Value, document_value, unknown

_EXTENSION = "x-amazon-apigateway-integration"
_METHODS = {method.lower(): method for method in METHODS} | {"x-amazon-apigateway-any-method": ANY}
# What the readers leave in a key of which a part is not known.
_HAS_HOLE = lazy_regex(r"\$\{|__sselint_hole")
_SUBSTITUTION = lazy_regex(r"\$\{([\w:]+)[\w.]*\}")


def definition_of(inventory: Inventory, api: Resource) -> Value:
    """The document, written in place or in a file beside the template. Absent if the API has none."""
    if api.format != "cloudformation":
        return api["body"].decoded()
    name = "DefinitionBody" if api.type.startswith("AWS::Serverless::") else "Body"
    location = api["DefinitionUri"] or api["BodyS3Location"] or _included(api, name)
    if not location:
        return api[name].decoded()
    if not (location.text and api.source.path) or "://" in location.text:
        return unknown(location.place, "the OpenAPI document is not among these files")
    try:
        source = inventory.project.read(os.path.normpath(os.path.join(os.path.dirname(api.source.path), location.text)))
    except InputError as error:
        return unknown(location.place, str(error))
    documents = read_documents(source)
    inventory.project.claim(source)
    return document_value(documents[0]) if documents else unknown(location.place, f"{source.name} is empty")


def _included(api: Resource, name: str) -> Value:
    """Where an AWS::Include transform takes the definition from."""
    written = document_value(api.values.syntax)[name] if api.values.syntax else Value(None, api.span)
    return (written["Fn::Transform"] or written)["Parameters"]["Location"]


def operations(inventory: Inventory, api: Resource, document: Value) -> Iterator[tuple[Address, Integration | None]]:
    """Each operation that has an integration. A part of the document that is unknown counts as one."""
    paths = document["paths"]
    if paths.unknown:
        yield Address(None, None), _integration(inventory, api, paths)
    for path, item in paths.entries.items():
        known = None if _HAS_HOLE.search(path) else DEFAULT_ROUTE if path == f"/{DEFAULT_ROUTE}" else path
        if item.unknown or path.startswith("Fn::"):
            hidden = item if item.unknown else unknown(item.place, "a macro defines these paths")
            yield Address(None, known if item.unknown else None), _integration(inventory, api, hidden)
        for key, operation in item.entries.items():
            if key.lower() in _METHODS and (written := _followed(document, operation[_EXTENSION])):
                integration = _integration(inventory, api, written)
                regions = (block(operation), heading(item))
                yield Address(_METHODS[key.lower()], known), integration and integration._replace(regions=regions)


def _followed(document: Value, value: Value) -> Value:
    pointer = value["$ref"].text
    if pointer is None:
        return value
    found = document.get(*pointer.split("/")[1:]) if pointer.startswith("#/") else None
    return found or unknown(value.place, f"{pointer} is not in this document")


def _integration(inventory: Inventory, api: Resource, written: Value) -> Integration | None:
    # A subtype names an AWS service, such as SQS.
    if written["integrationSubtype"].known:
        return None
    timeout = field_of(written, "timeoutInMillis")
    mode = field_of(written, "responseTransferMode")
    return inventory.integration(api, heading(written), written["type"], _uri(api, written), timeout, mode)


def _uri(api: Resource, integration: Value) -> Value:
    """An included file is not evaluated with its template, so its Fn::Sub is still text."""
    uri = integration["uri"]
    uri = uri.entries.get("Fn::Sub", uri)[0]
    if api.format != "cloudformation" or not (names := _SUBSTITUTION.findall(uri.text or "")):
        return uri
    refs = tuple(Reference(api.scope, name) for name in names)
    return unknown(uri.place, uri.provenance).but(refs=refs, template=_SUBSTITUTION.sub(UNKNOWN_PART, uri.partial))
