# Example alert rules for qdeck's /metrics, scraped by a job named qdeck. Set the limits to suit your queues.
# A count that is unknown has no series, so keep the first two rules: they cover the silence of the rest.
groups:
  - name: qdeck
    rules:
      - alert: QdeckDown
        expr: up{job="qdeck"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "qdeck at {{ $labels.instance }} cannot be scraped"

      - alert: QueueServerDown
        expr: qdeck_server_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "qdeck has no fresh sample of {{ $labels.server }}"

      - alert: QueueBacklog
        expr: qdeck_queue_messages{state="waiting"} > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} has {{ $value }} messages waiting"

      # Comparing low points keeps a queue that fills and drains in bursts quiet.
      - alert: QueueGrowing
        expr: >
          min_over_time(qdeck_queue_messages{state="waiting"}[5m])
          > min_over_time(qdeck_queue_messages{state="waiting"}[5m] offset 5m) + 50
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} keeps growing"

      - alert: QueueConsumersStopped
        expr: >
          qdeck_queue_in_per_second > 0
          and qdeck_queue_out_per_second == 0
          and qdeck_queue_flow_is_lower_bound == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Messages arrive in {{ $labels.queue }}, and none leave"

      - alert: QueueOldMessage
        expr: qdeck_queue_oldest_age_seconds > 900
        labels: {severity: warning}
        annotations:
          summary: "The next message of {{ $labels.queue }} has waited {{ $value | humanizeDuration }}"

      - alert: QueueNewDeadLetters
        expr: max_over_time(qdeck_queue_dead_per_second[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} has new dead letters"

      - alert: QueueServerNearlyFull
        expr: qdeck_server_memory_bytes / qdeck_server_maxmemory_bytes > 0.9
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.server }} is at {{ $value | humanizePercentage }} of maxmemory"
