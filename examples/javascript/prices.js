// Prices as customers type them.
export function parse(text) {
  return Number(text);
}
