import { deepStrictEqual as equal, rejects } from "node:assert";
import { once } from "node:events";
import Redis from "ioredis";
import { untilBlocked, url } from "./harness.js";

const [c, other] = [new Redis(url), new Redis(url)];
for (const client of [c, other]) {
  client.on("error", (error) => {
    throw error;
  });
}
equal((await c.client("INFO")).match(/resp=(\d)/)[1], "3");

const bytes = Buffer.from([0, 255, 13, 10]);
equal(await c.set("s", bytes, "EX", 100), "OK");
equal(await c.mgetBuffer("s", "none"), [bytes, null]);
await rejects(c.lpush("s", 1), /WRONGTYPE/);
equal(await c.rpush("l", "a", "b", "c"), 3);
equal(await c.lmpop(1, "l", "RIGHT", "COUNT", 2), ["l", ["c", "b"]]);
equal(await c.hset("h", { f: 1, g: "é" }), 2);
equal(await c.hgetall("h"), { f: "1", g: "é" });
equal(await c.sadd("set", 2, "x"), 2);
equal((await c.smembers("set")).sort(), ["2", "x"]);
equal(await c.zadd("z", 1.5, "a", "inf", "b"), 2);
equal(await c.zscore("z", "a"), "1.5");
equal(await c.zrange("z", 0, -1, "WITHSCORES"), ["a", "1.5", "b", "inf"]);
equal(await c.config("GET", "maxmemory"), ["maxmemory", "0"]);

const numbers = Array.from({ length: 2000 }, (_, i) => i);
equal(await c.pipeline(numbers.map((i) => ["incrby", `key:${i}`, i])).exec(), numbers.map((i) => [null, i]));
equal(new Set((await c.scanStream({ match: "key:*", count: 500 }).toArray()).flat()).size, numbers.length);

await c.watch("n");
await other.set("n", 5);
equal(await c.multi().incr("n").exec(), null);
const [first, failed, last] = await c.multi().incr("n").lpop("n").hgetall("h").exec();
equal([first, failed[0].message.split(" ")[0], last], [[null, 6], "WRONGTYPE", [null, { f: "1", g: "é" }]]);

equal(await c.blpop("jobs", 0.01), null);
const popped = other.blpop("jobs", 0);
await untilBlocked(c);
await c.rpush("jobs", "one");
equal(await popped, ["jobs", "one"]);

equal(await other.subscribe("news"), 1);
equal(await other.psubscribe("n*"), 2);
const heard = Promise.all([once(other, "message"), once(other, "pmessage")]);
equal(await c.publish("news", "hello"), 2);
equal(await heard, [["news", "hello"], ["n*", "news", "hello"]]);

await c.set("finished", "ioredis");
equal(await Promise.all([c.quit(), other.quit()]), ["OK", "OK"]);
