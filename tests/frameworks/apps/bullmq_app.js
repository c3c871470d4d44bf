// A BullMQ application. Its arguments are the package to use, the key prefix, and a call as JSON.
const [library, prefix, text] = process.argv.slice(2);
const { FlowProducer, Queue, Worker } = require(library);
const Redis = require("ioredis");

const order = JSON.parse(text);
const connection = new Redis(process.env.TEST_REDIS_URL, { maxRetriesPerRequest: null });
const options = { connection, prefix };

async function send(job) {
  if (await connection.exists("test:slow")) await connection.hset("test:pids", job.data.tag, process.pid);
  while (await connection.exists("test:slow")) await new Promise((resolve) => setTimeout(resolve, 20));
  if (await connection.exists("test:tries")) await connection.hincrby("test:tries", job.data.tag, 1);
  if ((await connection.exists("test:failing")) || (await connection.sismember("test:poison", job.data.tag))) {
    await job.log("about to fail");
    throw new Error(`boom ${job.data.tag}`);
  }
  await connection.hincrby("test:ran", job.data.tag, 1);
}

const each = (state, method) => async (queue) => {
  for (const job of await queue.getJobs([state], 0, -1, true)) await job[method]();
};

const calls = {
  async enqueue(queue) {
    const opts = (at) => ({ delay: order.delay * 1000 || undefined, ...order.options?.[at] });
    await queue.addBulk(order.tags.map((tag, at) => ({ name: "send", data: { tag }, opts: opts(at) })));
  },
  async counts(queue) {
    const own = await queue.getJobCounts();
    const waiting = own.waiting + (own.paused ?? 0) + own.prioritized + own["waiting-children"];
    return { waiting, delayed: own.delayed, active: own.active, dead: own.failed, done: own.completed };
  },
  retry: each("failed", "retry"),
  rerun: async (queue) => (await queue.getJob("good")).retry("completed"),
  remove: each("failed", "remove"),
  promote: each("delayed", "promote"),
  pause: (queue) => queue.pause(),
  resume: (queue) => queue.resume(),
  async schedule(queue) {
    await queue.upsertJobScheduler("yearly", { pattern: "0 0 1 7 *" }, { name: "send", data: { tag: "tick" } });
  },
  async repeat(queue) {
    await queue.add("send", { tag: "tick" }, { repeat: { pattern: "0 0 1 7 *" } });
  },
  async flow(queue) {
    const job = (tag) => ({ name: "send", queueName: queue.name, data: { tag } });
    await new FlowProducer(options).add({ ...job("parent"), children: [job("child")] });
  },
  // A job of `order.tree` is {tag, queue, opts, children}.
  async tree(queue) {
    const job = ({ tag, queue: queueName = queue.name, opts, children }) => (
      { name: "send", queueName, data: { tag, ...order.data }, opts: { jobId: tag, ...opts }, children: children?.map(job) });
    await new FlowProducer(options).add(job(order.tree));
  },
};

async function main() {
  const queue = new Queue(order.queue, options);
  await queue.waitUntilReady();
  const answer = await calls[order.call](queue);
  await queue.close();
  await connection.quit();
  return answer;
}

if (order.call === "work") {
  // An idle worker would not look again for five minutes, so only the marker can wake it in time.
  new Worker(order.queue, send, { ...options, name: process.env.TEST_WORKER ?? "first", drainDelay: 300, ...JSON.parse(process.env.TEST_OPTIONS ?? "{}") });
} else {
  module.exports = main();
}
