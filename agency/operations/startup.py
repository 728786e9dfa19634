"""When the garbage collector runs in Agency's own processes."""

import atexit
import gc
from threading import Timer

IMPORT_SECONDS = 3
YOUNG_OBJECTS = 50_000


def spare_the_collector() -> None:
    """What imports create lasts to the end, so searching it for cycles is wasted time."""
    gc.disable()
    later = Timer(IMPORT_SECONDS, gc.enable)
    later.daemon = True
    later.start()
    atexit.register(gc.freeze)


def settle() -> None:
    """For a worker that has started. By default its turns would be searched over and over."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
