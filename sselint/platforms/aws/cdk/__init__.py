"""AWS CDK source, read as data into the resources that it would synthesize. None of it is run."""
