// The storefront. It shows the price that the stock service gives.
const { createServer } = require("node:http");

const BACKEND_URL = process.env.BACKEND_URL ?? "http://stock:8000";
const TIMEOUT_MS = 800;

async function price() {
  const answer = await fetch(`${BACKEND_URL}/price`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const body = JSON.parse((await answer.text()) || "{}");
  return body.price ?? 0;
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
