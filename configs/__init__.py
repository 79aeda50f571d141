"""The shipped experiments. They are installed as `jaxda.configs`, and resolve by name."""
