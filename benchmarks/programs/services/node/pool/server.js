// Tells the time by the database's clock.
const { createServer } = require("node:http");
const { Pool } = require("pg");

const pool = new Pool({ host: "db", user: "app", password: "app", connectionTimeoutMillis: 2000 });

const server = createServer((request, response) =>
  pool.query("SELECT now()").then(
    ({ rows }) => response.end(JSON.stringify(rows)),
    () => response.writeHead(503).end(),
  ),
);

if (require.main === module) {
  server.listen(8000);
  process.on("SIGTERM", () => process.exit());
}

module.exports = server;
