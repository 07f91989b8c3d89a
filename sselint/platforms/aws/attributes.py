"""The attributes of load balancers, listeners and target groups that bear on a stream."""

IDLE_KEY = "idle_timeout.timeout_seconds"
TCP_IDLE_KEY = "tcp.idle_timeout.seconds"
DRAIN_KEY = "deregistration_delay.timeout_seconds"
