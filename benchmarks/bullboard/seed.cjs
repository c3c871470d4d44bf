// node seed.cjs REDIS_PORT waiting|failed COUNT QUEUE...: adds COUNT jobs to each queue. A real worker fails them.
const { Queue, Worker } = require("bullmq");
const Redis = require("ioredis");

const [redisPort, state, count, ...names] = process.argv.slice(2);
const connection = new Redis(Number(redisPort), "127.0.0.1", { maxRetriesPerRequest: null }).setMaxListeners(0);

async function fail(name) {
  const send = () => Promise.reject(new Error("smtp timeout"));
  const worker = new Worker(name, send, { connection, concurrency: 100 });
  let left = Number(count);
  await new Promise((resolve) => worker.on("failed", () => --left || resolve()));
  await worker.close();
}

async function main() {
  for (const name of names) {
    const queue = new Queue(name, { connection });
    for (let first = 0; first < count; first += 1000) {
      const job = (_, at) => ({ name: "send", data: { to: `user${first + at}@example.com` } });
      await queue.addBulk(Array.from({ length: Math.min(1000, count - first) }, job));
    }
    if (state === "failed") await fail(name);
  }
  await connection.quit();
}

main();
