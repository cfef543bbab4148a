"""The services that prices and series are downloaded from."""
