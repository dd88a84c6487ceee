import { deepStrictEqual as equal, rejects } from "node:assert";
import { createClient, RESP_TYPES, WatchError } from "redis";
import { untilBlocked, url } from "./harness.js";

const [c, other] = await Promise.all([createClient({ url }).connect(), createClient({ url }).connect()]);
equal((await c.clientInfo()).resp, 3);

equal(await c.set("s", "é\r\n", { expiration: { type: "EX", value: 100 } }), "OK");
equal(await c.mGet(["s", "none"]), ["é\r\n", null]);
await rejects(c.lPush("s", "x"), /WRONGTYPE/);
equal(await c.rPush("l", ["a", "b", "c"]), 3);
equal(await c.lmPop("l", "RIGHT", { COUNT: 2 }), ["l", ["c", "b"]]);
equal(await c.hSet("h", { f: 1 }), 1);
equal({ ...(await c.hGetAll("h")) }, { f: "1" });
equal(await c.hRandFieldCountWithValues("h", 1), [{ field: "f", value: "1" }]);
equal(await c.sAdd("set", ["2", "x"]), 2);
const board = [{ value: "a", score: 1.5 }, { value: "b", score: Infinity }];
equal(await c.zAdd("z", board), 2);
equal(await c.zmScore("z", ["a", "none"]), [1.5, null]);
equal(await c.zRangeWithScores("z", 0, -1), board);
equal(await c.zRankWithScore("z", "a"), { rank: 0, score: 1.5 });
equal(await c.zPopMin("z"), board[0]);
equal(await c.zPopMaxCount("z", 1), [board[1]]);

// These are a Map and a Set only if they came as RESP3's.
const exact = c.withTypeMapping({ [RESP_TYPES.MAP]: Map, [RESP_TYPES.SET]: Set });
equal(await exact.configGet("maxmemory"), new Map([["maxmemory", "0"]]));
equal(await exact.sMembers("set"), new Set(["2", "x"]));

const numbers = Array.from({ length: 2000 }, (_, i) => i);
equal(await Promise.all(numbers.map((i) => c.incrBy(`key:${i}`, i))), numbers);
const seen = new Set();
for await (const keys of c.scanIterator({ MATCH: "key:*", COUNT: 500 })) keys.forEach((key) => seen.add(key));
equal(seen.size, numbers.length);

await c.watch("n");
await other.set("n", "5");
await rejects(c.multi().incr("n").exec(), WatchError);
equal(await c.multi().incr("n").zIncrBy("z", 0.25, "a").exec(), [6, 0.25]);

equal(await c.blPop("jobs", 0.01), null);
const popped = other.bzPopMin("jobs", 0);
await untilBlocked(c);
await c.zAdd("jobs", board[0]);
equal(await popped, { key: "jobs", ...board[0] });

let hear;
const heard = new Promise((resolve) => (hear = (...args) => resolve(args)));
await other.pSubscribe("n*", hear);
equal(await other.get("n"), "6"); // RESP3 lets a subscriber run commands
equal(await c.publish("news", "hello"), 1);
equal(await heard, ["hello", "news"]);
await other.pUnsubscribe();

await c.set("finished", "node-redis");
await Promise.all([c.close(), other.close()]);
