// node serve.cjs REDIS_PORT PORT QUEUE...: bull-board with its default options, on loopback.
const { createBullBoard } = require("@bull-board/api");
const { BullMQAdapter } = require("@bull-board/api/bullMQAdapter");
const { ExpressAdapter } = require("@bull-board/express");
const { Queue } = require("bullmq");
const express = require("express");
const Redis = require("ioredis");

const [redisPort, port, ...names] = process.argv.slice(2);
// Shared, which favours bull-board: it reads CLIENT LIST once for each queue.
const connection = new Redis(Number(redisPort), "127.0.0.1").setMaxListeners(0);
const serverAdapter = new ExpressAdapter();
createBullBoard({ serverAdapter, queues: names.map((name) => new BullMQAdapter(new Queue(name, { connection }))) });
express().use(serverAdapter.getRouter()).listen(Number(port), "127.0.0.1");
