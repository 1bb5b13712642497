// Steps a run to its end, and answers its pauses with the host's functions and the caller's input.

import { type Ending, type Event, type Execution, failureOf } from "./execution.ts";
import { concurrencyLimit } from "./host.ts";
import * as json from "./wire/json.ts";
import type { Reply } from "./wire/protocol.ts";

/** A call that a host function will answer later is an error. */
export function complete(execution: Execution): Promise<Ending> {
  return new Driver(execution).drive("fail") as Promise<Ending>;
}

export class Driver {
  /** The host calls that are out. */
  #running = 0;
  #onSettled: (() => void) | undefined;

  constructor(readonly execution: Execution) {}

  /** With `return`, it gives no ending if the run waits for a later answer and has no call out. */
  async drive(onLater: "fail" | "return"): Promise<Ending | undefined> {
    const { execution } = this;
    const { io } = execution;
    for (;;) {
      const event = await execution.step();
      switch (event.kind) {
        case "done":
          return event.ending;
        case "call": {
          const limit = concurrencyLimit(execution.setup.host);
          if (this.#running >= limit) await this.#waitUntil(() => this.#running < limit);
          if (!io.abandoned) this.#start(event);
          break;
        }
        case "waiting":
          // The reply may have come since the step.
          if (!execution.isPending(event.number)) break;
          if (this.#running > 0) await this.#waitUntil(() => this.#running === 0 || !execution.isPending(event.number));
          else if (onLater === "return") return undefined;
          else execution.reject(event.number, this.#cannotWait(event.number));
          break;
        case "input":
          await this.#answer(io.read().then((value): Reply => ({ tag: "Input", value }), failureOf));
          break;
        case "step":
          await this.#answer(
            (async () => io.options.onStep?.(event.step))().then(
              (choice): Reply => ({ tag: choice === "step" ? "Continue" : "Finish", value: null }),
              (error: unknown) => (io.fail(error), undefined),
            ),
          );
      }
    }
  }

  #start({ number, function: name, args }: Event & { kind: "call" }): void {
    const { execution } = this;
    const { io } = execution;
    const context = {
      handles: execution.handles.forCall(() => io.abandoned),
      get signal() {
        return io.signalOf(number);
      },
    };
    try {
      const result = execution.setup.host?.functions?.[name]?.call(json.parse(args) as unknown[], context);
      const isAsync = typeof (result as Partial<PromiseLike<unknown>> | null | undefined)?.then === "function";
      if (!isAsync) return execution.resolve(number, result);
      this.#running++;
      Promise.resolve(result).then(
        (value) => (execution.resolve(number, value), this.#settled()),
        (error: unknown) => (execution.reject(number, error), this.#settled()),
      );
    } catch (error) {
      execution.reject(number, error);
    }
  }

  #settled(): void {
    this.#running--;
    this.#onSettled?.();
  }

  /** It also ends if the run is interrupted, which the next step then finds. */
  #waitUntil(isOver: () => boolean): Promise<unknown> {
    this.execution.rest();
    return this.execution.io.wait(new Promise<void>((resolve) => (this.#onSettled = () => isOver() && resolve())));
  }

  async #answer(answer: Promise<Reply | undefined>): Promise<void> {
    this.execution.rest();
    const reply = await this.execution.io.wait(answer);
    if (reply) this.execution.answer(reply);
  }

  #cannotWait(number: number): string {
    const name = this.execution.calls.get(number)?.function;
    return `host function \`${name}\` will answer later, and only a run from \`start\` can be suspended`;
  }
}
