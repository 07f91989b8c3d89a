service: chat
params:
  default: { longest: 40 }
custom:
  limits: ${file(limits.yml)}
provider:
  name: aws
  runtime: nodejs22.x
  stage: ${opt:stage, 'test'}
  endpointType: regional
  apiGateway: { timeoutInMillis: 20000 }
package:
  patterns: ["!**", limits.yml]
functions:
  plain:
    handler: index.handler
    url: true
  long-answer:
    handler: index.handler
    timeout: ${self:custom.limits.${sls:stage}}
    url: { invokeMode: RESPONSE_STREAM }
  routed:
    handler: index.handler
    timeout: ${param:longest}
    events:
      - http: GET /a
      - http: { method: post, path: /b, timeoutInMillis: 90000, response: { transferMode: stream } }
      - http: { method: get, path: c, integration: lambda }
  short:
    handler: index.handler
    timeout: ${env:NOT_SET_ANYWHERE, 25}
    url: true
    events:
      - httpApi: "*"
resources:
  extensions:
    ShortLambdaFunctionUrl:
      Properties: { InvokeMode: RESPONSE_STREAM }
