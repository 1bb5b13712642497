// The lean guest, loaded once for the page's workers.

import url from "../lean.wasm?url";
import { fetchModule } from "./fetch.ts";

export const leanGuest = fetchModule(url);
