from dataclasses import dataclass

from aws_cdk import Duration, Stack, aws_ec2, aws_ecs
from aws_cdk import aws_cloudfront as cloudfront
from aws_cdk import aws_cloudfront_origins as origins
from aws_cdk import aws_elasticloadbalancingv2 as elb
from aws_cdk.aws_ecs_patterns import ApplicationLoadBalancedFargateService as Fargate
from aws_cdk.aws_ecs_patterns import ApplicationLoadBalancedTaskImageOptions

WAITS = {"short": 20, "long": 50}


@dataclass
class Limits:
    idle: int
    drain: int = 45

    @property
    def doubled(self):
        return Duration.seconds(self.idle * 2)


class Balancers(Stack):
    def __init__(self, scope, name, *, limits, paths, **more):
        super().__init__(scope, name, **more)
        self.vpc = aws_ec2.Vpc(self, "Vpc")
        plain = self._balancer("Plain")
        self._balancer("Given", idle_timeout=limits.doubled)
        self._balancer("Attribute").set_attribute("idle_timeout.timeout_seconds", str(limits.idle + 1))
        self._balancer("Override").node.default_child.add_property_override(
            "LoadBalancerAttributes", [{"Key": "idle_timeout.timeout_seconds", "Value": f"{limits.idle + 2}"}]
        )
        for number, minutes in enumerate((3, 10)):
            self._balancer(f"Loop{number}", idle_timeout=Duration.minutes(amount=minutes))
        network = elb.NetworkLoadBalancer(self, "Network", vpc=self.vpc)
        network.add_listener("Tcp", port=80).add_targets("Tcp", port=80)
        Fargate(
            self,
            "Service",
            vpc=self.vpc,
            idle_timeout=Duration.seconds(WAITS.get("absent", 70)),
            task_image_options=ApplicationLoadBalancedTaskImageOptions(
                image=aws_ecs.ContainerImage.from_registry("example.test/chat")
            ),
        )
        cloudfront.Distribution(
            self,
            "Cdn",
            default_behavior={"origin": origins.LoadBalancerV2Origin(plain)},
            additional_behaviors={
                path: cloudfront.BehaviorOptions(
                    origin=origins.HttpOrigin("example.test", read_timeout=Duration.seconds(seconds)),
                    allowed_methods=cloudfront.AllowedMethods.ALLOW_ALL,
                    cache_policy=cloudfront.CachePolicy.CACHING_DISABLED,
                )
                for path, seconds in zip(paths, WAITS.values(), strict=True)
            },
        )

    def _balancer(self, name, **options):
        balancer = elb.ApplicationLoadBalancer(self, name, vpc=self.vpc, internet_facing=True, **options)
        balancer.add_listener("Http", port=80).add_targets("App", port=8080)
        return balancer
