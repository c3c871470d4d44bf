<?php
// A Laravel application: its producer, its counts and its worker.

use Illuminate\Contracts;
use Illuminate\Queue;

error_reporting(E_ALL & ~E_DEPRECATED);
foreach (['Queue', 'Redis', 'Events', 'Bus'] as $component) {
    require_once "Illuminate/$component/autoload.php";
}

class Record implements Contracts\Queue\ShouldQueue
{
    public function __construct(public string $tag, public $password, private $apiToken, public $extra) {}

    public function handle()
    {
        $r = new Redis();
        $r->connect('127.0.0.1', (int) getenv('TEST_REDIS_PORT'));
        while ($r->exists('test:holding')) {
            usleep(50000);
        }
        if ($r->exists('test:tries')) {
            $r->hIncrBy('test:tries', $this->tag, 1);
        }
        if ($r->exists('test:failing') || $r->sIsMember('test:poison', $this->tag)) {
            throw new RuntimeException("boom $this->tag");
        }
        $r->hIncrBy('test:ran', $this->tag, 1);
    }
}

class Reporter implements Contracts\Debug\ExceptionHandler
{
    public function report(Throwable $e) { fwrite(STDERR, "$e\n"); }
    public function shouldReport(Throwable $e) { return true; }
    public function render($request, Throwable $e) {}
    public function renderForConsole($output, Throwable $e) {}
}

$app = new Illuminate\Container\Container();
$events = new Illuminate\Events\Dispatcher($app);
$app->instance(Contracts\Container\Container::class, $app);
$app->instance(Contracts\Events\Dispatcher::class, $events);
$app->instance(Contracts\Bus\Dispatcher::class, new Illuminate\Bus\Dispatcher($app));
$app->instance('redis', new Illuminate\Redis\RedisManager($app, 'phpredis', [
    'options' => ['prefix' => (string) getenv('TEST_PREFIX')],
    'default' => ['host' => '127.0.0.1', 'port' => (int) getenv('TEST_REDIS_PORT'), 'read_timeout' => 600],
]));
$capsule = new Queue\Capsule\Manager($app);
// An idle worker blocks for longer than any test waits, so only a token wakes it.
$capsule->addConnection(['driver' => 'redis', 'queue' => 'default', 'retry_after' => 600, 'block_for' => 300]);
$queue = $capsule->getConnection();

$order = json_decode($argv[1], true);
$name = $order['queue'];
$key = $queue->getQueue($name);
$redis = $queue->getConnection();

$horizon = null;
if (getenv('TEST_HORIZON')) {
    require __DIR__ . '/horizon_records.php';
    $horizon = new HorizonRecords(getenv('TEST_HORIZON'), $events);
}

switch ($order['call']) {
    case 'enqueue':
        foreach ($order['tags'] as $tag) {
            $secret = $order['secret'] ?? null;
            $job = new Record($tag, $secret, $secret, str_repeat('x', $order['padding'] ?? 0));
            $order['delay'] ? $queue->later($order['delay'], $job, '', $name) : $queue->push($job, '', $name);
        }
        break;
    case 'raw':
        $queue->pushRaw($order['payload'], $name);
        break;
    case 'counts':
        // Laravel's one count is of all three states.
        [$delayed, $active] = [$redis->zcard("$key:delayed"), $redis->zcard("$key:reserved")];
        $waiting = $queue->size($name) - $delayed - $active;
        echo json_encode(compact('waiting', 'delayed', 'active') + ($horizon ? ['dead' => $horizon->dead($name)] : []));
        break;
    case 'migrate':
        Illuminate\Support\Carbon::setTestNow(Illuminate\Support\Carbon::now()->addDay());
        $queue->migrateExpiredJobs("$key:delayed", $key);
        break;
    case 'clear':
        $queue->clear($name);
        break;
    case 'work':
        $worker = new Queue\Worker($capsule->getQueueManager(), $events, new Reporter(), fn () => false);
        $worker->daemon('default', $name, new Queue\WorkerOptions(sleep: 0));
}
