// The storefront. It shows the price that the catalogue service gives.
const { createServer } = require("node:http");

const BACKEND_URL = process.env.BACKEND_URL ?? "http://api:8000";
const TIMEOUT_MS = 300;
const TRIES = 3;

async function price(tries = TRIES) {
  try {
    const answer = await fetch(`${BACKEND_URL}/price`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!answer.ok) throw new Error(`status ${answer.status}`);
    return (await answer.json()).price;
  } catch (error) {
    if (tries > 1) return price(tries - 1);
    throw error;
  }
}

const server = createServer((request, response) => {
  if (request.url !== "/price") return response.writeHead(404).end();
  price().then(
    (found) => response.end(JSON.stringify({ price: found })),
    () => response.writeHead(502).end(),
  );
});

if (require.main === module) {
  server.listen(8000);
  process.on("SIGTERM", () => process.exit());
}

module.exports = server;
