// Jobs of several types for Bull or BullMQ, whose workers keep a ledger of each attempt in test:ledger.
// Its arguments are the package to use and a call as JSON. A job's data says how long it takes ("ms"), how many
// of its attempts fail ("fails"), and how often it first puts itself off ("puts_off").
const [library, text] = process.argv.slice(2);
const Redis = require("ioredis");

const order = JSON.parse(text);
const url = process.env.TEST_REDIS_URL;
const redis = new Redis(url, { maxRetriesPerRequest: null });
const isBullMQ = library.startsWith("bullmq");
const loaded = require(library);
const open = () => (isBullMQ ? new loaded.Queue(order.queue, { connection: redis, ...order.options }) : new loaded(order.queue, url));

async function work(job, token) {
  const started = performance.now();
  const { ms = 0, fails = 0, puts_off = 0, password } = job.data;
  const attempt = fails || puts_off ? await redis.hincrby("test:attempts", job.id, 1) : 1;
  if (attempt <= puts_off) {
    await job.moveToDelayed(Date.now() + 10, token);
    throw new loaded.DelayedError();
  }
  if (ms) await new Promise((resolve) => setTimeout(resolve, ms));
  const failed = attempt - puts_off <= fails;
  const last = attempt - puts_off >= (job.opts.attempts || 1);
  const outcome = failed ? (last ? "failed" : "retried") : "succeeded";
  const seconds = (performance.now() - started) / 1000;
  redis.rpush("test:ledger", JSON.stringify({ type: job.name, id: job.id, outcome, seconds }));
  if (failed) throw new Error(`boom ${attempt} ${password ?? ""}`.trim());
  return { done: job.id };
}

async function add() {
  const queue = open();
  for (let at = 0; at < order.jobs.length; at += 500) await queue.addBulk(order.jobs.slice(at, at + 500));
  await queue.close();
  await redis.quit();
}

const concurrency = Number(process.env.TEST_CONCURRENCY ?? 1);
if (order.call !== "work") {
  module.exports = add();
} else if (isBullMQ) {
  const options = { connection: redis, name: "first", concurrency, ...JSON.parse(process.env.TEST_OPTIONS ?? "{}") };
  new loaded.Worker(order.queue, work, options);
} else {
  open().process("*", concurrency, (job) => work(job));
}
