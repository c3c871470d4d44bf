"""How each convention or framework maps queues to keys."""

from queues.layouts.base import Layout
from queues.layouts.bullmq.layout import BullMQ
from queues.layouts.celery.layout import Celery
from queues.layouts.dramatiq import Dramatiq
from queues.layouts.laravel import Laravel
from queues.layouts.plain.layout import Plain
from queues.layouts.rq.layout import RQ
from queues.layouts.sidekiq import Sidekiq
from queues.layouts.stream.layout import Stream

FRAMEWORKS: tuple[Layout, ...] = (RQ(), BullMQ(), Sidekiq(), Celery(), Dramatiq(), Laravel())
LAYOUTS = {layout.name: layout for layout in (*FRAMEWORKS, Plain(), Stream())}
