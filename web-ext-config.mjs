// Cargo builds the extension, so `web-ext run`, `build` and `lint` have it written out first.

import { execFileSync } from "node:child_process";

const sourceDir = "target/extension";
execFileSync("cargo", ["driver", "extension", "--unpacked", "-o", sourceDir], { stdio: "inherit" });

export default { sourceDir, build: { overwriteDest: true } };
