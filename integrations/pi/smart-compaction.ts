// Pi lists an extension by the name of this file.
export { default } from "./src/index.ts";
