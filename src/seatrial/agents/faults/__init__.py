"""Faults on the wire. One file a family; `catalogue` lists them and `injector` aims them."""
