import assert from "node:assert/strict";
import test from "node:test";

import { parse } from "./prices.js";

test("a plain price", () => assert.equal(parse("12.50"), 12.5));
