import { keepCurrent } from "./live.js";

await keepCurrent();
