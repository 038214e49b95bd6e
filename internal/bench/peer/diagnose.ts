// A typical implementation of the diagnosis with the Vercel AI SDK. It sends one conversation per request, validates
// each reply against the schema, prints one JSON line per conversation, and stores nothing.
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, Output } from "ai";
import { z } from "zod";

interface Conversation {
  id: string;
  messages: unknown[];
  tools?: unknown;
}

const CONCURRENCY = 32;

const [inputPath, systemPrompt, schemaJson] = process.argv.slice(2);
const modelName = process.env.OPENAI_MODEL;
if (!inputPath || !systemPrompt || !schemaJson || !modelName) {
  throw new Error("usage: OPENAI_MODEL=NAME node diagnose.ts INPUT_PATH SYSTEM_PROMPT SCHEMA_JSON");
}
const model = createOpenAI().chat(modelName);
const output = Output.object({ schema: z.fromJSONSchema(JSON.parse(schemaJson)) });

/** Yields the conversations of the JSON Lines file at `path`. Concurrent consumers receive distinct conversations. */
async function* readConversations(path: string): AsyncGenerator<Conversation> {
  for await (const line of createInterface({ input: createReadStream(path) })) {
    yield JSON.parse(line) as Conversation;
  }
}

/** Requests and prints a diagnosis for each of `conversations`, one request at a time. */
async function diagnoseConversations(conversations: AsyncIterable<Conversation>): Promise<void> {
  for await (const { id, messages, tools } of conversations) {
    const prompt = JSON.stringify({ rowId: "r1", tools, messages });
    const reply = await generateText({ model, instructions: systemPrompt, output, prompt });
    console.log(JSON.stringify({ id, diagnosis: reply.output }));
  }
}

const conversations = readConversations(inputPath);
await Promise.all(Array.from({ length: CONCURRENCY }, () => diagnoseConversations(conversations)));
