"""The public data sets, as they are downloaded. Each reader returns None for a folder that is not its own."""
