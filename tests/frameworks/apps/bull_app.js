// A Bull application. Its arguments are the package to use, the key prefix, and a call as JSON.
const [library, prefix, text] = process.argv.slice(2);
const Queue = require(library);

const order = JSON.parse(text);
// An idle worker would not look again for five minutes, for a waiting, a delayed or a stalled job.
const patient = { drainDelay: 300, guardInterval: 300000, stalledInterval: 300000 };
const settings = { ...patient, ...JSON.parse(process.env.TEST_OPTIONS ?? "{}") };
const queue = new Queue(order.queue, process.env.TEST_REDIS_URL, { prefix, settings });
const redis = queue.client;

async function send(job) {
  if (await redis.exists("test:slow")) await redis.hset("test:pids", job.data.tag, process.pid);
  while (await redis.exists("test:slow")) await new Promise((resolve) => setTimeout(resolve, 20));
  if (await redis.exists("test:failing")) {
    await job.log("about to fail");
    throw new Error(`boom ${job.data.tag}`);
  }
  await redis.hincrby("test:ran", job.data.tag, 1);
}

const each = (state, method) => async () => {
  for (const job of await queue.getJobs([state], 0, -1, true)) await job[method]();
};

const calls = {
  async enqueue() {
    for (const [at, tag] of order.tags.entries()) {
      await queue.add("send", { tag }, { delay: order.delay * 1000, ...order.options?.[at] });
    }
  },
  async counts() {
    const own = await queue.getJobCounts();
    const waiting = own.waiting + own.paused;
    return { waiting, delayed: own.delayed, active: own.active, dead: own.failed, done: own.completed };
  },
  retry: each("failed", "retry"),
  remove: each("failed", "remove"),
  removeWaiting: each("waiting", "remove"),
  removeDelayed: each("delayed", "remove"),
  promote: each("delayed", "promote"),
  pause: () => queue.pause(),
  resume: () => queue.resume(),
};

async function main() {
  await queue.isReady();
  const answer = await calls[order.call]();
  await queue.close();
  return answer;
}

if (order.call === "work") {
  if (process.env.TEST_LIMITER) queue.limiter = JSON.parse(process.env.TEST_LIMITER);
  if (process.env.TEST_LISTEN) queue.on("global:waiting", (id) => redis.sadd("test:heard", id));
  queue.process("send", send);
} else {
  module.exports = main();
}
