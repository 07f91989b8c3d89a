const { Duration, Stack, aws_ec2: ec2, aws_ecs: ecs, aws_ecs_patterns: patterns } = require("aws-cdk-lib");
const cloudfront = require("aws-cdk-lib/aws-cloudfront");
const origins = require("aws-cdk-lib/aws-cloudfront-origins");
const elb = require("aws-cdk-lib/aws-elasticloadbalancingv2");
const s3 = require("aws-cdk-lib/aws-s3");

class Balancers extends Stack {
  constructor(scope, id, { idle, paths, drain = 45 }) {
    super(scope, id);
    const vpc = new ec2.Vpc(this, "Vpc");
    const plain = new elb.ApplicationLoadBalancer(this, "Plain", { vpc });
    const listener = plain.addListener("Http", { port: 80, defaultAction: elb.ListenerAction.fixedResponse(404) });
    for (let i = 0; i < paths.length; i += 2) {
      listener.addTargets(`Part${i}`, {
        port: 8080,
        priority: i + 1,
        conditions: [elb.ListenerCondition.pathPatterns(paths.slice(i, i + 2))],
        deregistrationDelay: Duration.seconds(drain + i),
      });
    }

    const taskImageOptions = { image: ecs.ContainerImage.fromRegistry("example.test/api") };
    const web = new patterns.ApplicationLoadBalancedFargateService(this, "Web", {
      vpc,
      taskImageOptions,
      idleTimeout: Duration.seconds(idle),
    });
    const later = new patterns.ApplicationLoadBalancedFargateService(this, "Later", { vpc, taskImageOptions });
    later.loadBalancer.setAttribute("idle_timeout.timeout_seconds", "130");
    later.targetGroup.setAttribute("deregistration_delay.timeout_seconds", "20");
    new patterns.NetworkLoadBalancedFargateService(this, "Tcp", { vpc, taskImageOptions });
    new elb.NetworkLoadBalancer(this, "Nlb", { vpc })
      .addListener("Tcp", { port: 80, tcpIdleTimeout: Duration.minutes(3) })
      .addTargets("Api", { port: 80 });

    const origin = new origins.LoadBalancerV2Origin(web.loadBalancer, { readTimeout: Duration.seconds(55) });
    const cdn = new cloudfront.Distribution(this, "Cdn", {
      defaultBehavior: { origin: origins.S3BucketOrigin.withOriginAccessControl(new s3.Bucket(this, "Site")) },
      additionalBehaviors: {
        "/a": { origin },
        "/b": { origin, allowedMethods: cloudfront.AllowedMethods.ALLOW_ALL, cachePolicy: cloudfront.CachePolicy.CACHING_DISABLED },
      },
    });
    cdn.addBehavior("/c", new origins.HttpOrigin("c.example.test", { responseCompletionTimeout: Duration.seconds(70) }), {
      cachePolicy: new cloudfront.CachePolicy(this, "Policy", { minTtl: Duration.seconds(0) }),
    });
    cdn.addBehavior("/d", new origins.HttpOrigin("d.example.test"));
    cdn.node.defaultChild.addPropertyOverride("DistributionConfig.Origins.3.CustomOriginConfig.OriginReadTimeout", 110);
    new cloudfront.CloudFrontWebDistribution(this, "Old", {
      originConfigs: [{ customOriginSource: { domainName: "e.example.test" }, behaviors: [{ isDefaultBehavior: true }] }],
    });
  }
}

module.exports = { Balancers };
