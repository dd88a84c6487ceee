// The server to test, which must be empty: a URL, or the path of a socket.
export const url = process.env.REDIS_URL;
if (!url) throw new Error("set REDIS_URL");

// Both clients reconnect for ever, so a broken server would otherwise hang the test.
setTimeout(() => {
  throw new Error("still running after a minute");
}, 60_000).unref();

export async function untilBlocked(client) {
  while (!(await client.info("clients")).includes("blocked_clients:1\r\n"));
}
