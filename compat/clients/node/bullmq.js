import { deepStrictEqual as equal, ok } from "node:assert";
import { FlowProducer, Queue, QueueEvents, Worker } from "bullmq";
import Redis from "ioredis";
import { url } from "./harness.js";

const connection = new Redis(url, { maxRetriesPerRequest: null });
const queue = new Queue("mail", { connection });
const events = new QueueEvents("mail", { connection, lastEventId: "0" });
const flows = new FlowProducer({ connection });
const heard = [];
for (const name of ["added", "delayed", "progress", "completed", "failed"]) {
  events.on(name, ({ jobId }) => heard.push(`${name} ${jobId}`));
}
const untilHeard = async (event) => {
  while (!heard.includes(event)) await new Promise((resolve) => setTimeout(resolve, 1));
};

// These wait for the worker, which takes them by priority.
const data = { to: "zoë", sizes: [1, 2.5, 2 ** 53 - 1] };
await queue.add("echo", data, { jobId: "low", priority: 9 });
await queue.add("echo", data, { jobId: "high", priority: 1 });
await queue.add("echo", "a duplicate", { jobId: "high" });
await queue.add("echo", 1, { jobId: "distant", delay: 3_600_000 });
equal(await queue.getJobCounts("prioritized", "delayed"), { prioritized: 2, delayed: 1 });

const order = [];
const worker = new Worker(
  "mail",
  async (job) => {
    order.push(job.id);
    await job.updateProgress(50);
    if (job.name === "doomed" || (job.name === "flaky" && job.attemptsMade < 2)) throw new Error("no route");
    if (job.name === "sum") return Object.values(await job.getChildrenValues()).reduce((a, b) => a + b);
    return job.data;
  },
  { connection },
);
for (const source of [connection, queue, events, flows, worker]) {
  source.on("error", (error) => {
    throw error;
  });
}
const finished = async (id, event = "completed") => {
  await untilHeard(`${event} ${id}`);
  return queue.getJob(id);
};
equal((await finished("low")).returnvalue, data);
equal(order, ["high", "low"]);
equal(
  heard.filter((event) => event.endsWith("low")),
  ["added low", "progress low", "completed low"],
);

await queue.add("echo", 2, { jobId: "later", delay: 100 });
const later = await finished("later");
ok(later.processedOn >= later.timestamp + 100 && heard.includes("delayed later"));

await queue.add("flaky", 3, { jobId: "flaky", attempts: 3, backoff: { type: "exponential", delay: 10 } });
equal((await finished("flaky")).attemptsMade, 3);

await queue.add("doomed", 4, { jobId: "doomed", attempts: 2 });
const doomed = await finished("doomed", "failed");
equal([doomed.failedReason, doomed.attemptsMade], ["no route", 2]);

const children = [20, 22].map((n) => ({ name: "echo", queueName: "mail", data: n }));
await flows.add({ name: "sum", queueName: "mail", opts: { jobId: "parent" }, children });
equal((await finished("parent")).returnvalue, 42);

await (await queue.getJob("distant")).promote();
await finished("distant");
await queue.upsertJobScheduler("nightly", { pattern: "0 0 1 1 *" });
equal(await queue.getJobCounts("completed", "failed", "delayed", "active"), { completed: 8, failed: 1, delayed: 1, active: 0 });

await Promise.all([worker.close(), events.close(), flows.close()]);
await queue.obliterate();
equal(await connection.keys("bull:mail:*"), []);
await queue.close();
await connection.set("finished", "bullmq");
await connection.quit();
