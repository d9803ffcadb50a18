// Asks for a price with fetch, which does not reject when the status is an error.
const { createServer } = require("node:http");

const { CALLS = "API", TIMEOUT = 800, TRIES = 1, IGNORES_STATUS } = process.env;

async function price(tries) {
  try {
    const options = { signal: AbortSignal.timeout(+TIMEOUT), headers: { Deadline: (Date.now() + +TIMEOUT) / 1000 } };
    const answer = await fetch(`http://${CALLS.toLowerCase()}:8000/price`, options);
    if (!answer.ok && !IGNORES_STATUS) throw new Error(`status ${answer.status}`);
    return JSON.parse((await answer.text()) || "{}").price ?? 0;
  } catch (error) {
    if (tries > 1) return price(tries - 1);
    throw error;
  }
}

createServer((request, response) =>
  request.url !== "/price"
    ? response.writeHead(404).end()
    : price(+TRIES).then(
        (found) => response.end(JSON.stringify({ price: found })),
        () => response.writeHead(502).end(),
      ),
).listen(8000);
process.on("SIGTERM", () => process.exit());
