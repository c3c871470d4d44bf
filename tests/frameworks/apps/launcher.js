// Runs the calls of the Node apps in this one process, so that their libraries are loaded only once.
// An app exports the promise of its answer. drivers/launchers.py gives the protocol.
const readline = require("readline");

async function serve() {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const { arguments: given, environment } = JSON.parse(line);
    process.argv = ["node", ...given];
    process.env = environment;
    const app = require.resolve(`./${given[0]}`);
    delete require.cache[app];
    console.log(JSON.stringify((await require(app)) ?? null));
  }
  process.exit();
}

serve();
