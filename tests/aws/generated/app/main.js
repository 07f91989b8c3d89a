const cdk = require("aws-cdk-lib");
const { Balancers } = require("./lib/balancers");
const { Functions } = require("./lib/functions");

const app = new cdk.App();
new Balancers(app, "Balancers", { ...app.node.tryGetContext("chat"), paths: ["/a", "/b", "/c"] });
new Functions(app, "Functions");
