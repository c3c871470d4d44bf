"""How each convention or framework maps queues to keys."""

from queues.layouts.base import Layout
from queues.layouts.plain import Plain

LAYOUTS: dict[str, Layout] = {layout.name: layout for layout in (Plain(),)}
