"""How each convention or framework maps queues to keys."""

from importlib import import_module

from queues.layouts.base import Layout
from queues.layouts.plain.layout import Plain
from queues.layouts.stream.layout import Stream
from queues.model.frameworks import FRAMEWORK_NAMES

FRAMEWORKS: tuple[Layout, ...] = tuple(
    import_module(f"queues.layouts.{name}.layout").LAYOUT for name in FRAMEWORK_NAMES
)
LAYOUTS = {layout.name: layout for layout in (*FRAMEWORKS, Plain(), Stream())}
