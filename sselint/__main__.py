"""The process: what `sselint` and `python -m sselint` run."""

import gc
import os
import sys

_OBJECTS_IMPORTED = 100_000


def run() -> None:
    """Status 1 means findings, so a fault of ours must not end with it."""
    # What is imported stays to the end, so the collector should not look at it again and again.
    gc.set_threshold(_OBJECTS_IMPORTED)
    # click ships no translations, and its search for them on disk takes a twenty-fifth of a short run.
    import gettext

    gettext.gettext = str  # type: ignore[assignment]
    from sselint.cli import main
    from sselint.cli.output import Finished
    from sselint.report.wording import printable

    try:
        main(prog_name="sselint")
    except Finished as ending:
        # Taking the interpreter apart costs a twentieth of a short run, and more of a long one.
        os._exit(ending.args[0])
    except MemoryError:
        print("sselint: out of memory: judge fewer paths at a time", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        if os.environ.get("SSELINT_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        fault = printable(f"{type(error).__name__}: {error}")
        print(f"sselint: internal error ({fault}); SSELINT_DEBUG=1 shows where", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    run()
