import aws_cdk as cdk
from stacks.balancers import Balancers, Limits
from stacks.functions import Functions

app = cdk.App()
Balancers(app, "Balancers", limits=Limits(**app.node.try_get_context("chat")), paths=["/a", "/b"])
Functions(app, "Functions")
app.synth()
