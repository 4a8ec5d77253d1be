export function summary(basket) {
  return `Items: ${basket.length}`;
}
