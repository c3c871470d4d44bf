// Adds and removes the schedules of Bull or BullMQ. Its arguments are the package, a key prefix, and a call as JSON.
const [name, prefix, text] = process.argv.slice(2);
const library = require(name);
const Redis = require("ioredis");

const order = JSON.parse(text);
const isBull = !library.Queue;
const data = { tag: order.tag, password: "hunter2" };

const calls = {
  upsert: (queue) => queue.upsertJobScheduler(order.tag, order.rule, { name: "send", data, opts: { attempts: 3, removeOnComplete: true } }),
  repeat: (queue) => queue.add(order.job ?? "send", data, { repeat: order.rule, jobId: order.id, attempts: 3 }),
  unschedule: (queue) => queue.removeJobScheduler(order.tag),
};

async function main() {
  const url = process.env.TEST_REDIS_URL;
  const connection = isBull ? null : new Redis(url, { maxRetriesPerRequest: null });
  const queue = isBull ? new library(order.queue, url, { prefix }) : new library.Queue(order.queue, { connection, prefix });
  await calls[order.call](queue);
  await queue.close();
  await connection?.quit();
}

module.exports = main();
