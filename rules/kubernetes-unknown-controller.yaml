summary: A stream passes an ingress controller whose limits are not known
why: >
  sselint knows ingress-nginx, F5's NGINX controller, the AWS Load Balancer Controller, OpenShift's router, Contour, GKE
  and Traefik. Others have limits and settings of their own, so their Ingresses are not called clean. Add the
  IngressClass to the input if the class belongs to one of these. Otherwise measure the stream with "sselint probe", and
  suppress this finding. A route in a Helm chart that could not be rendered is reported here too.
sources:
  - https://github.com/kubernetes/ingress-nginx/blob/dbb11b9/deploy/static/provider/cloud/deploy.yaml
config:
  streams: [/mcp]
bad:
  ingress.yaml: |
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: mcp
    spec:
      ingressClassName: kong
      rules:
        - http:
            paths:
              - path: /mcp
                pathType: Prefix
                backend: {service: {name: mcp, port: {number: 8000}}}
good:
  ingress.yaml: |
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: mcp
      annotations:
        nginx.ingress.kubernetes.io/proxy-read-timeout: "300"
    spec:
      ingressClassName: nginx
      rules:
        - http:
            paths:
              - path: /mcp
                pathType: Prefix
                backend: {service: {name: mcp, port: {number: 8000}}}
