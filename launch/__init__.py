"""The shipped sweeps. They are installed as `jaxda.launch`, and resolve by name."""
