const assert = require("node:assert");
const { once } = require("node:events");
const { createServer } = require("node:http");
const { after, before, test } = require("node:test");

let price, front, url;
const backend = createServer((request, response) => response.end(JSON.stringify({ price })));

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

before(async () => {
  process.env.BACKEND_URL = await listen(backend);
  front = require("./server");
  url = await listen(front);
});

after(() => [front, backend].forEach((server) => server.close().closeAllConnections()));

test("an unknown path is not found", async () => {
  assert.equal((await fetch(`${url}/nothing`)).status, 404);
});

test("the price follows the backend", async () => {
  for (price of [250, 199]) assert.deepEqual(await (await fetch(`${url}/price`)).json(), { price });
});
