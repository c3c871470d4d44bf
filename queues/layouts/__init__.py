"""How each convention or framework maps queues to keys."""

from importlib import import_module

from queues.layouts.base import Layout
from queues.layouts.plain.id_lists import IdList
from queues.layouts.plain.layout import Plain
from queues.layouts.stream.layout import Stream
from queues.model.frameworks import FRAMEWORK_NAMES
from queues.model.queue import Kind, Queue
from queues.model.sample import QueueStats

FRAMEWORKS: tuple[Layout, ...] = tuple(
    import_module(f"queues.layouts.{name}.layout").LAYOUT for name in FRAMEWORK_NAMES
)
LAYOUTS = {layout.name: layout for layout in (*FRAMEWORKS, Plain(), Stream())}


_ID_LIST = IdList()


def layout_for_reading(queue: Queue) -> Layout:
    return _ID_LIST if queue.body_key else LAYOUTS[queue.layout]


def layout_of(queue: Queue | QueueStats) -> Layout:
    """Ask it what it can do. Outside this package, nothing tests a layout's name or class."""
    return LAYOUTS[queue.layout]


def layout_for_shape(shape: str) -> Layout:
    """The hand-made layout of a lone key."""
    return LAYOUTS[Stream.name if shape == Kind.STREAM else Plain.name]
