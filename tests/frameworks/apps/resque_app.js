// A node-resque application. Its arguments are the package to use, the namespace, and a call as JSON.
const [library, namespace, text] = process.argv.slice(2);
const { Queue, Worker } = require(library);
const Redis = require("ioredis");

const order = JSON.parse(text);
const redis = new Redis(process.env.TEST_REDIS_URL);
const connection = { host: "127.0.0.1", port: Number(process.env.TEST_REDIS_PORT), namespace };

async function perform(tag) {
  while (await redis.exists("test:slow")) await new Promise((resolve) => setTimeout(resolve, 20));
  if (await redis.exists("test:tries")) await redis.hincrby("test:tries", tag, 1);
  if ((await redis.exists("test:failing")) || (await redis.sismember("test:poison", tag))) {
    throw new Error(`boom ${tag}`);
  }
  await redis.hincrby("test:ran", tag, 1);
}

const jobs = { Record: { perform } };
const own = (found) => found.filter((each) => each.queue === order.queue);
const failures = async (queue) => own(await queue.failed(0, -1));
const each = (method) => async (queue) => {
  for (const failure of await failures(queue)) await queue[method](failure);
};

const calls = {
  async enqueue(queue) {
    for (const [at, tag] of order.tags.entries()) {
      const delay = (order.delay + at * (order.apart ?? 0)) * 1000;
      await (delay ? queue.enqueueIn(delay, order.queue, "Record", [tag]) : queue.enqueue(order.queue, "Record", [tag]));
    }
  },
  async counts(queue) {
    const delayed = own(Object.values(await queue.allDelayed()).flat()).length;
    return { waiting: await queue.length(order.queue), delayed, dead: (await failures(queue)).length };
  },
  retry: each("retryAndRemoveFailed"),
  remove: each("removeFailed"),
};

async function main() {
  if (order.call === "work") {
    const worker = new Worker({ connection, queues: [order.queue], timeout: 50 }, jobs);
    await worker.connect();
    return worker.start();
  }
  const queue = new Queue({ connection }, jobs);
  await queue.connect();
  const answer = await calls[order.call](queue);
  await queue.end();
  await redis.quit();
  return answer;
}

module.exports = main();
