// Reads bundles, one a line, and prints a list of errors for each.
// Medplum checks structure, formats and invariants; FHIR.js checks structure and required value sets.
const { indexStructureDefinitionBundle, validateResource } = require("@medplum/core");
const { readJson } = require("@medplum/definitions");
const { Fhir } = require("fhir");

indexStructureDefinitionBundle(readJson("fhir/r4/profiles-types.json"));
indexStructureDefinitionBundle(readJson("fhir/r4/profiles-resources.json"));
const fhir = new Fhir();

function errors(resource) {
  const { messages } = fhir.validate(resource, { errorOnUnexpected: true });
  const found = messages.filter((message) => ["error", "fatal"].includes(message.severity));
  try {
    validateResource(resource);
  } catch (error) {
    found.push(error.message);
  }
  return found;
}

for (const line of require("fs").readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const bundle = JSON.parse(line);
  const resources = [bundle, ...(bundle.entry ?? []).map((entry) => entry.resource)];
  console.log(JSON.stringify(resources.flatMap(errors)));
}
