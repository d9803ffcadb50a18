const assert = require("node:assert");
const { once } = require("node:events");
const { after, before, test } = require("node:test");
const { Pool } = require("pg");
const server = require("./server");

const get = () => fetch(`http://127.0.0.1:${server.address().port}/`);

before(() => once(server.listen(0, "127.0.0.1"), "listening"));
after(() => server.close().closeAllConnections());

test("it answers with the database's time", async (t) => {
  const rows = [{ now: "2024-05-01T12:00:00.000Z" }];
  t.mock.method(Pool.prototype, "query", async () => ({ rows }));
  assert.deepEqual(await (await get()).json(), rows);
});

test("a query that fails gives 503", async (t) => {
  t.mock.method(Pool.prototype, "query", () => Promise.reject(new Error("permission denied")));
  assert.equal((await get()).status, 503);
});
