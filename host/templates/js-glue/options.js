// Turns the step's options into what the plugin is given.

/**
 * Fills in defaults, and replaces the number of each file by what `open` makes of it.
 * @param {any} schema
 * @param {Record<string, unknown>} given
 * @param {(number: number) => unknown} open
 */
export function complete(schema, given, open) {
  /** @param {any} part @param {any} value @returns {any} */
  function withFiles(part, value) {
    if (typeof part !== "object" || part === null) return value;
    if (part["x-file"] === true && typeof value === "number") return open(value);
    for (const form of part.anyOf ?? part.oneOf ?? []) if (isVariant(form, value)) value = withFiles(form, value);
    if (Array.isArray(value)) {
      value.forEach((item, at) => (value[at] = withFiles(part.items, item)));
    } else if (value && Object.getPrototypeOf(value) === Object.prototype) {
      for (const key of Object.keys(value))
        value[key] = withFiles(part.properties?.[key] ?? part.additionalProperties, value[key]);
    }
    return value;
  }

  const defaults = Object.entries(schema.properties).filter(([, property]) => property.default !== undefined);
  return {
    ...Object.fromEntries(defaults.map(([name, property]) => [name, property.default])),
    ...withFiles(schema, given),
  };
}

/** False if the form is another variant of a tagged union. @param {any} form @param {any} value */
function isVariant(form, value) {
  return Object.entries(form.properties ?? {}).every(
    ([key, { const: tag, enum: tags = tag === undefined ? null : [tag] }]) => {
      return !tags || value?.[key] === undefined || tags.includes(value[key]);
    },
  );
}
