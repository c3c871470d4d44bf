// Prints [kind, error] for errors that Node raises. Arguments: a count, and a loopback port that refuses.
const fs = require("node:fs");
const net = require("node:net");
const { randomBytes, randomUUID } = require("node:crypto");
const { inspect } = require("node:util");

const [count, port] = process.argv.slice(2).map(Number);
const failed = (cause) => new Error("job failed", { cause });
const coded = (properties) => Object.assign(new Error("request failed"), properties);
const kinds = {
  "no property to": () => undefined.to,
  "no property from": () => undefined.from,
  "no file": () => fs.readFileSync(`${__dirname}/uploads/${randomUUID()}.pdf`),
  "cut JSON": (n) => JSON.parse(`{"id": ${"1".repeat(n + 1)} x`),
  "bad length": (n) => Buffer.alloc(-n - 1),
  "refused": () => new Promise((_, reject) => net.connect(port, "127.0.0.1").on("error", reject)),
  "fetch refused": () => fetch(`http://127.0.0.1:${port}/${randomBytes(8).toString("hex")}`),
  "fetch of no such scheme": (n) => fetch(`nothing:${n}`),
  "wrapped range": () => Promise.reject(failed(new RangeError("too far"))),
  "wrapped type": () => Promise.reject(failed(new TypeError("not a list"))),
  "reset": () => Promise.reject(coded({ code: "ECONNRESET", requestId: randomUUID() })),
  "no access": () => Promise.reject(coded({ code: "EACCES", requestId: randomUUID() })),
  "wrapped 429": () => Promise.reject(failed(coded({ response: { status: 429 } }))),
  "wrapped 503": () => Promise.reject(failed(coded({ response: { status: 503 } }))),
  "all timed out": (n) => Promise.any([Promise.reject(new Error(`timeout after ${n} ms`))]),
  "all denied": () => Promise.any([Promise.reject(new Error("denied"))]),
};

(async () => {
  for (const [kind, run] of Object.entries(kinds)) {
    for (let n = 0; n < count; n++) {
      try {
        await run(n);
      } catch (error) {
        console.log(JSON.stringify([kind, inspect(error)]));
      }
    }
  }
})();
