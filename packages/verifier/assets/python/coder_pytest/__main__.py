"""With no argument, carries out the job in the working folder. With `serve` and the jail's path, is a warm worker."""

import gc
import os
import sys


def main() -> None:
    # Imports make little garbage, and many objects for the collector to go through.
    gc.disable()
    # Run as a file, this folder would come first on the path and hide the user's modules.
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    del sys.path[1]
    from coder_pytest import job, observer, session

    if sys.argv[1:2] == ["serve"]:
        sys.path.insert(0, sys.argv[2])
        from coder_pytest.worker import serve

        del sys.path[0]
    else:

        def serve() -> None:
            session.run_job(job.take())

    del sys.path[0], sys.argv[1:]
    observer.install_hooks()
    gc.enable()
    serve()


if __name__ == "__main__":
    main()
