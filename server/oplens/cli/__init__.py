"""The command line."""

import sys

if sys.platform != "win32":
    import resource

    # Python would cache our bytecode cut short at the limit, and fail on it in every later run.
    if resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY:
        sys.dont_write_bytecode = True
