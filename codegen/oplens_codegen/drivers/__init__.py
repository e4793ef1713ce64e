"""What runs in the child, under the user's interpreter.

These modules need only the standard library and the generator, and run on Python 3.8, as the
oldest generators do. A driver is a module with a `Driver` class; see `harness`.
"""
