"""Each rule takes a `Subject`."""
