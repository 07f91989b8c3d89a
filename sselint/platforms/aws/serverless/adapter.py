"""Whether a function runs the Lambda Web Adapter, and in which mode."""

import os
import re
from contextlib import suppress

from sselint.model import InputError, Origin, Setting
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.serverless.defaults import ADAPTER_INVOKE_MODE
from sselint.platforms.aws.serverless.functions import Function
from sselint.sources.dockerfile import Dockerfile, Stage
from sselint.sources.project import Project

MODE_VARIABLE = "AWS_LWA_INVOKE_MODE"
_LAYER = "LambdaAdapterLayer"
_COPIED = lazy_regex(r"^[^#\n]*lambda-(?:web-)?adapter", re.MULTILINE)


def adapter_mode(project: Project, function: Function) -> Setting[str] | None:
    """None where nothing shows that the function runs the adapter."""
    variable = function.variables[MODE_VARIABLE]
    mode = variable.text_setting(MODE_VARIABLE, ADAPTER_INVOKE_MODE.value)
    if MODE_VARIABLE in function.variables.entries and variable:
        return mode
    image = _image(project, function) if function.is_image else None
    if image and (written := image.environment.get(MODE_VARIABLE)):
        if "$" in written.text:
            return Setting(MODE_VARIABLE, None, Origin.UNKNOWN, written.span, "set when the image is built")
        return Setting(MODE_VARIABLE, written.text, Origin.INHERITED, written.span, "set in the image")
    if image and _COPIED.search(image.base.span.source.text):
        return mode
    layered = any(_LAYER in layer.partial for layer in function["layers"].items)
    if not (layered or any(name.startswith("AWS_LWA_") for name in function.variables.entries)):
        return None
    if function.is_image:
        return Setting(MODE_VARIABLE, None, Origin.UNKNOWN, variable.span, "not set here, though the image may set it")
    return mode


def _image(project: Project, function: Function) -> Stage | None:
    """What SAM builds the image from, if it is at hand."""
    path, metadata = function.resource.source.path, function.metadata
    if not (path and (context := metadata["DockerContext"].text) and (name := metadata["Dockerfile"].text)):
        return None
    with suppress(InputError):
        source = project.read(os.path.normpath(os.path.join(os.path.dirname(path), context, name)))
        return Dockerfile(source).stage(metadata["DockerBuildTarget"].text or "")
    return None
