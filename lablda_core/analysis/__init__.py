"""What a model shows about a set of documents."""
