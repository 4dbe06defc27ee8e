"""What all generators share: from a file and options to a job, and from its replies to a batch."""
