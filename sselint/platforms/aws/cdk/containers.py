"""ECS tasks and services, which tell what stands behind a target group."""

from sselint.platforms.aws.cdk.constructs import Construct, Made, described, makes
from sselint.platforms.aws.cdk.objects import Arguments, of_type, opaque
from sselint.sources.resource import shaped
from sselint.sources.values import Value


@makes("ecs.TaskDefinition", "ecs.FargateTaskDefinition", "ecs.Ec2TaskDefinition")
class Task(Construct):
    def build(self) -> None:
        self.containers: list[_Container] = []
        self._definitions: list[Value] = []
        self.declare("ECS::TaskDefinition", {"ContainerDefinitions": Value(self._definitions, self.place)})

    def do_add_container(self, given: Arguments) -> Value:
        container = _Container(self.app, self.child(given, given.at(0, "id"), given.options(1)))
        self.containers.append(container)
        self._definitions.append(container.definition)
        return container

    def get_default_container(self) -> Value:
        essential = (one for one in self.containers if one.options["essential"].flag is not False)
        return next(essential, None) or opaque(self.place)


class _Container(Construct):
    def build(self) -> None:
        options = self.options
        self.name = options["containerName"] or self.given.at(1)
        self.ports = list(options["portMappings"].items)
        variables = [{"Name": name, "Value": value} for name, value in options["environment"].entries.items()]
        copied = {name: options[name] for name in ("Command", "EntryPoint")}
        own = {"Name": self.name, "PortMappings": Value(self.ports, self.place), "Environment": variables}
        self.definition = shaped({**own, **copied, **self._image(options["image"])}, self.place)

    def _image(self, image: Value) -> dict[str, object]:
        how, given = described(image) or ("", self.given.passing())
        if how.endswith("fromdockerimageasset") and (asset := described(given.at(0, "asset"))):
            directory, options = asset[1].options(2)["directory"], asset[1].options(2)
        elif how.endswith(("fromasset", "assetimage")):
            directory, options = given.at(0, "directory"), given.options(1)
        else:
            return {"Image": given.at(0, "name") if how.endswith("fromregistry") else None}
        return {"Build": {"Context": self.app.located(directory), "File": options["file"], "Target": options["target"]}}

    def do_add_port_mappings(self, given: Arguments) -> None:
        self.ports += [given.at(index) for index in range(len(given.positional))] or [given.options(0)]

    def get_container_name(self) -> Value:
        return self.name


@makes("ecs.FargateService", "ecs.Ec2Service")
class Service(Construct):
    def build(self) -> None:
        self._groups: list[Value] = []
        task = self.options["taskDefinition"]
        self.declare("ECS::Service", {"TaskDefinition": task, "LoadBalancers": Value(self._groups, self.place)})

    def join(self, group: Value, options: Value) -> None:
        """`options` may name a container and a port, in place of the first of each."""
        name, port = options["containerName"], options["containerPort"]
        for task in of_type(self.options["taskDefinition"], Task):
            named = [one for one in task.containers if one.name.text == name.text]
            for container in named or of_type(task.get_default_container(), _Container):
                name, port = container.name, port or Value(container.ports, self.place)["containerPort"]
        self._groups.append(shaped({"TargetGroupArn": group, "ContainerName": name, "ContainerPort": port}, self.place))

    def do_attach_to_application_target_group(self, given: Arguments) -> None:
        self.join(given.at(0, "target_group"), Value(None, given.place))

    do_attach_to_network_target_group = do_attach_to_application_target_group

    def do_load_balancer_target(self, given: Arguments) -> Value:
        return Made(self.app, given.passing(self, given.options(0))).but(kind="ecs.target")

    def get_task_definition(self) -> Value:
        return self.options["taskDefinition"]
