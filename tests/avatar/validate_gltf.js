// Prints, as JSON, what Khronos's validator (the npm package gltf-validator) finds in the given file.
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[2]));
require("gltf-validator").validateBytes(bytes).then((report) => console.log(JSON.stringify(report.issues)));
