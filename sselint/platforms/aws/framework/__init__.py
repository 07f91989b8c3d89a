"""Serverless Framework services, read into the resources that the framework would generate."""
