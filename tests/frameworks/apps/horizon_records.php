<?php
// Keeps the records that Horizon 5 keeps, as the real queue and worker raise their events.

use Illuminate\Queue\Events;
use Illuminate\Queue\Queue;

class HorizonRecords
{
    private Redis $r;

    public function __construct(string $prefix, $events)
    {
        $this->r = new Redis();
        $this->r->connect('127.0.0.1', (int) getenv('TEST_REDIS_PORT'));
        $this->r->setOption(Redis::OPT_PREFIX, $prefix);
        Queue::createPayloadUsing(fn ($connection, $queue, $job) => $this->pushed(substr($queue, strlen('queues:')), $job));
        $events->listen(Events\JobFailed::class, fn ($event) => $this->failed($event->job, $event->exception));
        $events->listen(Events\JobProcessed::class, fn ($event) => $this->completed($event->job));
    }

    // The failed jobs of a queue that nobody has retried.
    public function dead(string $queue): int
    {
        $records = array_map([$this->r, 'hGetAll'], $this->r->zRange('failed_jobs', 0, -1));
        return count(array_filter($records, fn ($each) => $each['queue'] === $queue && !isset($each['retried_by'])));
    }

    private function pushed(string $queue, array $job): array
    {
        $record = ['connection' => 'redis', 'queue' => $queue, 'name' => $job['displayName'], 'status' => 'pending'];
        $this->note($job['uuid'], $record, ['recent_jobs', 'pending_jobs'], 3600);
        return ['type' => 'job', 'tags' => ['User:7'], 'silenced' => false, 'pushedAt' => (string) microtime(true)];
    }

    private function failed($job, Throwable $error): void
    {
        $record = [
            'status' => 'failed',
            'payload' => $job->getReservedJob(),
            'exception' => (string) $error,
            'failed_at' => microtime(true),
        ];
        $this->finished($job, 'failed');
        $this->r->zAdd('failed:User:7', microtime(true), $job->uuid());
        $this->note($job->uuid(), $record, ['recent_failed_jobs', 'failed_jobs'], 604800);
    }

    private function completed($job): void
    {
        $this->finished($job, 'completed');
        $this->note($job->uuid(), ['status' => 'completed'], ['completed_jobs'], 3600);
    }

    private function finished($job, string $status): void
    {
        $this->r->zRem('pending_jobs', $job->uuid());
        if ($parent = $job->payload()['retry_of'] ?? null) {
            $retries = json_decode($this->r->hGet($parent, 'retried_by'), true);
            $retries[array_search($job->uuid(), array_column($retries, 'id'))]['status'] = $status;
            $this->r->hSet($parent, 'retried_by', json_encode($retries));
        }
    }

    private function note(string $id, array $record, array $sets, int $seconds): void
    {
        $this->r->hMSet($id, compact('id') + $record);
        $this->r->expire($id, $seconds);
        foreach ($sets as $set) {
            $this->r->zAdd($set, -microtime(true), $id);
        }
    }
}
