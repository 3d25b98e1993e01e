// Optimised code, garbage and a worker thread.
const { Worker, isMainThread, parentPort } = require("worker_threads");
const counts = new Map();
for (let i = 0; i < 2e6; i++) {
  const word = ((i * 31) % 50021).toString(36);
  counts.set(word, (counts.get(word) ?? 0) + Math.sqrt(i));
}
if (isMainThread) new Worker(__filename).on("message", (sum) => console.log(sum, counts.size));
else parentPort.postMessage(counts.get("z"));
